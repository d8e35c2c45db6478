#!/usr/bin/env python3
"""Run the self-test of a package in dist/. The exit code is 0 if it passed.

    python3 build/try_package.py apk|windows|macos|linux

An APK is installed on the phone or emulator that adb sees. The test leaves the user's own data alone.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from dev import ROOT, SetupError, output_of, plainly, step
from package import TARGETS, settings

_PROGRAMS = {"windows": "Luna.exe", "macos": "Luna.app/Contents/MacOS/Luna", "linux": "Luna"}
_SECONDS = 600


def on_a_desktop(target: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "result.json")
        env = {**os.environ, "LUNA_SELF_TEST": str(result)}
        try:
            subprocess.run([ROOT / "dist" / target / _PROGRAMS[target]], env=env, timeout=_SECONDS)
        except subprocess.TimeoutExpired:
            return ""
        return result.read_text(encoding="utf-8") if result.exists() else ""


def on_android() -> str:
    name = settings()["bundle_id"]
    if not (apk := next((ROOT / "dist" / "apk").glob("*.apk"), None)):
        raise SetupError("There is no APK in dist/apk.")
    step("adb could not install it.", "adb", "install", "-r", apk)
    activity = output_of("adb", "shell", "cmd", "package", "resolve-activity", "--brief", name).split()[-1]
    step("adb could not clear the log.", "adb", "logcat", "-c")
    start = ("am", "start", "-S", "-n", activity, "--ez", "self-test", "true")
    step("It did not start.", "adb", "shell", *start)
    for _ in range(_SECONDS // 2):
        time.sleep(2)
        logged = output_of("adb", "logcat", "-d", "-v", "raw", "-s", "LunaSelfTest")
        if results := [line for line in logged.splitlines() if line.startswith("{")]:
            return results[-1]
    print(output_of("adb", "logcat", "-d", "-b", "crash"), file=sys.stderr)
    return ""


def main(arguments: list[str]) -> int:
    if len(arguments) != 1 or arguments[0] not in TARGETS:
        print(__doc__, file=sys.stderr)
        return 2
    if not (result := on_android() if arguments == ["apk"] else on_a_desktop(arguments[0])):
        raise SetupError(f"The package crashed, or gave no result in {_SECONDS // 60} minutes.")
    print(result)
    return 0 if json.loads(result)["ok"] else 1


if __name__ == "__main__":
    sys.exit(plainly(lambda: main(sys.argv[1:])))
