import codecs
import os

import pytest

from engine import Approval, InputError, Options
from tests.conftest import posix_only
from tests.scripted import call


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "secret.txt").write_text("outside")
    (granted := tmp_path / "notes").mkdir()
    (granted / "todo.txt").write_text("buy milk\nfeed cat\n")
    return granted


@pytest.fixture
def use(talk_to, folder):
    """use(tool, **arguments): the turn in which the model calls it, and the user allows it."""
    talk = talk_to("qwen2.5")
    talk.luna.tools.files.grant(folder)

    def used(name, meanwhile=lambda approval: None, **arguments):
        talk.model.will_write(call("qwen2.5", name, **arguments), "Done.")
        reply = talk.luna.send("See to my notes.", options=Options(can_ask=True))
        for event in reply:
            if isinstance(event, Approval):
                meanwhile(event)
                event.answer("once")
        return reply.wait()

    used.luna = talk.luna
    return used


def test_a_file_and_a_folder_are_read(use, folder):
    for path in ("todo.txt", "notes/todo.txt", str(folder / "todo.txt")):
        assert use("read_file", path=path).tools[0].result == "buy milk\nfeed cat"
    assert use("read_file", path=".").tools[0].result == "todo.txt"
    (folder / "long.txt").write_text("".join(f"line {number}\n" for number in range(1, 1001)))
    assert (
        use("read_file", path="long.txt")
        .tools[0]
        .result.endswith("line 345\n[The file has 1000 lines. Read on from line 346.]")
    )
    assert use("read_file", path="long.txt", line=999).tools[0].result == "line 999\nline 1000"


def refused(use, path):
    turns = (use("read_file", path=path), use("edit_file", path=path, old="", new="x"))
    return all("outside the folders" in turn.tools[0].result for turn in turns)


def test_nothing_outside_is_reached(use, tmp_path):
    (tmp_path / "notes-old").mkdir()
    for path in ("../secret.txt", str(tmp_path / "secret.txt"), "../notes-old/a"):
        assert refused(use, path)


@posix_only
def test_nothing_outside_is_reached_by_a_link(use, folder, tmp_path):
    (folder / "link.txt").symlink_to(tmp_path / "secret.txt")
    (folder / "up").symlink_to(tmp_path)
    (folder / "dangling").symlink_to(tmp_path / "made.txt")
    for path in ("link.txt", "up/secret.txt", "dangling"):
        assert refused(use, path)
    assert not (tmp_path / "made.txt").exists()


def test_her_own_settings_are_out_of_reach(use, tmp_path):
    use.luna.tools.files.grant(tmp_path)
    assert "Luna's own data" in use("read_file", path=str(use.luna.paths.settings)).tools[0].result


def test_what_is_not_a_small_text_file_is_refused(use, folder):
    (folder / "photo.jpg").write_bytes(b"\xff\xd8\xff\0\x10\0\0\0")
    (folder / "huge.txt").write_bytes(b"a" * 2_000_000)
    causes = {
        "photo.jpg": "not a text file",
        "huge.txt": "limit is 1 MB",
        "none.txt": "no file at",
        "a\0b": "not a usable path",
    }
    if hasattr(os, "mkfifo"):
        os.mkfifo(folder / "pipe")
        causes["pipe"] = "not an ordinary file"
    for path, cause in causes.items():
        assert cause in use("read_file", path=path).tools[0].result


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (b"", "cp1252")],
)
def test_an_edit_shows_its_diff_keeps_the_files_form_and_is_undone(use, folder, mark, encoding):
    file, seen = folder / "todo.txt", []
    file.write_bytes(before := mark + "café\r\nbuy milk\r\nfeed cat\r\n".encode(encoding))
    turn = use("edit_file", seen.append, path="todo.txt", old="milk\nfeed", new="thé\nwash")
    assert "-buy milk\n-feed cat\n+buy thé\n+wash cat" in seen[0].detail
    assert file.read_bytes() == mark + "café\r\nbuy thé\r\nwash cat\r\n".encode(encoding)
    assert [each.read_bytes() for each in use.luna.paths.file_backups.iterdir()] == [before]
    use.luna.actions.undo(turn.actions[0].id)
    assert file.read_bytes() == before


def test_nobody_elses_change_is_overwritten(use, folder):
    file = folder / "todo.txt"
    turn = use("edit_file", lambda _: file.write_text("mine: milk"), path="todo.txt", old="milk", new="tea")
    assert "changed while" in turn.tools[0].result and file.read_text() == "mine: milk"
    turn = use("edit_file", path="todo.txt", old="milk", new="tea")
    file.write_text("mine again")
    with pytest.raises(InputError, match="has changed since"):
        use.luna.actions.undo(turn.actions[0].id)
    assert file.read_text() == "mine again" and not use.luna.history.turn(turn.id).actions[0].undone


def test_an_edit_must_be_exact_and_a_new_file_is_undone(use, folder):
    for old, cause in {"e": "occurs 2 times", "bread": "copy it exactly", "": "copy it exactly"}.items():
        assert cause in use("edit_file", path="todo.txt", old=old, new="x").tools[0].result
    turn = use("edit_file", path="new.txt", old="", new="hello")
    assert (folder / "new.txt").read_text() == "hello"
    use.luna.actions.undo(turn.actions[0].id)
    assert not (folder / "new.txt").exists()
