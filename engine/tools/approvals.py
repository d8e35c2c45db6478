"""Asking the user before a step that writes a file, leaves the device or runs a plugin."""

import threading
import time
from dataclasses import dataclass, field
from typing import Literal

from engine.errors import InputError

Choice = Literal["once", "always", "no"]
PATIENCE = 120.0
"""Seconds, after which no answer means no."""


@dataclass(eq=False)
class Approval:
    """An event that waits for an answer. Only the program that shows it can give one: no text can."""

    title: str
    detail: str
    """Exactly what would be sent or changed."""
    always: str
    """What answering "always" would allow from now on."""
    choice: Choice | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock, repr=False)
    _answered: threading.Event = field(default_factory=threading.Event, repr=False)

    def answer(self, choice: Choice) -> None:
        """The first answer stands."""
        if choice not in ("once", "always", "no"):
            raise InputError(f"Answer once, always or no, not {choice!r}.")
        with self._lock:
            self.choice = self.choice or choice
        self._answered.set()

    def _wait(self, stop: threading.Event) -> Choice:
        deadline = time.monotonic() + PATIENCE
        while not self._answered.wait(0.1):
            if stop.is_set() or time.monotonic() > deadline:
                self.answer("no")
        return "no" if stop.is_set() else self.choice or "no"
