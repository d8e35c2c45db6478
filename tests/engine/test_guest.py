import pytest

from engine import InputError
from engine.guest import FREE_TRIES
from tests.conftest import Talk
from tests.documents import files_holding, vault


def test_a_guest_sees_nothing_personal(talk_to, tmp_path):
    talk = talk_to("qwen2.5", "Yes.", "Yes.")
    luna, question = talk.luna, "What pressure should my boiler be at, and what is for dinner?"
    luna.facts.add("My name is Quillon")
    luna.facts.add("I'm vegetarian")
    luna.projects.add("Loft")
    luna.reminders.add("dentist", "tomorrow")
    luna.notes.add(folder := vault(tmp_path / "vault"))
    luna.tools.files.grant(folder)
    personal = ["Quillon", "vegetarian", "Loft", "Worcester", str(folder), "list_reminders"]

    def seen(talking):
        talking(question, second_look=False)
        return [word for word in personal if word in talk.model.prompt_text(talk.model.requests[-1])]

    assert seen(talk) == personal
    with luna.guest() as guest:
        visit = Talk(guest)
        assert seen(visit) == []
        for text in (
            "what do you know about me?",
            "list my reminders",
            "list my projects",
            "search my history for boiler",
            "search the web for otters",
        ):
            assert visit(text).reply.startswith("Guest mode is on")
        assert "4" in visit("what is 2 + 2?").reply


def test_a_guest_leaves_nothing_behind(luna):
    with luna.guest() as guest:
        visit = Talk(guest)
        for text in (
            "I live in Zyzzogeton",
            "remember my cat is called Zyzzogeton",
            "remind me at 9 to feed Zyzzogeton",
        ):
            assert visit(text, second_look=False).actions == ()
        guest.settle()
        assert len(list(guest.history.turns())) == 3
    luna.close()
    assert files_holding(luna.paths.home, "zyzzogeton") == [] == list(luna.paths.prompt_cache.glob("*"))


def test_leaving_can_need_a_pin_and_guesses_are_slowed(talk, clock):
    mode = talk.luna.guest_mode
    with pytest.raises(InputError, match="4 to 12 digits"):
        mode.enter("12")
    mode.enter("482913")
    assert "482913" not in talk.luna.paths.settings.read_text()
    with pytest.raises(InputError, match="already on"):
        mode.enter()
    for _ in range(FREE_TRIES):
        with pytest.raises(InputError, match="not the PIN"):
            mode.leave("0000")
    with pytest.raises(InputError, match="Try again in 60"):
        mode.leave("482913")
    assert mode.on
    clock.advance(seconds=61)
    mode.leave("482913")
    assert not mode.on
