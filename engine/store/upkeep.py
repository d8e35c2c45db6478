"""The store's daily chores: the backup, and dropping old token traces."""

from collections.abc import Callable
from datetime import timedelta

from engine.behaviour import Behaviour
from engine.clock import Clock, microseconds
from engine.store.backup import Backup
from engine.store.store import Store
from engine.store.thinning import drop_traces

_THINNED = "thinned_for"


class Upkeep:
    def __init__(self, store: Store, backup: Backup, behaviour: Behaviour, clock: Clock) -> None:
        self._store = store
        self._backup = backup
        self._behaviour = behaviour
        self._clock = clock

    def when_due(self, carry_on: Callable[[], bool] = lambda: True) -> None:
        """Whatever is left off is taken up the next time."""
        now, days = self._clock(), self._behaviour.get("traces")
        if days.isdecimal() and self._store.local(_THINNED) != (mark := f"{now.date()} {days}"):
            before = microseconds(now - timedelta(int(days)))
            drop_traces(self._store, before, carry_on)
            self._backup.change(lambda copy: drop_traces(copy, before, carry_on))
            if carry_on():
                self._store.set_local(_THINNED, mark)
        if not self._behaviour.on("backup"):
            self._backup.delete()
        elif self._backup.due:
            self._backup.update(carry_on)
