import json
import os
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import httpx

from tests.conftest import ROOT, STARTER, posix_only
from tests.devices import memory


@contextmanager
def serving(*options):
    command = [sys.executable, "-m", "app", "serve", "--port", "0", *options]
    with subprocess.Popen(
        command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8"
    ) as server:
        try:
            yield server.stdout
        finally:
            server.terminate()
        assert "Traceback" not in server.communicate(timeout=60)[1] and server.returncode == 0


@posix_only
def test_two_processes_pair_chat_edit_apart_and_converge(installed, run, house, tmp_path):
    phone = partial(
        run, env=os.environ | {"LUNA_HOME": str(tmp_path / "Pixel"), "LUNA_MODELS": str(tmp_path / "none")}
    )
    tower, pixel = house.device("home"), house.device("Pixel")
    tower.projects.add("Shed")
    assert "nothing to sync with" in phone("sync", code=1).stderr
    with serving("--pair", "--json") as output:
        served = json.loads(output.readline())
        assert served["url"].startswith("https://127.0.0.1:") and len(served["code"]) == 8
        assert "--yes" in phone("pair", served["link"], code=2).stderr
        assert phone("pair", served["link"], "--yes", "--json").records[0]["name"] == "home"
        assert phone("sync", "--json").records == [{"sent": 0, "received": 1, "waiting": None}]
        (turn,) = phone(
            "ask", "Tell me about foxes", "--model", "desktop", "--max-tokens", 4, "--json"
        ).records
        assert (turn["model"], turn["device"], len(turn["tokens"])) == (f"desktop:{STARTER}", "home", 4)
        assert "already serving" in run("serve", "--port", 0, code=1).stderr
    pixel.projects.change("Shed", goal="By June", next_step="Buy timber")
    tower.projects.change("Shed", next_step="Level the ground")
    assert "not sharing" in phone("sync", code=1).stderr
    with serving("--pair") as output:
        assert output.readline().strip() == served["url"] and "█" in output.readline()
        assert "edited on two devices" in phone("sync").stderr
        (conflict,) = phone("conflicts", "list", "--json").records
        phone("conflicts", "choose", conflict["id"][:8], 2)
        phone("sync")
        assert memory(tower) == memory(pixel) and tower.projects.get("Shed").next_step == "Buy timber"
        (token,) = run("tokens", "create", "--json").records
        headers = {"Authorization": f"Bearer {token['token']}"}
        assert httpx.get(
            f"{served['local_url']}/api/memory/turns", headers=headers, trust_env=False
        ).json() == [turn]
        (device,) = run("devices", "list", "--json").records
        run("devices", "revoke", device["id"])
        assert "revoked" in phone("sync", code=1).stderr


def test_export_and_import(run, house, tmp_path, monkeypatch):
    house.device("home").projects.add("Shed")
    file = tmp_path / "my backup.age"
    assert "LUNA_PASSPHRASE" in run("export", file, code=2).stderr
    monkeypatch.setenv("LUNA_PASSPHRASE", "long enough")
    assert run("export", file, "--json").records == [{"path": str(file), "changes": 1}]
    monkeypatch.setenv("LUNA_HOME", str(tmp_path / "New"))
    assert "No such file" in run("import", tmp_path / "missing.age", code=1).stderr
    assert run("import", file, "--json").records[0]["received"] == 1
    assert house.device("New").projects.get("Shed")
