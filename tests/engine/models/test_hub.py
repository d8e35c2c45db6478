"""Any GGUF on the hub, from a stand-in on loopback."""

import os
import subprocess
from pathlib import Path

import pytest

from engine import DownloadError, InputError, ModelError, ModelTooBigError, Options
from engine.models import fit
from engine.models.hardware import Hardware
from engine.models.header import read_header
from engine.models.hub import Address
from tests.conftest import posix_only
from tests.hub import serving

REPOSITORY = "maker/Tiny-GGUF"


@pytest.fixture
def hub(monkeypatch, twin):
    monkeypatch.delenv("HF_TOKEN", raising=False)
    with serving() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        hub.offer("Tiny-Q4_K_M.gguf", twin("gemma2").read_bytes())
        hub.offer("mmproj-F16.gguf", b"pictures")
        hub.offer("more/Tiny v2.Q8_0.gguf", b"x" * 10)
        yield hub


@pytest.mark.parametrize(
    ("typed", "revision", "wanted"),
    [
        ("hf:maker/Tiny-GGUF", "main", ""),
        (" maker/Tiny-GGUF:Q8_0 ", "main", "Q8_0"),
        ("hf.co/maker/Tiny-GGUF:q4_k_m", "main", "q4_k_m"),
        ("https://huggingface.co/maker/Tiny-GGUF/tree/main/", "main", ""),
        (
            "https://huggingface.co/maker/Tiny-GGUF/resolve/v2/more/a%20b.gguf?download=true",
            "v2",
            "more/a b.gguf",
        ),
        ("https://huggingface.co/maker/Tiny-GGUF?show_file_info=a.gguf", "main", "a.gguf"),
    ],
)
def test_a_name_or_a_pasted_address_is_read(typed, revision, wanted):
    assert Address.read(typed) == Address(REPOSITORY, revision, wanted)


def test_one_is_found_fetched_used_and_removed(installed, hub, run):
    found = run("models", "find", REPOSITORY, "--json").records
    assert [(each["quantisation"], each["fits"]) for each in found] == [("Q8_0", True), ("Q4_K_M", True)]
    got = run("models", "get", f"hf:{REPOSITORY}", "--json").records[0]
    assert (
        got["name"] == "maker-tiny-q4_k_m" and Path(got["path"]).read_bytes() == hub.files["Tiny-Q4_K_M.gguf"]
    )
    turn = run("ask", "Tell me of foxes", "--model", f"hf:{REPOSITORY}:q4_k_m", "--max-tokens", 2, "--json")
    assert turn.records[0]["model"] == got["name"]
    assert "It has: Q8_0 (10 bytes), Q4_K_M" in run("models", "get", f"hf:{REPOSITORY}:Q2_K", code=1).stderr
    assert "not a GGUF" in run("models", "get", f"hf:{REPOSITORY}:Q8_0", code=1).stderr
    run("models", "remove", got["name"])
    assert got["name"] not in run("models", "list").stdout and not Path(got["path"]).exists()


def test_a_file_that_is_not_the_hubs_is_thrown_away(luna, hub):
    luna.models.note(model := luna.models.offered_on_hub(REPOSITORY)[0])
    hub.files["more/Tiny v2.Q8_0.gguf"] = b"y" * 10
    with pytest.raises(DownloadError, match="checksum"):
        luna.models.fetch(model.name)
    assert not model.path.exists()


def test_one_that_is_too_big_is_marked_and_refused(luna, hub):
    luna.models.hardware = lambda: Hardware(1, 251_000_000, 2)
    small, large = luna.models.offered_on_hub(REPOSITORY)
    assert not luna.models.problem(small) and luna.models.usual_among([small, large], REPOSITORY) == small
    with pytest.raises(ModelTooBigError, match="Too big"):
        luna.models.fetch(f"hf:{REPOSITORY}:Q4_K_M")
    assert hub.starts == []


def test_a_gated_one_says_what_to_do_and_its_token_is_kept_with_the_keys(luna, hub):
    hub.token = "hf_Otter7Lamp"
    for token in ("", "hf_wrong"):
        with pytest.raises(DownloadError, match=r"gated.*HF_TOKEN"):
            luna.models.offered_on_hub(REPOSITORY, token)
    luna.models.offered_on_hub(REPOSITORY, hub.token)
    assert luna.models.fetch(f"hf:{REPOSITORY}")[0].installed
    assert hub.token in luna.paths.keys.read_text() and hub.token not in luna.paths.settings.read_text()
    with pytest.raises(InputError, match="does not show other/name"):
        luna.models.offered_on_hub("other/name")


def test_she_waits_as_long_as_the_hub_asks_and_a_mirror_may_have_only_main(luna, hub):
    luna.models.note(model := luna.models.offered_on_hub(REPOSITORY)[1])
    hub.held_back, hub.only_main, stages = [1800], True, set()
    with pytest.raises(DownloadError, match="Try again in 31 minutes"):
        luna.models.fetch(model.name)
    hub.held_back = [0]
    assert luna.models.fetch(model.name, lambda now: stages.add(now.stage))[0].installed
    assert stages == {"held back", "downloading"}


@posix_only
def test_a_split_model_is_one_model(luna, hub, starter, tmp_path):
    if not (server := os.environ.get("LUNA_TEST_SERVER")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Install llama.cpp's programs.")
    split = Path(server).with_stem("llama-gguf-split")
    subprocess.run(
        [split, "--split-max-size", "60M", starter, tmp_path / "Big-Q6_K"], check=True, capture_output=True
    )
    for part in (parts := sorted(tmp_path.glob("Big-*.gguf"))):
        hub.offer(f"Q6_K/{part.name}", part.read_bytes())
    model = luna.models.fetch(f"https://huggingface.co/{REPOSITORY}/blob/main/Q6_K/{parts[1].name}")[0]
    header, whole = read_header(model.path), read_header(starter)
    assert len(parts) == 3 and header.parameters == whole.parameters
    assert fit.memory_needed(header, 512) == pytest.approx(fit.memory_needed(whole, 512), rel=0.01)
    assert len(luna.models.chat_models()) == 2
    replies = [
        luna.send("Why is the sea salty?", options=Options(each, 1, 0, 6)).wait().reply
        for each in (model.name, starter)
    ]
    assert replies[0] == replies[1]
    with pytest.raises(ModelError, match="later part"):
        luna.models.add(parts[1])
    parts[2].unlink()
    with pytest.raises(ModelError, match=f"{parts[2].name} is not beside it"):
        luna.models.add(parts[0])
    luna.unload()
    luna.models.remove(model.name)
    assert not list(luna.models.folder.glob("maker*"))
