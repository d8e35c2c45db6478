import random
import shutil
import threading
from types import SimpleNamespace

import pytest

from engine.errors import CancelledError, DiskFullError, DownloadError
from engine.models import download as downloads
from engine.models.catalogue import Entry
from engine.models.install import install
from tests.hub import serving

DATA = random.Random(0).randbytes(400_000)


@pytest.fixture
def hub(monkeypatch):
    monkeypatch.setattr(downloads, "RETRY_WAITS", (0, 0))
    with serving() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        yield hub


@pytest.fixture
def fetch(hub, tmp_path):
    entry = Entry("m", "M", "chat", "", "", len(DATA), "maker/m", "main", (hub.offer("m.gguf", DATA),))

    def fetched(on_progress=lambda _: None, stop=None):
        install([entry], tmp_path, on_progress, stop or threading.Event())
        return (tmp_path / "m.gguf").read_bytes()

    return fetched


def test_progress_runs_to_the_total(fetch):
    seen = []
    assert fetch(seen.append) == DATA
    done = [progress.done for progress in seen]
    assert done == sorted(done) and done[-1] == seen[-1].total == len(DATA)


def test_a_drop_resumes_where_it_was(hub, fetch):
    hub.drops = [100_000] * 3
    assert fetch() == DATA
    assert hub.starts == [0, 100_000, 200_000, 300_000]


def test_a_server_that_ignores_range_still_gives_the_right_file(hub, fetch):
    hub.drops, hub.ignores_range = [300_000, 50_000], True
    assert fetch() == DATA


def test_giving_up_keeps_what_arrived(hub, fetch, tmp_path):
    hub.drops = [100_000, 0, 0]
    with pytest.raises(DownloadError, match="25% that arrived is kept"):
        fetch()
    assert not (tmp_path / "m.gguf").exists()
    assert fetch() == DATA and hub.starts[-1] == 100_000


def test_a_pause_resumes(hub, fetch):
    stop = threading.Event()
    with pytest.raises(CancelledError):
        fetch(lambda progress: progress.done and stop.set(), stop)
    assert fetch() == DATA and hub.starts[-1] > 0


@pytest.mark.parametrize(
    ("sent", "cause"),
    [(DATA[::-1], "checksum"), (DATA + b"more", "sent more"), (None, "HTTP 403")],
    ids=["altered", "longer", "refused"],
)
def test_a_wrong_file_is_never_installed(hub, fetch, tmp_path, sent, cause):
    hub.files = {"m.gguf": sent}
    with pytest.raises(DownloadError, match=cause):
        fetch()
    assert not (tmp_path / "m.gguf").exists()


def test_a_sign_in_page_is_named(hub, fetch):
    hub.content_type = "text/html"
    with pytest.raises(DownloadError, match="sign-in"):
        fetch()


def test_too_little_space_is_refused_before_any_request(hub, fetch, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1_000_000))
    with pytest.raises(DiskFullError, match="has 1 MB free"):
        fetch()
    assert hub.starts == []


def test_two_fetches_at_once_download_once(hub, fetch):
    other = threading.Thread(target=fetch)
    other.start()
    assert fetch() == DATA
    other.join()
    assert hub.starts == [0]
