import shlex
import sys
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from engine import Companion
from tests.conftest import ROOT
from tests.e2e.browser import DESKTOP, LOOKS, PHONE
from tests.search_server import searching


def reminders():
    with Companion() as luna:
        return [(each.text, each.status) for each in luna.reminders.open()]


@pytest.mark.parametrize("look", LOOKS)
def test_a_reminder_rings_is_snoozed_and_is_undone(welcomed, open_app, look):
    app = open_app(*look)
    app.say("remind me in 2 seconds to stretch")
    app.sees("I'll remind you in 2 seconds")
    app.sees("Ringing")
    app.picture("ringing")
    app.press("Snooze")
    app.does_not_see("Ringing")
    assert reminders() == [("stretch", "pending")]
    app.does_not_see("Snoozed")
    app.press("Undo")
    app.button("Undone").wait_for()
    assert reminders() == []

    app.say("remind me to buy *two* [stamps](x)")
    app.sees("When should I remind you?")
    app.say("Friday")
    app.sees("buy *two* [stamps](x). You gave no time, so I chose 09:00.")
    app.picture("acted")
    app.press("By code")
    app.sees("Written by code")
    app.picture("by-code")


@pytest.mark.thorough
def test_one_missed_while_closed_rings_late_and_the_screen_keeps_the_rest(welcomed, open_app):
    with Companion() as luna:
        then = luna.clock() - timedelta(hours=3)
        luna.reminders.add("", "25 minutes", "timer")
    with Companion(clock=lambda: then) as luna:
        luna.reminders.add("Take the bread out", "in an hour")
    app = open_app(DESKTOP, "dark")
    app.sees("Missed")
    app.go("Projects")
    app.press("Reminders")
    app.press("New")
    app.type("What for", "Water the ferns")
    app.type("When", "whenever")
    app.press("Save")
    app.sees("I can't read “whenever” as a time")
    app.type("When", "every Monday at 6pm")
    app.sees("It will ring every Monday at 18:00.")
    app.picture("new-reminder")
    app.press("Save")
    app.sees("Every Monday at 18:00 · next")
    app.picture("reminders")
    app.press("Done")
    app.choose("Options for Timer", "Cancel it")
    app.sees("Cancelled ·")
    assert reminders() == [("Water the ferns", "pending")]


@pytest.mark.thorough
def test_tools_are_set_up_in_settings_and_a_search_asks_first(welcomed, open_app, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    app = open_app(PHONE)
    with searching() as server:
        app.go("Settings")
        app.scroll_to(app.words("SearXNG"), 200)
        app.tap("SearXNG")
        app.type("Address", server.url)
        app.press("Use it")
        app.sees(server.url)
        app.go("Chat")
        app.say("search the web for sea otters")
        app.sees("Send this search to 127.0.0.1?")
        app.picture("approval")
        app.press("No")
        app.sees("That was not allowed")
        assert server.queries == []
        app.say("search the web for sea otters")
        app.press("Always")
        app.sees("Sea otters hold hands.")
        app.picture("searched")
    app.go("Settings")
    app.scroll_to(app.button("Add a folder"), 250)
    app.press("Add a folder")
    app.type("Path of a folder", str(folder))
    app.press("Add")
    app.button("Take back notes").wait_for()
    app.scroll_to(app.button("Add a plugin"), 200)
    app.press("Add a plugin")
    app.type("Name", "pantry")
    app.type("Command that starts it", shlex.join([sys.executable, str(ROOT / "tests" / "plugin_server.py")]))
    app.press("Add")
    app.button("Remove pantry").wait_for()
    app.picture("tools")
    app.scroll_to(app.button("Ask again: Searches", exact=False), 200)
    app.press("Ask again: Searches", exact=False)
    expect(app.button("Ask again: Searches", exact=False)).to_have_count(0)
    with Companion() as luna:
        assert luna.tools.always_allowed() == {} and luna.tools.files.folders() == [folder.resolve()]
