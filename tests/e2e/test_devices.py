import re

import httpx
import pytest

from engine import Companion
from tests.conftest import STARTER
from tests.devices import eventually
from tests.documents import vault
from tests.e2e.browser import DESKTOP, LOOKS, PHONE
from tests.model_servers import without_probabilities


def on_loopback(luna, name):
    luna.links.me.rename(name)
    luna.settings.set("share_host", "127.0.0.1")
    luna.settings.set("port", 0)


def devices(app):
    app.go("Settings")
    app.tap("Devices")


def switch_sharing(app):
    app.settle()
    app.page.get_by_role("switch").click()


def edit_next_step(app, text):
    app.go("Projects")
    app.choose("Options for Garden shed", "Edit")
    app.type("Next step", text)
    app.press("Save")
    app.sees(text)


@pytest.mark.parametrize("sizes", [(DESKTOP, PHONE), *[(PHONE, DESKTOP)] * (len(LOOKS) > 1)])
@pytest.mark.thorough
def test_two_apps_pair_chat_edit_a_project_apart_and_converge(welcomed, open_app, tmp_path, sizes):
    with Companion() as luna:
        on_loopback(luna, "Tower")
        luna.models.tune(luna.models.find(STARTER), {"max_tokens": 12})
        luna.projects.add("Garden shed", "Build it by June")
        luna.reminders.add("call Sam", "tomorrow at 9am")
        luna.notes.folders.share(luna.notes.folders.add(vault(tmp_path / "notes")))
    with Companion(tmp_path / "phone") as luna:
        on_loopback(luna, "Pixel")
    desktop = open_app(sizes[0], "dark")
    phone = open_app(sizes[1], "light", LUNA_HOME=tmp_path / "phone", LUNA_MODELS=tmp_path / "none")
    phone.press("Get started")
    phone.picture("welcome-pair")
    phone.press("Pair with a desktop")
    devices(desktop)
    desktop.picture("devices-off")
    switch_sharing(desktop)
    desktop.press("Pair a device")
    desktop.sees("It works once")
    desktop.picture("invitation")
    desktop.press("Copy the link")
    desktop.sees("Copied")
    phone.type("Link or address", desktop.page.evaluate("navigator.clipboard.readText()"))
    phone.picture("pair")
    phone.press("Pair")
    desktop.sees("Pixel wants to pair")
    phone.sees("Does Tower show this number?")
    with Companion() as luna:
        number = luna.links.devices.invitation.number
    for app in (phone, desktop):
        app.sees(number)
        app.picture("number")
    phone.press("It does")
    desktop.press("Allow")
    desktop.sees("Synced just now")
    phone.sees("on Tower")
    phone.say("Tell me about foxes")
    phone.sees(re.compile(r"\d+% (?:sure|likely right)"))
    phone.picture("lent-reply")
    desktop.picture("devices-on")
    switch_sharing(desktop)
    phone.sees("Tower is out of reach")
    edit_next_step(phone, "Buy timber")
    edit_next_step(desktop, "Level the ground")
    devices(phone)
    phone.sees("Luna is not sharing")
    phone.picture("devices-away")
    devices(desktop)
    switch_sharing(desktop)
    desktop.go("Projects")
    desktop.sees("was changed on two devices")
    desktop.picture("conflict")
    phone.sees("was changed on two devices")
    phone.press("Buy timber", exact=False)
    desktop.does_not_see("Level the ground")
    desktop.sees("Buy timber")
    phone.press("Copy to this device")
    phone.sees("On both devices")
    phone.picture("devices-paired")
    desktop.press("Reminders")
    desktop.sees("On Pixel and Tower")
    desktop.picture("reminder-devices")
    for app, words in ((phone, "From your desktop"), (desktop, "Copy to paired devices")):
        app.go("Memory")
        app.press("Notes")
        app.sees(words)
        app.picture("notes-shared")
    devices(desktop)
    desktop.press("Revoke")
    desktop.press("Revoke")
    phone.go("Chat")
    phone.sees("on this device")
    with Companion() as luna:
        assert [turn.device for turn in luna.history.turns()] == ["Tower"]


@pytest.mark.parametrize("look", LOOKS)
@pytest.mark.thorough
def test_a_backup_a_mass_erasure_a_token_and_a_model_server(
    welcomed, open_app, house, llama_server, tmp_path, look
):
    with Companion() as luna:
        on_loopback(luna, "Tower")
        for name in "ABCDEF":
            luna.projects.add(f"Project {name}")
    app, other = open_app(*look), house.device("Other")
    app.go("Settings")
    app.picture("settings")
    app.scroll_to(app.button("Back up"), 500)
    app.press("Back up")
    for box in ("Passphrase", "The same again"):
        app.type(box, "long enough")
    app.picture("back-up")
    with app.page.expect_download() as download:
        app.press("Save the file")
    other.links.snapshots.import_file(download.value.path(), "long enough")
    other.erase_everything()
    other.links.snapshots.export_file(tmp_path / "erased.age", "long enough")
    app.scroll_to(app.button("New token"), -250)
    app.press("New token")
    app.type("What it is for", "My script")
    app.picture("new-token")
    app.press("Create")
    app.press("Copy it")
    app.settle()
    app.picture("token")
    headers = {"Authorization": f"Bearer {app.page.evaluate('navigator.clipboard.readText()')}"}
    app.press("Close")
    url = app.words("/v1").first
    url = re.search(r"http://[\d.:]+", url.get_attribute("aria-label") or url.text_content())[0]

    def projects():
        return httpx.get(f"{url}/api/memory/projects", headers=headers, trust_env=False).json()

    before = projects()
    app.picture("settings-api")
    app.press("Restore")
    app.type("Path of a file", str(tmp_path / "erased.age"))
    app.type("Passphrase", "long enough")
    app.picture("restore")
    app.press("Restore")
    app.sees("Another device has erased 6 projects")
    app.picture("mass-erasure")
    app.press("Keep them")
    assert len(before) == len(eventually(lambda: projects() != before and projects())) == 6
    with without_probabilities(llama_server) as server:
        app.go("Chat")
        app.go("Settings")
        app.tap("Models")
        app.press("Use a model server")
        app.type("Address", server)
        app.picture("add-server")
        app.press("Use it")
        app.sees("What you say to her is sent there")
        app.picture("servers")
        with Companion() as luna:
            luna.models.tune(luna.models.current(), {"max_tokens": 8})
        app.go("Chat")
        app.say("Tell me about foxes")
        app.sees("Not measured")
        app.picture("unmeasured")
        app.press("Not measured")
        app.sees("gave no probabilities")
        app.picture("unmeasured-sheet")
