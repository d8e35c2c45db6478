"""The store's daily chores: the backup, and dropping old token traces."""

import logging
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from engine.behaviour import Behaviour
from engine.clock import Clock, microseconds
from engine.errors import StoreError
from engine.store.backup import Backup
from engine.store.store import Store
from engine.store.thinning import drop_traces

log = logging.getLogger(__name__)
_THINNED = "thinned_for"


class Upkeep:
    def __init__(self, store: Store, backup: Backup, behaviour: Behaviour, clock: Clock) -> None:
        self._store = store
        self._backup = backup
        self._behaviour = behaviour
        self._clock = clock

    def when_due(self, carry_on: Callable[[], bool] = lambda: True) -> None:
        """Whatever is left off is taken up the next time. `carry_on` may wait, and is asked with no lock."""
        try:
            self._thin(carry_on)
            if not self._behaviour.on("backup"):
                self._backup.delete()
            elif self._backup.due:
                self._backup.update(carry_on)
        except StoreError as error:
            if self._backup.problem != (problem := f"The daily backup was not made. {error}"):
                log.warning("%s", problem)
            self._backup.problem = problem
        else:
            self._backup.problem = None

    def _thin(self, carry_on: Callable[[], bool]) -> None:
        now, days = self._clock(), self._behaviour.get("traces")
        if not days.isdecimal() or self._store.local(_THINNED) == (mark := f"{now.date()} {days}"):
            return
        before = microseconds(now - timedelta(int(days)))
        for change in (lambda how: how(self._store), self._backup.change):
            start: int | None = -1
            while start is not None:
                if not carry_on():
                    return
                start = change(partial(drop_traces, before=before, start=start))
        self._store.set_local(_THINNED, mark)
