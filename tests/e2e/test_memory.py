import json
import re

import pytest
from playwright.sync_api import expect

from engine import Companion
from engine.memory.fact_records import PASSING
from tests.documents import files_holding, vault, write_pdf
from tests.e2e.browser import LOOKS, PHONE
from tests.engine.reflection.test_learning_facts import DOSE, LOWER, PEANUTS, reader

pytestmark = pytest.mark.parametrize("look", LOOKS)


def test_facts_are_told_corrected_confirmed_forgotten_and_erased(welcomed, open_app, look, tmp_path):
    with Companion() as luna:
        luna.facts.add("I'm allergic to peanuts")
        said = luna.conversations.add("user", "I play chess, any tips?", conversation=None, parent=None)
        luna.facts.learn("I play chess", said, confidence=PASSING)
    app = open_app(*look)
    app.say("Remember my choir is on Tuesdays")
    app.sees("Remembered: My choir is on Tuesdays")
    app.say("No, it moved to Thursdays")
    app.sees("Updated: My choir is on Thursdays")
    app.picture("remembered")
    app.go("Memory")
    app.press(re.compile(r"Suggested\s+1"))
    app.picture("suggested")
    app.press("Remember")
    app.press("Facts")
    app.sees("I play chess")
    app.picture("facts")
    app.choose("Options for My choir", "Forget")
    app.press("Past")
    app.sees("My choir is on Tuesdays")
    app.picture("past")
    app.choose("Options for My choir is on Thursdays", "Erase for good")
    app.sees("Also erase 1 chat turn")
    app.picture("erase-fact")
    app.press("Erase")
    app.does_not_see("Thursdays")
    assert files_holding(tmp_path / "home", "Thursdays") == []
    app.go("Projects")
    app.press("New")
    app.type("Name", "Garden shed")
    app.press("Save")
    app.go("Chat")
    app.sees("An erased turn")
    app.say("For the shed project, I tried glue; next step is to buy screws")
    app.sees("Noted for Garden shed")
    app.go("Projects")
    app.sees("buy screws")
    app.picture("projects")


def test_what_she_read_can_be_undone_and_settled_and_its_chat_opened(welcomed, open_app, look, tmp_path):
    (tmp_path / "old.json").write_text(
        json.dumps([{"role": "user", "text": "I keep bees", "time": "2020-05-01T10:00"}])
    )
    model = reader(0.3, need="personal", say="You chose the Shimpo wheel.")
    with Companion(load=lambda *_: model) as luna:
        luna.transfer.import_file(tmp_path / "old.json")
        luna.facts.add(DOSE)
        for text in (LOWER, "We settled on the Shimpo pottery wheel in the end."):
            luna.send(text).wait()
            luna.settle()
        chat = luna.send("which pottery wheel did we go for?").wait().conversation
        model.write, model.odds = lambda _: "That sounds frightening.", {"sharing": 1.0}
        model.reads["change"] = lambda _: {"stands": 1.0}
        luna.send(PEANUTS, chat).wait()
        luna.settle()
    app = open_app(*look)
    app.sees("Remembered: Peanuts make my throat close up")
    app.picture("read")
    app.press("Undo")
    app.button("Undone").wait_for()
    app.press("Our chat of", exact=False)
    app.sees("We settled on the Shimpo")
    app.go("Memory")
    app.sees("This may have changed")
    app.picture("may-have-changed")
    app.press("No longer true")
    app.does_not_see("10mg")
    app.press("Suggested")
    app.sees("1 imported message unread")
    app.picture("unread-import")
    app.press("Read them")
    app.button("Stop").wait_for()


@pytest.mark.thorough
def test_notes_are_quoted_history_is_searched_and_a_guest_sees_neither(welcomed, open_app, look, tmp_path):
    write_pdf(vault(tmp_path / "vault") / "Locked.pdf", "Some words.", password="x")
    said = ["Where should we go?", "Lisbon is lovely.", "Book it.", "Have a good trip!"]
    lines = [
        {"role": ("user", "assistant")[at % 2], "text": text, "time": "2026-05-01T10:00"}
        for at, text in enumerate(said)
    ]
    (tmp_path / "old.json").write_text(json.dumps(lines))
    app = open_app(*look)
    app.go("Memory")
    app.press("Notes")
    app.picture("no-notes")
    app.press("Add notes")
    app.type("Path of a folder", str(tmp_path / "vault"))
    app.press("Add")
    app.sees("It is locked with a password")
    app.picture("notes")
    app.go("Chat")
    app.say("When is the rent due?")
    app.button("Lease.pdf, page 2").wait_for()
    app.picture("quoted")
    app.press("Lease.pdf, page 2")
    app.sees(str(tmp_path / "vault" / "Lease.pdf"))
    app.picture("passage")
    app.press("Close")
    with Companion() as luna:
        luna.transfer.import_file(tmp_path / "old.json")
    if look[0] == PHONE:
        app.press("Conversations")
    app.type("Search chats", "lisbon")
    app.sees("Book it.")
    app.picture("history")
    app.tap("Lisbon is lovely")
    app.button("Go to the latest").wait_for()
    app.picture("found")
    app.go("Settings")
    app.picture("settings-top")
    app.press("Start guest mode")
    app.type("PIN for leaving", "4821")
    app.press("Start")
    app.sees("The two PINs differ")
    app.type("The same again", "4821")
    app.press("Start")
    app.sees("Guest mode. Nothing is kept.")
    app.does_not_see("Lisbon")
    app.say("what do my notes say about rent?")
    app.sees("I keep nothing and look nothing up")
    app.picture("guest")
    app.press("Leave")
    app.type("PIN", "1111")
    app.press("Leave")
    app.sees("That is not the PIN")
    app.type("PIN", "4821")
    app.press("Leave")
    expect(app.button("Lease.pdf, page 2")).to_be_attached()
