"""What Luna asks of the operating system. Where a system cannot do a thing, it is left undone, quietly."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

_LOW = 20


@dataclass(frozen=True)
class Battery:
    percent: int
    charging: bool
    saving: bool = False

    @property
    def low(self) -> bool:
        return not self.charging and (self.saving or self.percent <= _LOW)


@dataclass(frozen=True)
class Ring:
    id: str
    at: int
    """Milliseconds since 1970."""
    title: str
    text: str
    loud: bool


@dataclass(frozen=True)
class Shared:
    text: str
    files: Sequence[str]
    """Copies, in the app's cache."""
    unread: Sequence[str]
    """The names of files that could not be copied."""


class System:
    phone = False
    """A phone's app has no server, no plugins, and no folder but its own."""

    def notify(self, title: str, text: str) -> None:
        """Now. A system that is given a `schedule` rings by itself instead."""

    def announce(self, text: str) -> None:
        """A message of hers."""
        self.notify("Luna", text)

    def schedule(self, rings: Sequence[Ring], waiting: Sequence[str]) -> None:
        """What to ring even if Luna is closed, soonest first, and the ids of those that still wait for the
        user.
        """

    def may_notify(self) -> bool:
        return True

    def ask_to_notify(self, *, insist: bool) -> None:
        """The system asks once. With `insist`, its settings open after that."""

    def working(self, doing: str) -> bool:
        """Keep the app alive in the background, until `doing` is empty. False if that was refused."""
        return True

    def speak(self, text: str, language: str = "") -> bool:
        """In place of whatever it was saying. Empty text is silence. False if it has no voice."""
        return False

    def play(self, wav: bytes) -> bool:
        """As `speak`, for the command line. The app plays sound by itself."""
        return False

    def spoken_wav(self, text: str, language: str) -> bytes:
        """Empty if this system's voice cannot be written to a file."""
        return b""

    def speaking(self) -> bool:
        return False

    def battery(self) -> Battery | None:
        return None

    def metered(self) -> bool:
        return False

    def focused_window(self) -> str | None:
        return None

    def playing(self) -> str | None:
        return None

    def name(self) -> str | None:
        """For a device whose host name says nothing."""
        return None

    def hearing_mdns(self) -> AbstractContextManager[None]:
        return nullcontext()

    def scan(self) -> None:
        """Open a scanner for a QR code."""

    def scanned(self) -> str | None:
        """None while the scanner is open, and empty if it read nothing."""
        return ""

    def leave(self) -> None:
        """Put the app in the background."""

    def shared(self) -> list[Shared]:
        """What other apps have handed to Luna since this was last asked."""
        return []

    def short_of_memory(self) -> bool:
        return False

    def self_test_wanted(self) -> bool:
        return False

    def report(self, text: str) -> None:
        """To the system's log, for whoever started a self-test."""
