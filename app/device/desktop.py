"""Windows, macOS, Linux and Termux, through the programs that each comes with. Text never reaches a shell."""

import ctypes
import io
import logging
import os
import re
import shutil
import subprocess
import sys
import threading
import warnings
import wave
from contextlib import suppress
from typing import Any

import psutil

from app.device.system import Battery, System
from engine.voice.sound import as_wav, from_pcm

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
_LANGUAGE_FLAGS = {"termux-tts-speak": "-l", "spd-say": "-l", "espeak-ng": "-v", "espeak": "-v"}
_WINSOUND = "import sys, winsound; winsound.PlaySound(sys.stdin.buffer.read(), winsound.SND_MEMORY)"
_AFPLAY = (
    'f=$(mktemp) && cat > "$f" && exec 3< "$f" && rm "$f" && exec afplay /dev/fd/3'  # it cannot read a pipe
)
_PLAYERS = {"win32": [[sys.executable, "-c", _WINSOUND]], "darwin": [["sh", "-c", _AFPLAY]]}
_OTHER_PLAYERS = [["paplay"], ["pw-play", "-"], ["aplay", "-q"]]
_MAC_NOTICE = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def voice() -> list[str] | None:
    """A command that speaks its standard input."""
    return _first(_VOICES.get(sys.platform, _OTHER_VOICES))


def _first(commands: list[list[str]]) -> list[str] | None:
    return next((each for each in commands if shutil.which(each[0])), None)


def _inert(text: str) -> bytes:
    """To `say` and espeak, [[ opens a command. To spd-say, so does !-! at the start of a line."""
    return (text.replace("[", " ").replace("!-!", " ") + "\n" * bool(text)).encode(errors="replace")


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

    def speak(self, text: str, language: str = "") -> bool:
        if (command := voice()) and (flag := _LANGUAGE_FLAGS.get(command[0])) and language.isalpha():
            command = [*command, flag, language]
        return self._sound(command, _inert(text))

    def play(self, wav: bytes) -> bool:
        return self._sound(_first(_PLAYERS.get(sys.platform, _OTHER_PLAYERS)), wav)

    def spoken_wav(self, text: str, language: str) -> bytes:
        with suppress(OSError, subprocess.SubprocessError, wave.Error, EOFError):
            command = ["espeak-ng", "--stdin", "--stdout", "-v", language]
            made = subprocess.run(command, input=_inert(text), capture_output=True, timeout=120, check=True)
            with wave.open(io.BytesIO(made.stdout)) as streamed:  # whose header gives no true length
                return as_wav(from_pcm(streamed.readframes(len(made.stdout))), streamed.getframerate())
        return b""

    def _sound(self, command: list[str] | None, given: bytes) -> bool:
        with self._lock:
            if self._voice and self._voice.poll() is None:
                self._voice.kill()
                if "spd-say" in str(self._voice.args):  # its server would carry on
                    _output("spd-say", "--cancel")
            self._voice = None
            if not given or command is None:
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
            threading.Thread(target=self._voice.communicate, args=(given,), daemon=True).start()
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
