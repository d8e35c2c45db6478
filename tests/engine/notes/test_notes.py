import os
import shutil
from pathlib import Path

import pytest

from engine import Companion, InputError
from tests.conftest import posix_only
from tests.documents import BOILER, files_holding, vault
from tests.scripted import call

FAMILY = "qwen2.5"


@pytest.fixture
def folder(tmp_path):
    return vault(tmp_path / "vault")


def names(luna, query):
    return [each.name for each in luna.notes.search(query)]


def test_a_small_model_quotes_names_the_page_and_follows_up(talk, folder):
    talk.luna.notes.add(folder)
    turn = talk("When is the rent due?")
    assert turn.reply == "From Lease.pdf, page 2: “The rent is 950 pounds, due on the first of each month.”"
    assert (turn.sources[0]["path"], turn.sources[0]["page"], turn.tokens) == (
        str(folder / "Lease.pdf"),
        2,
        (),
    )
    assert "1. Fill it halfway" in talk("How do I descale the kettle?").reply
    assert talk("and step two?").reply == "Step 2 of 3 in Kettle.md: “Leave it for forty minutes.”"
    assert "Boil fresh water" in talk("what's next?").reply
    assert "1.5 bar" in talk("What pressure should the boiler be at?").reply
    assert "Priya" in talk("and who services it?").reply
    assert talk("How much did the boiler cost?").reply.startswith("Your notes don't seem to say")
    assert talk("what do my notes say about llamas?").reply == "Your notes don't say anything about that."
    for text in (
        "thanks!",
        "A kettle holds 5 cups and I pour 2. How many are left?",
        "Who painted the Mona Lisa?",
    ):
        assert talk(text, second_look=False).sources == ()


def test_a_models_answer_is_joined_by_the_notes_words_if_they_do_not_back_it(talk_to, folder):
    talk = talk_to(
        FAMILY,
        "It should stay at 1.5 bar.",
        "It should be at 7 bar.",
        "Your notes don't say what it cost.",
        *(call(FAMILY, "search_notes", query="rent"), "It is 950 pounds."),
    )
    talk.luna.notes.add(folder)
    backed = talk("What pressure should the boiler be at?")
    assert (backed.reply, backed.flags) == ("It should stay at 1.5 bar.\n\nFrom Boiler.md.", ())
    assert BOILER in talk.model.requests[-1].messages[-1].text
    quoted = talk("What pressure should the boiler be at?")
    assert quoted.reply == "It should be at 7 bar.\n\nFrom Boiler.md: “Its pressure should stay at 1.5 bar.”"
    assert talk("How much did the boiler cost?").reply == "Your notes don't say what it cost."
    assert talk("Look up my biggest outgoing, please.").reply.endswith("From Lease.pdf, page 2.")
    assert not any(BOILER in each.text for each in talk.model.requests[-1].messages)


@posix_only
def test_a_folder_is_followed_never_changed_and_survives_being_unplugged(folder, tmp_path):
    for hidden in (".obsidian", ".trash"):
        (folder / hidden).mkdir()
        (folder / hidden / "old.md").write_text("A wombat.")
    (tmp_path / "outside.md").write_text("A wombat.")
    (folder / "link.md").symlink_to(tmp_path / "outside.md")
    (folder / "loop").symlink_to(folder)
    (folder / "self").symlink_to(folder / "self")
    os.mkfifo(folder / "pipe.md")
    (folder / ".env").write_text("A=wombat")
    (folder / os.fsdecode(b"caf\xe9.md")).write_text(
        "Router password: Wombat99\n\nThe router is in the hall."
    )
    before = {path: path.lstat().st_mtime_ns for path in folder.iterdir()}
    with Companion() as luna:
        skipped = {Path(each.path).name for each in luna.notes.add(folder) if each.status == "skipped"}
        assert skipped == {".env", "link.md", "pipe.md", "self"}
        assert names(luna, "router") and files_holding(luna.paths.home, "wombat") == []
        assert before == {path: path.lstat().st_mtime_ns for path in folder.iterdir()}
        stamp = (folder / "Boiler.md").stat()
        (folder / "Boiler.md").write_text(BOILER.replace("Priya", "Tariq"))
        os.utime(folder / "Boiler.md", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
        (folder / "Kettle.md").unlink()
        luna.index.wait()
        assert (names(luna, "Tariq"), names(luna, "Priya"), names(luna, "vinegar")) == (["Boiler.md"], [], [])
        shutil.move(folder, tmp_path / "away")
        luna.index.wait()
        assert "cannot be reached" in luna.notes.folders.all()[0].problem and names(luna, "Tariq")
        shutil.move(tmp_path / "away", folder)
        steps = []
        luna.index.wait(on_progress=steps.append)
        assert luna.notes.folders.all()[0].problem is None and steps == []
        luna.notes.folders.remove(folder)
        assert files_holding(luna.paths.home, "Tariq") == []


def test_folders_do_not_overlap_and_bad_ones_are_refused(folder, tmp_path):
    with Companion() as luna:
        for path in (folder / "Boiler.md", f'"{folder}"', folder / "Kettle.md"):
            luna.notes.add(path)
        assert luna.notes.folders.paths() == [str(folder)] and len(luna.notes.folders.files()) == 3
        for path, cause in (
            (tmp_path / "none", "none cannot be read: .*(No such file|not f[io]u?nd)"),
            (luna.paths.home, "own data"),
            ("", "Give the path"),
        ):
            with pytest.raises(InputError, match=cause):
                luna.notes.add(path)


def test_the_answer_may_lie_in_another_part_of_the_note(talk, tmp_path):
    (note := tmp_path / "Plum tart.md").write_text(
        "---\nauthor: Ines\nrating: 7\ncover: tart.jpg\n---\nI make this plum tart every summer.\n"
        "## Ingredients\n- Plums\n- Butter\n## Directions\n- Heat the oven to 220C.\n- Halve the fruit.\n"
    )
    talk.luna.notes.add(note)
    assert "1. Heat the oven" in talk("how do I make the plum tart?").reply
    assert "Halve the fruit" in talk("and step two?").reply
    assert talk("what rating does the plum tart have?").reply.endswith("“rating: 7”")
    assert talk("what are the ingredients?").reply == "From Plum tart.md:\n• Plums\n• Butter"
    assert talk("what temperature for the plum tart?").reply == "From Plum tart.md: “Heat the oven to 220C.”"
    assert talk("who authored the plum tart?").reply == "From Plum tart.md: “author: Ines”"
