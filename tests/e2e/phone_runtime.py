"""Starts a staged app as Android's runtime would, and notes what it does that a phone would not allow.

It uses the standard library alone. The argument is a folder with `setup.json` and `answers.json`.
"""

import json
import os
import runpy
import sys
import types
from pathlib import Path

FOLDER = Path(sys.argv[1])
SETUP = json.loads((FOLDER / "setup.json").read_text())
PROCESSES = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork", "os.spawn"}
ZONES = ("/usr/share/zoneinfo", "/etc/localtime", "/etc/timezone")
JAVA = {"String": str, "boolean": bool}


def note(name, *values):
    with (FOLDER / name).open("a") as out:
        out.write(json.dumps(values) + "\n")


def audit(event, arguments):
    if event in PROCESSES or (event == "open" and str(arguments[0]).startswith(ZONES)):
        note("refused", event, str(arguments[:2]))
        raise PermissionError(event)


class OnlyTheApk:
    """For a run on the desktop's packages, which hides those that the APK lacks."""

    @staticmethod
    def find_spec(name, path=None, target=None):
        if name in SETUP["hidden"]:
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
            note("calls", method, *arguments)
            return json.loads((FOLDER / "answers.json").read_text()).get(method)

        return call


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
sys.addaudithook(audit)
runpy.run_module("main", run_name="__main__")
