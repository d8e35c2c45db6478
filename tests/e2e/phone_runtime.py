"""Starts a staged app as Android's runtime would, and notes what it does that a phone would not allow.

It uses the standard library alone. The argument is a folder with `setup.json` and `answers.json`.
"""

import ctypes.util
import importlib
import json
import os
import pkgutil
import platform
import runpy
import sys
import types
from pathlib import Path

FOLDER = Path(sys.argv[1])
SETUP = json.loads((FOLDER / "setup.json").read_text())
PROCESSES = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork", "os.spawn"}
ZONES = ("/usr/share/zoneinfo", "/etc/localtime", "/etc/timezone")
# Android keeps these from an app. A library may ask, and must cope.
PRIVATE = ("/proc/stat", "/proc/net", "/proc/loadavg", "/proc/uptime", "/proc/vmstat", "/sys/class")
WRITABLE = tuple(str(FOLDER / each) for each in ("data", "cache", "calls", "refused", "answers"))
CHANGES = {"os.mkdir", "os.rename", "os.remove", "os.symlink"}
NOT_IN_ITS_PYTHON = ("grp", "_multiprocessing", "_posixshmem", "_tkinter", "_curses", "readline", "_uuid")
JAVA = {"String": str, "boolean": bool}


def note(name, *values):
    with (FOLDER / name).open("a") as out:
        out.write(json.dumps(values) + "\n")


def audit(event, arguments):
    if event in PROCESSES or (event == "open" and str(arguments[0]).startswith(ZONES)):
        note("refused", event, str(arguments[:2]))
        raise PermissionError(event)
    path = str(arguments[0]) if arguments and event in ("open", "os.listdir", "os.scandir", *CHANGES) else ""
    if path.startswith(PRIVATE) or event == "os.link":
        raise PermissionError(13, "Permission denied", path)
    writes = event in CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
    if writes and path.startswith("/") and not path.startswith((*WRITABLE, os.devnull)):
        note("refused", event, path)
        raise OSError(30, "Read-only file system", path)


class OnlyTheApk:
    """For a run on the desktop's packages, which hides those that the APK lacks."""

    @staticmethod
    def find_spec(name, path=None, target=None):
        if name in SETUP["hidden"] or name in NOT_IN_ITS_PYTHON:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


class Bridge:
    """Takes what Bridge.java takes, and answers what the test has said."""

    def __getattr__(self, method):
        def call(activity, *arguments):
            wanted = SETUP["bridge"].get(method)
            if (
                activity != "activity"
                or wanted is None
                or [JAVA[each] for each in wanted] != list(map(type, arguments))
            ):
                note("refused", "Java", method)
            answer = json.loads((FOLDER / "answers.json").read_text()).get(method)
            if method == "shared":  # each is handed over once
                answer, _ = (None if answer in handed else answer), handed.append(answer)
            if method != "shortOfMemory" or answer:
                note("calls", method, *arguments)
            return answer

        return call


handed = []
classes = {"app.luna.bridge.Bridge": Bridge(), "Host": types.SimpleNamespace(mActivity="activity")}


def autoclass(name):
    """No `except` can catch a missing class: JNI ends the process."""
    if name not in classes:
        note("refused", "Java", name)
        os.abort()
    return classes[name]


sys.modules["jnius"] = types.SimpleNamespace(autoclass=autoclass)
sys.path[:] = [SETUP["app"], *sys.path, *SETUP["packages"]]
sys.meta_path.insert(0, OnlyTheApk)
sys.getandroidapilevel, platform.system = lambda: 24, lambda: "Android"
sys.executable, sys.dont_write_bytecode = "", True
del os.link
ctypes.util.find_library = {"c": ctypes.util.find_library("c")}.get  # Android's looks only in /system
sys.addaudithook(audit)
if sys.argv[2:] == ["import"]:
    for package in map(importlib.import_module, ("app", "engine")):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    sys.modules["engine.inference.onnx_runtime"].onnxruntime()  # the only way that Luna imports it
    for name in SETUP["shipped"]:
        importlib.import_module(name)
else:
    runpy.run_module("main", run_name="__main__")
