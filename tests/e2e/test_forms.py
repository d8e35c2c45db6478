"""No form loses what was typed, names what is not on screen, or keeps half of a refused save."""

import logging

import pytest

from app.logs import explained, log_to
from engine import Companion
from tests import hub
from tests.e2e.browser import LOOKS, PHONE, faults_in


def test_a_fault_in_the_log_is_one_that_fails_these_tests(tmp_path, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    log_to(log := tmp_path / "apart" / "of" / "luna.log")
    logging.getLogger().warning("All is well")
    assert faults_in(log.read_text()) == []
    explained(IndexError())
    logging.root.handlers[0].close()
    assert "IndexError" in faults_in(log.read_text())[0]


@pytest.mark.thorough
def test_forms_and_a_short_window(welcomed, open_app):
    with Companion() as luna:
        luna.projects.add("Shed", next_step="Buy screws")
        lost = luna.conversations.add("user", "What is 6 times 7?", conversation=None, parent=None)
        luna.conversations.rename(lost.conversation, "Quiz night")
        luna.send("What is 2 plus 2?", lost.conversation).wait()
    app = open_app(PHONE)
    app.press("Try again")
    app.sees("42")
    app.sees("What is 2 plus 2?")
    app.press("New conversation")
    app.press("Conversations")
    app.type("Search chats", "quiz")
    app.sees("Quiz night")
    app.press("Back to chat")
    app.page.set_viewport_size({"width": PHONE[0], "height": 560})
    app.settle()
    app.go("Projects")
    app.page.set_viewport_size({"width": PHONE[0], "height": PHONE[1]})

    app.press("Add a note")
    app.type("What I tried", "glue " * 300)
    app.type("Next step", "Give up")
    app.press("Save")
    app.sees("can be 1,000 characters long")
    app.press("Cancel")
    with Companion() as luna:
        assert luna.projects.all()[0].next_step == "Buy screws"

    app.go("Memory")
    app.press("Luna")
    app.tap("Personas")
    app.press("New persona")
    app.type("Name", "Pip")
    app.page.mouse.click(4, 4)
    app.press("Save")
    app.sees("“Instructions” cannot be empty")
    app.picture("persona-form")


@pytest.mark.thorough
@pytest.mark.parametrize("look", LOOKS)
def test_a_first_run_restores_and_takes_facts_while_the_model_comes(
    house, open_app, monkeypatch, tmp_path, look
):
    (old := house.device("Old")).facts.add("I keep bees")
    old.links.snapshots.export_file(backup := tmp_path / "old.age", "long enough")
    with hub.serving() as slow:
        slow.held_back = [100] * 5
        monkeypatch.setenv("HF_ENDPOINT", slow.url)
        app = open_app(*look)
        app.button("Pair with a desktop").wait_for()
        app.picture("welcome")
        app.press("Restore a backup")
        app.type("Path of a file", str(backup))
        app.type("Passphrase", "long enough")
        app.press("Restore")
        app.sees("to download at 50 Mbit/s")
        app.sees("you read")
        app.picture("choose")
        app.press("Download", exact=False)
        app.button("Start meanwhile").wait_for()
        app.picture("downloading")
        app.press("Start meanwhile")
        app.sees("Her model is on its way")
        app.picture("meanwhile")
        app.say("Why is the sea salty?")
        app.sees("Until then she can take facts and reminders")
        app.say("Remember my choir is on Tuesdays")
        app.sees("Remembered")
    with Companion() as luna:
        assert {each.text for each in luna.facts.all()} == {"I keep bees", "My choir is on Tuesdays"}
