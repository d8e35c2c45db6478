"""Telling a phone's system what Luna is doing, and what it must ring for her once she is closed."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from app.device.bell import shown_text
from app.device.system import Ring, System
from engine import Companion, LunaError

log = logging.getLogger(__name__)
MOST_RINGS, MOST_OF_ONE = 500, 100
_TICK, _RENEW = 0.5, 3600
_UNLOADS_EVERY = 60  # seconds at most, or a phone that is always short would load the model at each word


class Attendant:
    def __init__(
        self,
        luna: Companion,
        system: System,
        downloading: Callable[[], bool],
        calibrating: Callable[[], bool] = bool,
    ) -> None:
        self._luna = luna
        self._system = system
        self._downloading, self._calibrating = downloading, calibrating
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._doing, self._may_unload = "", 0.0
        self._seen: object = None
        self._told: object = None
        self._thread = threading.Thread(target=self._watch, name="luna-attendant", daemon=True)
        self._thread.start()

    def attend(self) -> None:
        """Also called as the app is left, which is the last moment at which Android lets it stay alive."""
        with self._lock:
            try:
                self._stay_alive()
                self._hand_over_rings()
            except LunaError as error:
                log.warning("The system could not be told of reminders: %s", error)

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._system.working("")

    def _watch(self) -> None:
        self.attend()
        while not self._closing.wait(_TICK):
            self.attend()
            self._make_room()

    def _make_room(self) -> None:
        """A reply is finished first. The prompt cache is saved, so the chat need not be read again."""
        if time.monotonic() >= self._may_unload and not self._luna.writing and self._system.short_of_memory():
            self._may_unload = time.monotonic() + _UNLOADS_EVERY
            with suppress(LunaError):
                self._luna.unload()

    def _stay_alive(self) -> None:
        luna = self._luna
        work = {
            "Getting a model": self._downloading(),
            "Writing a reply": luna.writing,
            "Syncing": luna.links.sync.progress,
            "Calibrating a model": self._calibrating(),
        }
        doing = next((words for words, going in work.items() if going), "")
        if doing != self._doing and self._system.working(doing):
            self._doing = doing

    def _hand_over_rings(self) -> None:
        luna = self._luna
        now = (
            luna.conversations.revision,
            luna.guest_mode.on,
            luna.clock().utcoffset(),
            time.time() // _RENEW,
        )
        if now == self._seen:
            return
        rings = [
            Ring(
                each.id,
                round(at.timestamp() * 1000),
                each.sort.capitalize(),
                shown_text(luna, each),
                each.sort != "reminder",
            )
            for at, each in luna.reminders.timetable(MOST_OF_ONE)[:MOST_RINGS]
        ]
        waiting = [each.id for each in luna.reminders.open() if each.waiting]
        if (rings, waiting) != self._told:
            self._system.schedule(rings, waiting)
            if rings and not self._system.may_notify():  # not at the first start, when it would mean nothing
                self._system.ask_to_notify(insist=False)
        self._seen, self._told = now, (rings, waiting)
