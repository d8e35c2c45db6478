import json
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from contextlib import closing, contextmanager
from datetime import datetime

import httpx
import psutil
import pytest

from app.device import desktop, login
from app.device.attendant import Attendant
from app.device.system import Battery, System
from app.downloads import Downloads
from app.server.listening import listening
from engine import InputError, files
from engine.models.features import Match, built_with, compare
from engine.models.hardware import performance_cores
from engine.voice.narration import spoken
from tests.conftest import ROOT, posix_only
from tests.devices import eventually
from tests.documents import files_holding


@contextmanager
def started(*arguments):
    with subprocess.Popen(
        [sys.executable, "-m", "app", *arguments], cwd=ROOT, stdout=subprocess.PIPE
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("ratings", "count"),
    [
        ([1024, *[870] * 3, *[325] * 4], 4),
        ([*[2400] * 2, *[2000] * 6], 2),
        ([3000, *[1800] * 7], 2),
        ([2000] * 8, 8),
        ([3300, *[3150] * 5, 2270, 2270], 6),
    ],
)
def test_the_frugal_cores_are_left_out(ratings, count):
    assert performance_cores(ratings) == count


def test_the_build_is_held_against_the_processor():
    stock, fast = (
        built_with("CPU : NEON = 1 | ARM_FMA = 1 |"),
        built_with("CPU : NEON = 1 | FP16_VA = 1 | DOTPROD = 1"),
    )
    assert "APK of a release" in Match(stock, fast, phone=True).advice and not Match(fast, fast).advice
    assert Match(fast, stock, phone=True).missing == ["DOTPROD", "FP16_VA"] and not Match(fast, ()).missing
    assert "finds no card" in Match(fast, fast, drivers=("an NVIDIA driver",)).advice
    assert (here := compare()).built and not here.missing


@pytest.mark.parametrize(
    ("reply", "heard"),
    [
        (
            "# Foxes\n\n- They are **red**, see [this](http://a.b/c).\n- 2 * 3 * 4 is_a_name",
            "Foxes\nThey are red, see this.\n2 * 3 * 4 is_a_name",
        ),
        ("Run:\n```sh\nrm x\n```\nThen `ls`.", "Run:\nThere is some code here.\nThen ls."),
        (
            "```py\nprint(1\n\nI'm not sure about this, so please check it.",
            "There is some code here.\nI'm not sure about this, so please check it.",
        ),
        ("| a | b |\n|---|---|\n| 1 | 2 |", "a, b\n1, 2"),
    ],
)
def test_a_reply_is_heard_without_its_marks_and_with_its_hedge(reply, heard):
    assert spoken(reply) == heard


def test_the_systems_voice_really_speaks_and_can_be_stopped(tmp_path, monkeypatch):
    if not shutil.which("espeak-ng"):
        pytest.skip("espeak-ng is not installed.")
    monkeypatch.setattr(desktop, "voice", lambda: ["espeak-ng", "--stdin", "-w", str(tmp_path / "said.wav")])
    system = desktop.Desktop()
    assert system.speak("--version; I am not sure about this")
    eventually(lambda: not system.speaking())
    assert (tmp_path / "said.wav").stat().st_size > 40_000
    system.speak("on and on " * 100_000)
    system.speak("")
    assert not system.speaking()


