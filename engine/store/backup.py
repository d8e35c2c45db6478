"""The daily backup: a second store beside the first, which takes its new changes once a day.

It takes tombstones at once, so it never holds what has been erased.
"""

import logging
import secrets
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from engine.clock import Clock, iso
from engine.errors import DamagedError, StoreError
from engine.files import disk_errors
from engine.store.change import Change
from engine.store.connection import delete_database
from engine.store.store import Store

log = logging.getLogger(__name__)
T = TypeVar("T")
KEY = "backup"
"""In the store's `local` table, the backup's name. In the backup's own, how far it has got."""
_SPARE = 200_000_000  # bytes of the disk that it never takes
_AT_ONCE = 200
_READ_BACK = 50_000  # changes a day
_VERIFIED = "verified"


def backups_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("thoughts-*.db"))


class Backup:
    """Its name is kept in the store, so a store that starts afresh leaves an earlier one's backup alone."""

    def __init__(self, store: Store, folder: Path, clock: Clock) -> None:
        self.problem: str | None = None
        """Why it could not be made, the last time that this process tried."""
        self._store = store
        self._folder = folder
        self._clock = clock
        self._lock = threading.RLock()

    @property
    def path(self) -> Path | None:
        """If it is there."""
        name = (self._store.local(KEY) or {}).get("name")
        return path if name and (path := self._folder / f"thoughts-{name}.db").exists() else None

    @property
    def time(self) -> datetime | None:
        """When it last held everything."""
        time = (self._store.local(KEY) or {}).get("time")
        return datetime.fromisoformat(time) if time and self.path else None

    @property
    def due(self) -> bool:
        return bool(self._store.head) and not ((last := self.time) and last.date() == self._clock().date())

    def update(self, carry_on: Callable[[], bool] = lambda: True) -> None:
        """It can be left off between any two batches."""
        store = self._store
        with store.transaction():
            if not (state := store.local(KEY)):
                store.set_local(KEY, state := {"name": secrets.token_hex(4)})
        path = self._folder / f"thoughts-{state['name']}.db"
        while carry_on():
            with self._opened(path) as copy:
                done = self._copy_into(copy)
            if done:
                store.set_local(KEY, state | {"time": iso(self._clock())})
                return self._read_back(path, carry_on)

    def verify(self) -> None:
        """Read all of it. If it is damaged, it is deleted, and that raises a StoreError."""
        if path := self.path:
            with self._opened(path) as copy:
                if copy.check():
                    raise DamagedError(path)

    def adopt(self, path: Path) -> None:
        """Carry on from an earlier store's backup, all of which this store now holds."""
        with self._lock:
            own = self.path
            with self._opened(path) as copy:
                copy.set_local(KEY, {"time": iso(self._clock())})
            self._store.set_local(KEY, {"name": path.stem.removeprefix("thoughts-")})
            if own:
                delete_database(own)
            self.scrub()

    def scrub(self) -> None:
        if not (path := self.path):
            return
        try:
            with self._opened(path) as copy:
                erased = "SELECT body FROM change WHERE row IN (SELECT row FROM erased) AND +seq > ?"
                copy.merge(Change.parse(body) for (body,) in self._store.sql(erased, self._place(copy)))
                if copy.scrub():
                    return
        except StoreError as error:
            log.warning("The backup could not take an erasure, so it will be made again: %s", error)
        self.delete()

    def change(self, how: Callable[[Store], T]) -> T | None:
        """None if there is no backup. An erasure waits for `how`, so it must be brief."""
        if path := self.path:
            with self._opened(path) as copy:
                return how(copy)
        return None

    def delete(self) -> None:
        with self._lock:
            if path := self.path:
                delete_database(path)

    @contextmanager
    def _opened(self, path: Path) -> Iterator[Store]:
        """Briefly, so that an erasure never waits long."""
        with self._lock:
            try:
                with closing(Store(path, self._clock)) as copy:
                    yield copy
            except DamagedError as error:
                if error.path != path:
                    raise
                delete_database(path)
                raise StoreError("The daily backup was damaged, and will be made again.") from error

    def _read_back(self, path: Path, carry_on: Callable[[], bool]) -> None:
        """A part each day, in turn, so that damage is found before the backup is needed."""
        for _ in range(_READ_BACK // _AT_ONCE):
            if not carry_on():  # which may wait for a turn, and so is asked with no lock held
                return
            with self._lock:
                if not path.exists():
                    return
                with self._opened(path) as copy:
                    rows = copy.checked(copy.local(_VERIFIED) or 0, _AT_ONCE)
                    copy.set_local(_VERIFIED, rows[-1][0] if len(rows) == _AT_ONCE else None)
            if len(rows) < _AT_ONCE:
                return

    def _place(self, copy: Store) -> int:
        """Up to where in the store's log the copy is complete."""
        state, store = copy.local(KEY) or {}, self._store
        seq, there = state.get("seq", 0), store.change_at(state.get("seq", 0))
        # An older file may have been put in the store's place. A change that is missing has been erased.
        return int(seq) if (there.hex() == state["change"] if there else seq < store.head) else 0

    def _copy_into(self, copy: Store) -> bool:
        """One batch. True if that was the last."""
        with disk_errors("make the daily backup"):
            if shutil.disk_usage(self._folder).free < _SPARE:
                raise StoreError("The disk is nearly full, so it waits for more room.")
        rows = self._store.checked(self._place(copy), _AT_ONCE)
        with copy.transaction():
            copy.merge(change for _, change in rows)
            if rows:
                seq, last = rows[-1]
                copy.set_local(KEY, {"seq": seq, "change": last.id.hex(), "time": iso(self._clock())})
        copy.scrub()
        return len(rows) < _AT_ONCE
