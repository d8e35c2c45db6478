"""What only Windows does: its paths, code pages, registry and refusal to touch an open file."""

import os
import shutil
import sys
import threading

from app.device.login import Login
from engine import Companion, Options
from engine.models.hardware import detect
from engine.paths import Paths


def test_the_self_test_passes(run):
    assert sys.platform == "win32" and '"ok": true' in run("--self-test").stdout.split("checks")[0]


def test_a_users_name_in_any_script_and_a_long_path_work_for_store_model_and_cache(
    twin, tmp_path, monkeypatch
):
    # Wine 8's own fails past 260 characters.
    monkeypatch.setattr(os.path, "realpath", lambda path, **_: os.path.abspath(path))  # noqa: PTH100
    folder = tmp_path.joinpath("Zoë Łukasz 山田", *["a folder with quite a long name"] * 8)
    (folder / "models").mkdir(parents=True)
    shutil.copy(twin("qwen3.5"), folder / "models" / "模型.gguf")
    for _ in range(2):
        with Companion(folder / "home", folder / "models") as luna:
            latest = luna.conversations.latest()
            turn = luna.send("Tell me about foxes", latest and latest.id, Options(max_tokens=4)).wait()
            luna.settle()
    assert len(str(folder)) > 260 and turn.model == "模型"
    assert turn.usage.prompt_tokens_read < turn.usage.prompt_tokens, "the saved cache was not used"


def test_a_model_in_use_is_removed_and_settings_held_open_are_replaced(twin, tmp_path):
    with Companion() as luna:
        luna.paths.models.mkdir()
        shutil.copy(twin("qwen3.5"), path := luna.paths.models / "mine.gguf")
        luna.send("Hello there", options=Options(max_tokens=2)).wait()
        luna.unload()
        luna.models.remove("mine")
        luna.settings.set("theme", "light")
        threading.Timer(0.2, luna.paths.settings.open("rb").close).start()  # as a virus scanner does
        luna.settings.set("theme", "dark")
        assert not path.exists() and luna.settings.get("theme", "") == "dark"


def test_output_to_a_pipe_is_utf_8_and_input_may_be_powershells(run):
    fact = "Zoë sings on Wednesdays 🎶 山"
    run("facts", "add", "-", stdin=f"{fact}\r\n".encode("utf-16"), env=os.environ | {"PYTHONUTF8": "0"})
    assert fact in run("facts", "list", env=os.environ | {"PYTHONIOENCODING": "cp437"}).stdout


def test_named_zones_need_no_system_database(run):
    july = os.environ | {"LUNA_NOW": "2027-07-01T12:00"}
    assert "02:00" in run("ask", "if it's 6pm in London, what time is it in Tokyo?", env=july).stdout


def test_starting_at_login_is_a_value_in_the_registry():
    login = Login(Paths.find())
    login.turn(True)
    assert login.on
    login.turn(False)
    assert not login.on


def test_asking_for_the_hardware_does_not_lengthen_path():
    detect()
    before = os.environ["PATH"]
    assert detect().cores and os.environ["PATH"] == before
