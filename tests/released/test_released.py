"""What each release stored opens, whole, in this version."""

import json
import shutil
from pathlib import Path

import pytest

from engine import Companion
from engine.store.migrations import MIGRATIONS
from tests.released.interface import LISTED, interface, missing
from tests.released.make import NOW, PASSPHRASE, contents

FOLDERS = sorted(Path(__file__).parent.glob("format-*"))


def narrowed(now, then):
    """Without the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: narrowed(now[name], value) for name, value in then.items() if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(narrowed, now, then))
    return now


def test_the_current_format_has_a_folder():
    assert f"format-{len(MIGRATIONS)}" in [each.name for each in FOLDERS]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_its_store_settings_pairing_and_snapshot_open(folder, tmp_path):
    then = json.loads((folder / "contents.json").read_text(encoding="utf-8"))
    assert all(then.values())
    with Companion(shutil.copytree(folder, tmp_path / "old"), clock=lambda: NOW) as luna:
        assert narrowed(contents(luna), then) == then and luna._store.check() is None
        assert luna.behaviour.get("hedging") == "fixed" and luna.desktop.paired.name == "Tower"
        assert luna.models.profile(luna.models.find("starter")).temperature == 0.35
        luna._store.rebuild()
        assert narrowed(contents(luna), then) == then
    with Companion(clock=lambda: NOW) as luna:
        luna.links.snapshots.import_file(folder / "snapshot.age", PASSPHRASE)
        assert narrowed(contents(luna), then) == then


def test_every_released_command_flag_name_and_route_is_still_there(house):
    then = LISTED.read_text(encoding="utf-8").splitlines()
    assert then and missing([*then, "luna.ask --gone"], interface(house)) == ["luna.ask --gone"]
