"""Windows, macOS, Linux and Termux, through the programs that each comes with. Text never reaches a shell."""

import ctypes
import logging
import os
import re
import shutil
import subprocess
import sys
import threading
import warnings
from contextlib import suppress
from typing import Any

import psutil

from app.device.system import Battery, System

log = logging.getLogger(__name__)
_WINDOWS_VOICE = (
    "[Console]::InputEncoding = [Text.Encoding]::UTF8; Add-Type -AssemblyName System.Speech; "
    "(New-Object System.Speech.Synthesis.SpeechSynthesizer).Speak([Console]::In.ReadToEnd())"
)
_VOICES = {
    "win32": [["powershell", "-NoProfile", "-NonInteractive", "-Command", _WINDOWS_VOICE]],
    "darwin": [["say"]],
}
_OTHER_VOICES = [
    ["termux-tts-speak"],
    ["spd-say", "--wait", "--pipe-mode"],
    ["espeak-ng", "--stdin"],
    ["espeak", "--stdin"],
]
_MAC_NOTICE = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def voice() -> list[str] | None:
    """A command that speaks its standard input."""
    return next((each for each in _VOICES.get(sys.platform, _OTHER_VOICES) if shutil.which(each[0])), None)


def _output(*command: str) -> str:
    try:
        return subprocess.run(
            command,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=3,
            stdin=subprocess.DEVNULL,
        ).stdout
    except (OSError, ValueError, subprocess.SubprocessError):
        return ""


class Desktop(System):
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._voice: subprocess.Popen[bytes] | None = None

    def notify(self, title: str, text: str) -> None:
        # plyer passes these to notify-send as arguments, or to gdbus inside quotes, and a body can be markup.
        inert = str.maketrans({"'": "’", "\\": "∖", "<": "‹", ">": "›"})
        title, text = (each.translate(inert).lstrip("- ") or "Luna" for each in (title[:60], text[:250]))
        if sys.platform == "darwin":  # plyer needs pyobjus there
            _output("osascript", *(part for line in _MAC_NOTICE for part in ("-e", line)), title, text)
        elif shutil.which("termux-notification"):
            _output("termux-notification", "--title", title, "--content", text)
        else:
            try:
                with warnings.catch_warnings(action="ignore"):
                    from plyer import notification

                    notification.notify(title=title, message=text, app_name="Luna")
            except Exception as error:  # each platform's back end fails in its own way
                log.warning("No system notification could be shown (%s).", type(error).__name__)

    def speak(self, text: str) -> bool:
        with self._lock:
            command = voice()
            if self._voice and self._voice.poll() is None:
                self._voice.kill()
                if command and command[0] == "spd-say":  # its server would carry on
                    _output("spd-say", "--cancel")
            self._voice = None
            if not text or command is None:
                return command is not None
            try:
                self._voice = subprocess.Popen(
                    command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    creationflags=_NO_WINDOW,
                )
            except OSError:
                return False
            # To `say` and espeak, [[ opens a command. To spd-say, so does !-! at the start of a line.
            words = text.replace("[", " ").replace("!-!", " ") + "\n"
            threading.Thread(
                target=self._voice.communicate, args=(words.encode(errors="replace"),), daemon=True
            ).start()
            return True

    def speaking(self) -> bool:
        return (running := self._voice) is not None and running.poll() is None

    def battery(self) -> Battery | None:
        with suppress(OSError, AttributeError, ValueError, psutil.Error):
            if found := psutil.sensors_battery():
                return Battery(round(found.percent), found.power_plugged is not False)
        return None

    def playing(self) -> str | None:
        """Linux only."""
        if not shutil.which("playerctl"):
            return None
        about = _output("playerctl", "metadata", "--format", "{{status}} {{title}}, {{artist}}")
        status, _, track = about.partition(" ")
        return track.strip(", \n") or None if status == "Playing" else None

    def focused_window(self) -> str | None:
        """On macOS it is the app's name, since a title needs a permission. Wayland tells no one."""
        if sys.platform == "win32":
            user: Any = ctypes.windll.user32
            user.GetForegroundWindow.restype, title = ctypes.c_void_p, ctypes.create_unicode_buffer(256)
            user.GetWindowTextW(ctypes.c_void_p(user.GetForegroundWindow()), title, len(title))
            return title.value or None
        if sys.platform == "darwin":
            about = _output("lsappinfo", "info", "-only", "name", _output("lsappinfo", "front").strip())
            return found[1] if (found := re.search(r'="(.+)"', about)) else None
        active = (
            re.search(r"0x\w+", _output("xprop", "-root", "_NET_ACTIVE_WINDOW"))
            if os.environ.get("DISPLAY")
            else None
        )
        named = active and re.search(r'= "(.+)"', _output("xprop", "-id", active[0], "_NET_WM_NAME"))
        return re.sub(r'\\(["\\])', r"\1", named[1])[:255] if named else None
