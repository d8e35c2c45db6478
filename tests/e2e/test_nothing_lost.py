"""On the screens: text shows as written, an edit overwrites nothing, and no failure is hidden."""

import pytest

from engine import Companion
from tests.e2e.browser import LOOKS

WRITTEN = "2*3*4 is 24, a<b>c, ~5 to ~10 for $5 or $10, in __init__.py"


def chat(luna, *said, conversation=None, parent=None, **details):
    for number, text in enumerate(said):
        more = {"finish": "complete", "model": "a-model"} | details if number % 2 else {}
        role = "assistant" if number % 2 else "user"
        added = luna.conversations.add(role, text, conversation=conversation, parent=parent, details=more)
        conversation, parent = added.conversation, added.id
    return added


@pytest.mark.parametrize("look", LOOKS)
def test_replies_show_as_written_and_a_search_hit_is_carried_on(welcomed, open_app, look):
    with Companion() as luna:
        old = chat(luna, "Tell me about walruses", f"**So** {WRITTEN}", finish="interrupted")
        chat(luna, "Tell me about otters", "They float.", conversation=old.conversation)
    app = open_app(*look)
    if look[0][0] < 700:
        app.press("Conversations")
    app.type("Search chats", "walruses")
    app.page.keyboard.press("Enter")
    app.tap("You · ")
    app.sees(f"So {WRITTEN}")
    app.sees("She was cut short here.")
    app.picture("as-written")
    app.say("What is 6 times 7?")
    app.sees("42")
    with Companion() as luna:
        assert luna.conversations.thread(luna.conversations.leaf(old.conversation))[1].id == old.id


@pytest.mark.parametrize("look", LOOKS)
def test_forms_overwrite_nothing_and_a_failed_backup_is_told(welcomed, open_app, look):
    with Companion() as luna:
        luna.behaviour.set("backup", "off")
        fact = luna.facts.add("I keep bees")
        luna.reminders.cancel(luna.reminders.add("Feed the bees", "every day at 9am").id)
    luna.paths.backups.write_text("a file in its place")
    app = open_app(*look)
    app.go("Memory")
    app.choose("Options for I keep bees", "Edit")
    app.type("Fact", "I keep two hives")
    with Companion() as luna:
        luna.facts.edit(fact.id, "I keep wasps")
    app.press("Save")
    app.sees("was changed on two devices")
    app.picture("form-conflict")
    app.go("Projects")
    app.press("Reminders")
    app.choose("Options for Feed the bees", "Set again")
    app.press("Save")
    app.sees("Coming up")
    luna.behaviour.set("backup", "on")
    app.go("Memory")
    app.press("Past")
    app.sees("The daily backup was not made.")
    app.picture("backup-failed")
    app.press("OK")
    app.does_not_see("The daily backup was not made.")


@pytest.mark.thorough
@pytest.mark.parametrize("look", LOOKS)
def test_erasing_and_revoking_say_what_goes_and_what_stays(welcomed, open_app, house, tmp_path, look):
    for name in ("notes", "shared"):
        (tmp_path / name).mkdir()
    (tmp_path / "notes" / "Gate.md").write_text("The gate opens at six in the morning.")
    with Companion() as luna:
        luna.settings.set("port", 0)
        house.phone(house.serve(luna))
        luna.server.close()
        luna.links.exchange.use(tmp_path / "shared", "a long passphrase")
        luna.notes.add(tmp_path / "notes")
        luna.conversations.delete(chat(luna, "A secret", "I see.").conversation)
        luna.send("What do my notes say about when the gate opens?").wait()
        (kept := luna.paths.set_aside / "old").mkdir(parents=True)
        for name in ("thoughts.db", "answered"):
            (kept / name).touch()
    app = open_app(*look)
    app.go("Memory")
    app.press("Notes")
    app.press("Remove notes")
    app.sees("Erase replies that quote it")
    app.picture("remove-notes")
    app.press("Remove")
    app.go("Chat")
    app.sees("An erased reply")
    app.picture("erased-reply")
    if look[0][0] < 700:
        app.press("Conversations")
    app.press("Open the bin")
    app.choose("Conversation options", "Erase for good")
    app.sees("Facts that you told her or confirmed stay")
    app.page.get_by_role("checkbox").click()
    app.picture("erase-chat")
    app.press("Erase")
    app.sees("The bin is empty")
    assert not kept.exists()
    app.go("Settings")
    app.tap("Devices")
    app.reach("Revoke")
    app.sees("The sync folder gets a new passphrase.")
    app.press("Revoke")
    app.scroll_to(app.words("the folder has a new passphrase"), 400)
    app.picture("new-passphrase")
