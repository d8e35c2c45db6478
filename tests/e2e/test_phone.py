import json
import os
import re
import shutil
import zipfile
from contextlib import closing

import psutil
import pytest

from engine import Companion
from tests.conftest import STARTER, posix_only
from tests.devices import eventually, model_held
from tests.documents import vault, write_docx
from tests.e2e.browser import faults_in
from tests.e2e.phone import SMALL, Phone

pytestmark = posix_only


@pytest.fixture
def phone(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("LUNA_VERSION_CODE", "1")
    with closing(
        Phone(browser, tmp_path / "phone", float(os.environ.get("LUNA_TEST_TEXT_SCALE", 1.5)))
    ) as made:
        yield made
        log = made.private / "luna" / "logs" / "luna.log"
        assert faults_in(log.read_text() if log.exists() else "") == []
        assert made.noted("refused") == [] and not (made.folder / "no home").exists()


def test_the_apks_app_by_touch_on_a_small_screen_with_large_text(phone, house, installed, tmp_path):
    desktop = house.desktop(installed)
    desktop.models.tune(desktop.models.find(STARTER), {"max_tokens": 12})
    desktop.projects.add("Garden shed", "Build it by June")
    notes = vault(tmp_path / "vault")
    write_docx(notes / "Tomatoes.docx")
    with zipfile.ZipFile(tmp_path / "My vault.zip", "w") as zipped:
        for note in notes.iterdir():
            zipped.write(note, note.name)
    with Companion(phone.private / "luna", phone.private / "models") as luna:
        luna.settings.set_entry("profiles", f"{STARTER}-2", {"max_tokens": 12, "temperature": 0})
    app = phone.start()
    app.sees("Get started")
    app.picture("welcome")
    app.reach("Get started")
    app.answer(metered=True)
    app.picture("choose")
    app.reach("Download", exact=False)
    app.sees("mobile data")
    app.picture("metered")
    app.press("Cancel")
    app.answer(metered=False)

    app.reach("Use your own GGUF file")
    app.will_pick(installed / f"{STARTER}.gguf")
    app.press("Choose a file")
    app.sees(f"{STARTER}.gguf")
    app.picture("pick-model")
    app.press("Use it")
    app.sees("on your mind")
    app.picture("empty")
    app.say("Tell me about foxes")
    app.sees(re.compile(r"\d+% (?:sure|likely right)"))
    assert list(app.cache.iterdir()) == []
    app.press("Read aloud")
    app.picture("reply")
    app.press("Stop reading")
    app.press(re.compile(r"% (?:sure|likely right)"))
    app.picture("sheet")
    app.press("Close")
    app.becomes("pause")
    eventually(lambda: list(app.private.glob("luna/cache/prompts/*.state")))
    app.becomes("resume")

    app.say("Remember my choir is on Tuesdays")
    app.sees("Remembered")
    assert app.calls("askToNotify") == []
    app.say("Remind me every day at 9am to water the fern")
    rings = eventually(lambda: json.loads(app.calls("schedule")[-1][0]))
    assert [each["text"] for each in rings] == ["water the fern"] * 100 and eventually(
        lambda: app.calls("askToNotify")
    ) == [[False]]
    app.say("What time is it in Tokyo?")
    app.sees(re.compile(r"\d in Tokyo|in Tokyo.*\d"))
    app.picture("commands")

    app.go("Memory")
    app.sees("My choir is on Tuesdays")
    app.picture("facts")
    app.press("Notes")
    app.press("Add notes")
    app.will_pick(tmp_path / "My vault.zip")
    app.press("Choose files")
    app.sees("My vault.zip")
    app.press("Add")
    app.sees("4 files read")
    app.picture("notes")
    app.press("Luna")
    app.sees("Learning from bad replies")
    app.picture("herself")

    app.go("Settings")
    app.picture("settings")
    app.tap("Devices")
    app.press("Pair with a desktop")
    app.answer(scanned=desktop.links.devices.invite(desktop.server.listening.addresses, trusting=True).link)
    app.picture("pair")
    app.press("Scan its code")
    app.sees("Does Tower show this number?")
    app.picture("number")
    app.press("It does")
    app.sees("Synced just now")
    app.picture("devices")
    assert [each.text for each in desktop.facts.all()] == ["My choir is on Tuesdays"]
    assert desktop.reminders.open()[0].devices == ("Pixel 9", "Tower")
    eventually(lambda: len(list(app.private.glob("models/*.gguf"))) == 4)

    app.go("Projects")
    app.sees("Garden shed")
    app.picture("projects")
    app.press("Reminders")
    app.sees("Notifications are off")
    app.picture("reminders")
    for _ in range(3):
        assert app.calls("leave") == []
        app.back()
    eventually(lambda: app.calls("leave"))
    app.keyboard_up = True
    app.page.set_viewport_size({"width": SMALL[0], "height": 360})
    app.does_not_see("Insights")
    app.picture("keyboard")
    app.page.set_viewport_size({"width": SMALL[0], "height": SMALL[1]})
    app.keyboard_up = False
    app.say("What is the rent, and when is it due?")
    app.sees("950 pounds")
    with model_held(desktop):
        app.say("Tell me about owls")
        eventually(lambda: app.calls("working")[-1:] == [["Writing a reply"]])
    eventually(lambda: app.calls("working")[-1] == [""])
    app.go("Insights")
    app.picture("insights")
    with Companion(phone.private / "luna", tmp_path / "none") as luna:
        first = next(luna.history.turns())
    assert first.device == "Pixel 9" and [text[:9] for text, _ in app.calls("speak")] == [first.reply[:9], ""]

    app.url += "/?" + desktop.links.devices.invite(desktop.server.listening.addresses).link.split("?")[1]
    app.open()
    app.sees("Pair with a desktop")
    assert desktop.links.devices.invitation.state == "open"
    app.press("Pair")
    app.sees("Does Tower show this number?")


def test_every_module_in_the_apk_imports(phone):
    assert phone.run("import").wait() == 0


@pytest.mark.thorough
def test_the_self_test_opens_the_app_and_reports(phone):
    phone.answer(selfTestWanted=True)
    phone.start()
    eventually(lambda: phone.settle() or phone.process.poll() is not None)  # the page loads only in a wait
    assert phone.process.poll() == 0
    ((reported,),) = phone.calls("report")
    assert list(json.loads(reported)["checks"]) == ["store", "model", "keys", "voice", "app"]
    assert list(phone.private.iterdir()) == []


@pytest.mark.thorough
def test_sharing_a_kill_and_memory_pressure(phone, installed):
    def mapped():
        return psutil.Process(phone.process.pid).memory_info().rss

    shutil.copytree(installed, phone.private / "models", symlinks=True)
    with Companion(phone.private / "luna", phone.private / "models") as luna:
        luna.settings.set("welcomed", True)
        luna.models.tune(
            luna.models.find(STARTER), {"max_tokens": 2000, "temperature": 0, "repeat_penalty": 1}
        )
    write_docx(copy := phone.cache / "Tomatoes.docx")
    phone.answer(shared=json.dumps([{"text": "When do I sow them?", "files": [str(copy)], "unread": []}]))
    app = phone.start()
    app.button("Remove Tomatoes.docx").wait_for()
    app.picture("shared")
    app.answer(shared=None)
    app.becomes("pause")
    draft = phone.private / "luna/unfinished/draft.json"
    eventually(draft.exists)
    app.kill()

    app.start()
    app.button("Remove Tomatoes.docx").wait_for()
    assert not draft.exists() and not copy.exists()
    app.press("Send")
    app.sees("indoors in March")
    app.press("New conversation")
    app.say("Write a very long story about a lighthouse keeper.")
    app.sees(re.compile(r"lighthouse keeper(.|\n){60}"))
    app.kill()

    app.start()
    app.sees("She was cut short here.")
    app.say("What is 2 plus 2?")
    loaded = eventually(lambda: list(phone.private.glob("luna/cache/prompts/**/*.state")) and mapped())
    app.answer(shortOfMemory=True)
    eventually(lambda: mapped() < loaded - 100_000_000)
