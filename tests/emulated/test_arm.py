"""An emulated ARM device beside this x86 one."""

import json
import os
import subprocess

import pytest

from tests.conftest import ROOT, STARTER, provided
from tests.emulated.probabilities import assert_alike, measured

OLD, NEW = "cortex-a53", "cortex-a76"


def on_arm(processor, *arguments, code=0, **variables):
    command = [provided("LUNA_TEST_ARM"), "-m", *map(str, arguments)]
    env = os.environ | {"QEMU_CPU": processor} | variables
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=900)
    assert done.returncode == code, done.stdout + done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize(("processor", "uses"), [(OLD, ["NEON"]), (NEW, ["NEON", "DOTPROD", "FP16_VA"])])
def test_one_build_picks_its_instructions_and_agrees_with_x86(starter, processor, uses):
    theirs = on_arm(processor, "tests.emulated.probabilities", starter)
    assert theirs["built"] == uses
    assert_alike(theirs, measured(starter))


def test_a_processor_that_lacks_an_instruction_is_told_so_and_the_rest_works(tmp_path):
    built = provided("LUNA_TEST_ARM").parent.parent / "lib/python3.12/site-packages/luna.pth"
    fast = "libggml-cpu-android_armv8.2_2.so"
    (tmp_path / fast).symlink_to(f"{built.read_text().split()[-1]}/jniLibs/{fast}")
    checks = on_arm(OLD, "app", "--self-test", code=1, LUNA_TEST_JNI_LIBS=str(tmp_path))["checks"]
    assert "lacks instructions" in checks.pop("model")["detail"]
    assert [name for name, each in checks.items() if each["ok"]] == ["store", "keys", "voice"]


def test_it_pairs_and_syncs_with_x86_and_borrows_its_model(house, installed, tmp_path):
    def arm(*arguments):
        folders = {"LUNA_HOME": str(tmp_path / "arm"), "LUNA_MODELS": str(tmp_path / "none")}
        return on_arm(NEW, "app", *arguments, "--json", **folders)

    desktop = house.desktop(installed)
    desktop.models.tune(desktop.models.find(STARTER), {"max_tokens": 8})
    ours = desktop.send("Tell me about owls").wait()
    arm("facts", "add", "Mi coro es el miércoles 🎶")
    arm("pair", desktop.links.devices.invite(desktop.server.listening.addresses, trusting=True).link, "--yes")
    arm("devices", "think", "desktop")
    theirs = arm("ask", "--new", "Tell me about foxes")
    arm("sync")
    assert theirs["model"] == f"desktop:{STARTER}" and theirs["tokens"]
    assert [each.text for each in desktop.facts.all()] == ["Mi coro es el miércoles 🎶"]
    same = json.loads(json.dumps(desktop.history.turn(theirs["id"]).to_dict()))
    assert same["tokens"] == theirs["tokens"] and desktop.history.turn(ours.id)
    assert arm("sync") == {"sent": 0, "received": 0, "waiting": None}
