"""Ringing reminders while Luna is open."""

import logging
import threading
from collections.abc import Callable

from app.device.current import this_system
from engine import Companion, LunaError, Reminder
from engine.language.calendar import moment_words

log = logging.getLogger(__name__)
# The wall clock is read each time, so a change of zone or a sleep of the device cannot make it late.
_TICK = 1.0
_LOOK_AGAIN = 60


def shown_text(luna: Companion, reminder: Reminder) -> str:
    return "Leave guest mode to see it." if luna.guest_mode.on else reminder.text


class Bell:
    def __init__(self, luna: Companion, on_ring: Callable[[str, str], None] = lambda *_: None) -> None:
        self._luna = luna
        self._on_ring = on_ring
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="luna-bell", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._thread.join()

    def _watch(self) -> None:
        luna, revision, soonest, now = self._luna, None, 0.0, 0.0
        while True:
            try:
                now = luna.clock().timestamp()
                if now >= soonest or revision != luna.conversations.revision:
                    revision, soonest = luna.conversations.revision, now + _LOOK_AGAIN
                    coming = [each.at.timestamp() for each in luna.reminders.open() if not each.waiting]
                    soonest = min([soonest, *coming])
                    for reminder in luna.reminders.ring():
                        self._ring(reminder)
            except LunaError as error:
                log.warning("Reminders could not be checked: %s", error)
                soonest = now + _TICK
            if self._stop.wait(min(max(soonest - now, 0.1), _TICK)):
                return

    def _ring(self, reminder: Reminder) -> None:
        title = reminder.sort.capitalize()
        if reminder.status == "missed":
            title = f"Missed {reminder.sort}, due {moment_words(reminder.at, self._luna.clock())}"
        text = shown_text(self._luna, reminder)
        self._on_ring(title, text)
        threading.Thread(target=this_system().notify, args=(title, text), daemon=True).start()  # it can block
