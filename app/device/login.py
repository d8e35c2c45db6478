"""Starting at login, with no window, so that she serves, syncs and rings while the app is closed."""

import hashlib
import os
import plistlib
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from engine.files import disk_errors, replacing
from engine.paths import Paths

HIDDEN = "FLET_HIDE_WINDOW_ON_START"
_RUN = r"Software\Microsoft\Windows\CurrentVersion\Run"


def command(paths: Paths) -> list[str]:
    """A packaged app takes no arguments, so it starts as itself, hidden."""
    if os.environ.get("FLET_PLATFORM"):
        if sys.platform == "win32":
            return ["cmd", "/c", "set", f"{HIDDEN}=true&&", "start", "", sys.executable]
        return ["/usr/bin/env", f"{HIDDEN}=true", sys.executable]
    quiet = Path(sys.executable).with_name("pythonw.exe")
    python = str(quiet) if sys.platform == "win32" and quiet.exists() else sys.executable
    return [python, "-P", "-m", "app", "background", "--home", str(paths.home), "--models", str(paths.models)]


def desktop_entry(words: list[str]) -> bytes:
    """Exec is unescaped twice: as a string, and then as a command line."""
    quoted = ('"' + re.sub(r'["`$\\]', r"\\\g<0>", word) + '"' for word in words)
    line = " ".join(quoted).replace("\\", "\\\\").replace("\n", "\\n").replace("%", "%%")
    return os.fsencode(f"[Desktop Entry]\nType=Application\nName=Luna\nExec={line}\nTerminal=false\n")


class Login:
    """Each data folder has an entry of its own."""

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._name = f"app.luna.{hashlib.sha256(os.fsencode(paths.home)).hexdigest()[:8]}"

    @property
    def on(self) -> bool:
        if sys.platform != "win32":
            return self._file().exists()
        import winreg

        with suppress(OSError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, _RUN) as key:
            return bool(winreg.QueryValueEx(key, self._name))
        return False

    def turn(self, on: bool) -> None:
        words = command(self._paths)
        with disk_errors("change what starts at login"):
            if sys.platform == "win32":
                import winreg

                with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _RUN) as key, suppress(FileNotFoundError):
                    if on:
                        winreg.SetValueEx(key, self._name, 0, winreg.REG_SZ, subprocess.list2cmdline(words))
                    else:
                        winreg.DeleteValue(key, self._name)
            elif on:
                agent = {"Label": self._name, "ProgramArguments": words, "RunAtLoad": True}
                with replacing(self._file()) as scratch:
                    scratch.write_bytes(
                        plistlib.dumps(agent) if sys.platform == "darwin" else desktop_entry(words)
                    )
            else:
                self._file().unlink(missing_ok=True)

    def _file(self) -> Path:
        if sys.platform == "darwin":
            return Path.home() / "Library" / "LaunchAgents" / f"{self._name}.plist"
        return (
            Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
            / "autostart"
            / f"{self._name}.desktop"
        )