def test_a_bare_system_degrades_quietly(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("DISPLAY", "none")
    system = desktop.Desktop()
    system.notify("Reminder", "tea")
    assert not system.speak("Hello") and (os.name == "nt" or system.focused_window() is None)


def test_a_phone_is_handed_its_rings_and_told_when_they_change(house, clock):
    told = []
    system = type("Told", (System,), {"schedule": lambda _, *what: told.append(what)})()
    luna = house.device("Pixel", clock=clock)
    daily, timer = (
        luna.reminders.add("stretch", "every day at 9am"),
        luna.reminders.add("", "in 5 minutes", "timer"),
    )
    with closing(Attendant(luna, system, bool)) as attendant:
        attendant.attend()
        rings = told[-1][0]
        assert [(each.id, each.loud) for each in rings[:2]] == [(timer.id, True), (daily.id, False)]
        assert {datetime.fromtimestamp(each.at / 1000, clock.now.tzinfo).hour for each in rings[1:]} == {9}
        luna.reminders.dismiss(daily.id)
        clock.advance(minutes=6)
        luna.guest_mode.enter()
        attendant.attend()
        assert (
            told[-1][1] == [timer.id] and told[-1][0][0].at == rings[2].at and "stretch" not in str(told[-1])
        )


def test_on_a_low_battery_only_words_are_indexed(luna):
    assert Battery(15, False).low and Battery(90, False, saving=True).low and not Battery(15, True).low
    luna.index.resting, waiting = lambda: True, luna._data.index.waiting
    luna.conversations.add("user", "I play chess, so which club is near?", conversation=None, parent=None)
    luna.index.wake()
    eventually(lambda: luna.index.rounds)
    assert waiting() == 1
    luna.index.resting = bool
    luna.index.wake()
    eventually(lambda: not waiting())


def test_a_download_that_was_not_paused_resumes_but_not_onto_mobile_data(house, installed):
    phone = house.phone(house.desktop(installed))
    phone.settings.set("unfinished_download", {"name": "desktop:"})
    downloads = Downloads(phone.settings)
    downloads.resume(phone, metered=True)
    assert downloads.latest is None
    downloads.resume(phone, metered=False)
    eventually(lambda: not downloads.running)
    assert phone.models.missing() == [] and phone.settings.get("unfinished_download", {}) == {}


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


def test_a_zipped_vault_is_read_replaced_and_removed(house, tmp_path):
    luna, left_out = house.device("Pixel"), "zebramarker"
    members = {
        "Vault\\Kettle.md": "Descale it monthly.",
        "/Cafe\u0301.txt": "It opens at nine.",
        "a.png": left_out,
    }
    members |= dict.fromkeys(("../out.md", ".obsidian/a.md", "__MACOSX/._a.md", "secrets/.env"), left_out)
    found = luna.notes.add(zipped(tmp_path / "Vault.ZIP", members))
    assert [os.path.split(each.path)[1] for each in found] == ["Café.txt", "Kettle.md"]
    assert files_holding(tmp_path, left_out) == [] and luna.notes.search("descale")
    assert len(luna.notes.add(zipped(tmp_path / "Vault.ZIP", {"New.md": "Fresh."}))) == 1
    luna.erase_everything()
    assert files_holding(luna.paths.home, "Fresh") == []


def test_a_bad_zip_says_why_and_keeps_the_copy_from_before(house, tmp_path, monkeypatch):
    luna, file = house.device("Pixel"), tmp_path / "Vault.zip"
    sound = zipped(file, {"a.md": "Descale it monthly. " * 50}).read_bytes()
    luna.notes.add(file)
    monkeypatch.setattr("engine.notes.imports.MOST_BYTES", 5000)
    for cause, make in {
        "not a zip": lambda: file.write_bytes(b"<html>"),
        "damaged": lambda: file.write_bytes(sound[:40] + b"\xff\xff" + sound[42:]),
        "no notes": lambda: zipped(file, {"a.png": "x"}),
        "past the limit": lambda: zipped(file, {"a.md": " " * 6000}),
    }.items():
        make()
        with pytest.raises(InputError, match=cause):
            luna.notes.add(file)
    assert luna.notes.search("descale")


def test_windows_is_given_time_to_let_go_of_a_file(monkeypatch):
    tries = iter([PermissionError, PermissionError, None])

    def act():
        if error := next(tries):
            raise error
        return "done"

    monkeypatch.setattr(files, "sys", type("Windows", (), {"platform": "win32"}))
    assert files.patiently(act) == "done"


def test_two_threads_can_replace_one_file(tmp_path):
    both = threading.Barrier(2)

    def write(text):
        with files.replacing(tmp_path / "a") as scratch:
            scratch.write_text(text)
            both.wait()

    other = threading.Thread(target=write, args=("one",))
    other.start()
    write("two")
    other.join()
    assert [each.read_text() in ("one", "two") for each in tmp_path.iterdir()] == [True]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it would change the real login items")
def test_starting_at_login(house, tmp_path):
    entry = login.Login(house.device('100% "my" $HOME').paths)
    entry.turn(True)
    (file,) = (tmp_path / "config" / "autostart").iterdir()
    assert (
        entry.on
        and r'"background" "--home"' in file.read_text()
        and r'100%% \\"my\\" \\$HOME"' in file.read_text()
    )
    entry.turn(False)
    assert not entry.on and not file.exists()


@posix_only
def test_one_app_for_a_folder_and_the_background_stands_aside_for_it(house, run):
    luna = house.device("home")
    luna.settings.set("port", 0)
    headers = {"Authorization": f"Bearer {luna.links.tokens.create('test')[1]}"}

    def served():
        try:
            return (here := listening(luna)) and httpx.get(
                f"{here.local_url}/v1/models", headers=headers, trust_env=False
            ).is_success
        except httpx.TransportError:
            return False

    with started("background") as background:
        due = luna.reminders.add("tea", "in 1 second")
        eventually(lambda: served() and luna.links.replica.store.local(f"rung:{due.id}"))
        with started("ui", "--web", "--json") as app:
            first, second = json.loads(app.stdout.readline()), run("ui", "--web", "--json")
            assert second.records == [first] and "already open" in second.stderr
            open_files = psutil.Process(background.pid).open_files
            eventually(lambda: not any("thoughts.db" in each.path for each in open_files()) and served())
        eventually(lambda: any("thoughts.db" in each.path for each in open_files()) and served())


def test_the_self_test_passes_and_leaves_the_users_folder_alone(run, tmp_path):
    result = json.loads(run("--self-test").stdout)
    assert result["ok"] and list(result["checks"]) == ["store", "model", "keys", "voice"]
    assert not (tmp_path / "home").exists()
