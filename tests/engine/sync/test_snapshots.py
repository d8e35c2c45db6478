import gzip
import os
import select
import shutil
import time

import msgpack
import pytest

from engine import InputError, NewerFormatError, SnapshotError
from engine.store.change import Change
from engine.sync import age, stream
from tests.conftest import posix_only
from tests.devices import memory
from tests.documents import files_holding

CHUNK = 65536 + 16


@pytest.fixture
def old(house):
    luna = house.device("Old")
    luna.said = luna.conversations.add(
        "user", "I like zebramarker " + os.urandom(150_000).hex()[:190_000], conversation=None, parent=None
    )
    luna.conversations.add(
        "user", os.urandom(90_000).hex(), conversation=luna.said.conversation, parent=luna.said.id
    )
    luna.facts.mention([luna.facts.add("I like zebramarker").id], luna.said.id, stated=True)
    luna.projects.note(luna.projects.add("Shed").id, "glue")
    return luna


def real_age(*arguments, passphrase):
    """It reads a passphrase only from a terminal."""
    if not shutil.which("age"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("age is not installed.")
    process, terminal = os.forkpty()
    if not process:
        os.execvp("age", ["age", *map(str, arguments)])
    try:
        while select.select([terminal], [], [], 60)[0]:
            if os.read(terminal, 1000).rstrip().endswith(b":"):
                time.sleep(0.2)
                os.write(terminal, passphrase.encode() + b"\n")
    except OSError:
        pass
    os.close(terminal)
    assert os.waitpid(process, 0)[1] == 0


def sealed(path, plain):
    path.write_bytes(b"".join(age.encrypt([plain], "pass")))
    return path


@pytest.mark.filterwarnings("ignore:.*fork")
@posix_only
def test_the_standard_tool_opens_a_snapshot_and_luna_opens_its_files(old, house, tmp_path):
    passphrase = "crème brûlée 9"
    old.links.snapshots.export_file(tmp_path / "a.age", passphrase)
    assert b" 18\n" in (tmp_path / "a.age").read_bytes()[:70]
    real_age("-d", "-o", tmp_path / "plain.gz", tmp_path / "a.age", passphrase=passphrase)
    assert b"zebramarker" in gzip.decompress((tmp_path / "plain.gz").read_bytes())
    real_age("-p", "--armor", "-o", tmp_path / "b.txt", tmp_path / "plain.gz", passphrase=passphrase)
    (tmp_path / "b.txt").write_bytes((tmp_path / "b.txt").read_bytes().replace(b"\n", b"\r\n"))
    new = house.device("New")
    new.links.snapshots.import_file(tmp_path / "b.txt", passphrase)
    assert memory(new) == memory(old)


@pytest.mark.parametrize("length", [0, 65535, 65536, 65537, 131072])
def test_any_length_comes_back(tmp_path, quick_age, length):
    with sealed(tmp_path / "a.age", plain := os.urandom(length)).open("rb") as file:
        assert b"".join(age.Opened(file, "pass")) == plain


def test_an_import_merges_and_a_replay_changes_nothing(old, house, tmp_path, quick_age):
    new = house.device("New")
    new.facts.add("I like figs")
    count = old.links.snapshots.export_file(tmp_path / "a.age", "pass")
    assert [new.links.snapshots.import_file(tmp_path / "a.age", "pass").received for _ in range(2)] == [
        count,
        0,
    ]
    assert len(new.facts.all()) == 2 and b"zebramarker" not in (tmp_path / "a.age").read_bytes()


DAMAGE = {
    "cut": (lambda data: data[:-40], "damaged"),
    "cut at a chunk's end": (lambda data: data[: -((len(data) - 165) % CHUNK)], "damaged"),
    "altered": (lambda data: data[:-99] + bytes([data[-99] ^ 1]) + data[-98:], "damaged"),
    "reordered": (
        lambda data: (
            data[:165]
            + data[165 + CHUNK : 165 + 2 * CHUNK]
            + data[165 : 165 + CHUNK]
            + data[165 + 2 * CHUNK :]
        ),
        "damaged",
    ),
    "extended": (lambda data: data + b"\n", "damaged"),
    "header alone": (lambda data: data[:60], "damaged"),
    "too much work": (lambda data: data.replace(b" 4\n", b" 21\n", 1), r"limit is 2\^20"),
    "to a key": (lambda data: data.replace(b"scrypt", b"X25519", 1), "encrypted to a key"),
    "empty": (lambda data: b"", "not a Luna backup"),
    "wrong passphrase": (lambda data: data, "passphrase does not open"),
}


@pytest.mark.parametrize("harm", DAMAGE)
def test_a_damaged_snapshot_changes_nothing(old, house, tmp_path, quick_age, harm):
    file, new, (damage, cause) = tmp_path / "a.age", house.device("New"), DAMAGE[harm]
    old.links.snapshots.export_file(file, "pass")
    assert file.stat().st_size > 2 * CHUNK + 165
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(SnapshotError, match=cause):
        new.links.snapshots.import_file(file, "wrong" if harm == "wrong passphrase" else "pass")
    assert new.links.replica.store.head == 0


def test_a_sound_age_file_with_the_wrong_contents_changes_nothing(house, tmp_path, quick_age):
    new, good = (
        house.device("New"),
        [Change.make("project", f"p{n}", 1, {"name": "x"}).body for n in range(1200)],
    )
    huge = Change.make("message", "m", 1, {"text": "a" * 8_000_000}).body
    contents = {
        "does not hold a Luna backup": b"a letter",
        "malformed": b"".join(stream.packed([*good, b"junk"])),
        "expands past the limit of 128 MB": b"".join(stream.packed([huge] * 17, 6)),
        "a change that is past the limit": b"".join(stream.packed([bytes(12_000_000)])),
        "incomplete": b"".join(stream.packed(good))[:-9],
        "newer Luna": gzip.compress(msgpack.packb({"luna": "snapshot", "format": stream.FORMAT + 1})),
    }
    for cause, plain in contents.items():
        with pytest.raises((SnapshotError, NewerFormatError), match=cause):
            new.links.snapshots.import_file(sealed(tmp_path / "a.age", plain), "pass")
    assert new.links.replica.store.head == 0


def test_an_export_replaces_only_a_snapshot(old, tmp_path, quick_age):
    (letter := tmp_path / "letter.txt").write_text("Dear Sam")
    for path, cause in (
        (letter, "not a backup"),
        (old.paths.database, "own data folder"),
        (tmp_path, "is a folder"),
        (tmp_path / "no" / "a.age", "no folder"),
    ):
        with pytest.raises(InputError, match=cause):
            old.links.snapshots.export_file(path, "pass")
    assert letter.read_text() == "Dear Sam"
    assert [old.links.snapshots.export_file(tmp_path / "a.age", "pass") for _ in range(2)] == [8, 8]


def test_only_a_restore_undoes_an_erasure_and_doing_it_twice_adds_nothing(old, tmp_path, quick_age):
    snapshots, before = old.links.snapshots, {kind: len(rows) for kind, rows in memory(old).items()}
    snapshots.export_file(tmp_path / "a.age", "pass")
    for _ in range(2):
        old.erase_everything()
        merged = snapshots.import_file(tmp_path / "a.age", "pass")
        assert (merged.received, merged.erased, files_holding(old.paths.home, "zebramarker")) == (0, 7, [])
        assert [
            snapshots.import_file(tmp_path / "a.age", "pass", restore=True).received for _ in range(2)
        ] == [8, 0]
        assert {kind: len(rows) for kind, rows in memory(old).items()} == before
        (said,) = old.facts.holding(old.facts.all()[0].id)
        assert (
            said.id != old.said.id
            and len(old.conversations.thread(old.conversations.leaf(said.conversation))) == 2
        )
        assert old.projects.trials(old.projects.get("Shed").id)[0].tried == "glue"


@pytest.fixture
def sharing_a_folder(house, quick_age):
    (folder := house.folder / "Dropbox").mkdir()
    devices = [house.device(name) for name in ("A", "B")]
    for device in devices:
        device.links.exchange.use(folder, "long enough")
    return folder, *devices


def test_devices_converge_through_a_folder_and_then_leave_it_alone(sharing_a_folder, house):
    folder, a, b = sharing_a_folder
    a.facts.add("I like zebramarker")
    b.projects.add("Shed")
    for device in (a, b, a, b):
        device.links.sync.now()
    files = sorted(folder.iterdir())
    assert [(done.sent, done.received) for done in (a.links.sync.now(), b.links.sync.now())] == [(0, 0)] * 2
    assert (
        memory(a) == memory(b)
        and sorted(folder.iterdir()) == files
        and files_holding(folder, "zebramarker") == []
    )
    with pytest.raises(InputError, match="does not open"):
        house.device("C").links.exchange.use(folder, "another one")
    a.facts.erase(a.facts.all()[0].id)
    for device in (a, b):
        device.links.sync.now()
    assert b.facts.all() == [] and not set(files) & set(folder.iterdir())


def test_files_that_arrive_late_or_in_part_are_waited_for(sharing_a_folder):
    folder, a, b = sharing_a_folder
    for fruit in ("figs", "plums"):
        a.facts.add(f"I like {fruit}")
        a.links.sync.now()
    first = min(folder.iterdir())
    whole = first.read_bytes()
    first.unlink()
    assert b.links.sync.now().received == 0
    first.write_bytes(whole[:-30])
    assert b.links.sync.now().received == 0 and "incomplete" in b.links.exchange.problem
    first.write_bytes(whole)
    assert b.links.sync.now().received == 2 and b.links.exchange.problem is None


def test_a_copied_data_folder_and_an_emptied_sync_folder_lose_nothing(sharing_a_folder, house):
    folder, a, b = sharing_a_folder
    a.facts.add("I like figs")
    a.links.sync.now()
    a.close()
    shutil.copytree(house.folder / "A", house.folder / "Clone")
    a, clone = house.device("A"), house.device("Clone")
    a.facts.add("I like plums")
    clone.facts.add("I like pears")
    for device in (a, clone, a):
        device.links.sync.now()
    for path in folder.iterdir():
        path.unlink()
    for device in (a, b):
        device.links.sync.now()
    assert len(b.facts.all()) == 3 and memory(a) == memory(b) == memory(clone)
