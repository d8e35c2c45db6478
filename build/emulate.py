#!/usr/bin/env python3
"""Run Luna's tests on systems that this machine emulates. It needs x86 Linux, and micromamba or conda.

    python3 build/emulate.py [android] [arm] [windows] [gpu] [-- pytest arguments]

With no name it runs all four. The first run compiles llama.cpp for each. It proves nothing about speed.
"""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

import dev
import foreign
import phone
from dev import PYTHON, ROOT, say

_STORE_AND_SYNC = ["tests/engine/store", "tests/engine/sync"]
# The starter model takes minutes for a reply on an emulated processor, so the small random one stands in.
_ON_ARM = ["tests/engine/inference/test_local.py", "tests/engine/inference/test_sampler.py", *_STORE_AND_SYNC]
# QEMU has no multicast, and is too slow for the few seconds that a sync gets as Luna closes.
_NOT_UNDER_QEMU = "not is_discovered and not on_leaving"
_ON_WINDOWS = [
    *_STORE_AND_SYNC,
    *(f"tests/engine/{each}" for each in ("memory", "notes", "models", "tools", "language")),
    *(f"tests/app/test_{each}.py" for each in ("cli", "memory_commands", "device_commands", "plugins")),
    "tests/engine/inference/test_local.py",
    "tests/emulated/test_windows.py",
]

Run = tuple[Path, list[str], dict[str, str]]
"""A Python, the arguments for its pytest, and more variables."""


def android() -> list[Run]:
    return [(PYTHON, ["tests/e2e/test_phone.py", "-m", ""], {"LUNA_TEST_PHONE": str(phone.environment())})]


def arm() -> list[Run]:
    python = foreign.arm()
    return [
        (PYTHON, ["tests/emulated/test_arm.py"], {"LUNA_TEST_ARM": str(python)}),
        (python, [*_ON_ARM, "--without-starter", "-k", _NOT_UNDER_QEMU], {"QEMU_CPU": "cortex-a76"}),
    ]


def windows() -> list[Run]:
    return [(foreign.windows(), _ON_WINDOWS, {})]


def gpu() -> list[Run]:
    return [(PYTHON, ["tests/emulated/test_gpu.py"], foreign.gpu())]


SYSTEMS = {each.__name__: each for each in (android, arm, windows, gpu)}


def through_pipes(command: list[str], variables: dict[str, str]) -> int:
    """Its exit code. Wine's Python cannot start with a file, or nothing, as a standard stream."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as shown:
        return subprocess.run(
            command, cwd=ROOT, env=variables, input=b"", stdout=shown.stdin, stderr=subprocess.STDOUT
        ).returncode


def main(arguments: list[str]) -> int:
    cut = arguments.index("--") if "--" in arguments else len(arguments)
    names, more = arguments[:cut] or list(SYSTEMS), arguments[cut + 1 :]
    if not set(names) <= set(SYSTEMS):
        print(__doc__, file=sys.stderr)
        return 0 if names[0] in ("-h", "--help") else 2
    usual, failed = dev.test_variables(), []
    for name in names:
        for python, tests, variables in SYSTEMS[name]():
            say(f"Testing on {name}")
            command = [str(python), "-m", "pytest", "-m", "not thorough", *tests, *more]
            if through_pipes(command, usual | variables):
                failed.append(name)
    if failed:
        say(f"Failed: {', '.join(dict.fromkeys(failed))}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(dev.plainly(lambda: main(sys.argv[1:])))
