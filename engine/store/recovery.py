"""Setting a damaged thoughts.db aside, and bringing back what it and its backup still hold."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import apsw

from engine.clock import Clock
from engine.errors import DamagedError, InputError, StoreError
from engine.files import disk_errors
from engine.paths import Paths
from engine.store.backup import KEY, Backup, backups_in
from engine.store.change import Change
from engine.store.connection import ENDINGS, damage_marker, delete_database
from engine.store.replica import Replica
from engine.store.store import Store

_ANSWERED = "answered"
_AT_ONCE = 200


def set_aside_if_damaged(paths: Paths, clock: Clock, *, thorough: bool = False) -> Path | None:
    """Returns the folder that it went to. The whole file is read only if asked, or if damage has been met."""
    file = paths.database
    with suppress(DamagedError), closing(Store(file, clock)) as store:
        if not (thorough or damage_marker(file).exists()) or not store.check():
            damage_marker(file).unlink(missing_ok=True)
            return None
    _refuse_if_open(file)
    with disk_errors(f"set {file} aside"):
        folder = _new_folder(paths, clock)
        # The log goes first. Left behind by a crash, it would be played into the new file.
        for ending in ENDINGS:
            with suppress(FileNotFoundError):
                Path(f"{file}{ending}").rename(folder / f"{file.name}{ending}")
        damage_marker(file).unlink(missing_ok=True)
    return folder


def _refuse_if_open(file: Path) -> None:
    with suppress(apsw.Error), closing(apsw.Connection(str(file))) as connection:
        try:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK").fetchall()
        except apsw.BusyError:
            raise StoreError(
                f"{file} is damaged, and another Luna has it open. Close that one first."
            ) from None


def _new_folder(paths: Paths, clock: Clock) -> Path:
    folders = (paths.set_aside / f"{clock():%Y-%m-%d}-{number}" for number in count(1))
    folder = next(each for each in folders if not each.exists())
    folder.mkdir(parents=True, mode=0o700)
    return folder


@dataclass(frozen=True)
class Offer:
    damaged: tuple[Path, ...]
    """Files that were set aside. There is none if thoughts.db was deleted or emptied."""
    backups: tuple[Path, ...]
    time: datetime | None
    """Of the latest of those backups that can be read."""


class Recovery:
    def __init__(self, replica: Replica, backup: Backup, paths: Paths, clock: Clock) -> None:
        self._replica = replica
        self._backup = backup
        self._paths = paths
        self._clock = clock

    def kept(self) -> list[Path]:
        """Every file that is set aside. An erasure does not reach these."""
        return sorted(self._paths.set_aside.glob("*/*.db"))

    def offer(self) -> Offer | None:
        """What waits for the user's answer."""
        name = self._paths.database.name
        damaged = [
            each for each in self.kept() if each.name == name and not each.with_name(_ANSWERED).exists()
        ]
        backups = [each for each in backups_in(self._paths.backups) if each != self._backup.path]
        times = [state["time"] for each in backups if "time" in (state := self._state(each))]
        time = max(map(datetime.fromisoformat, times), default=None)
        return Offer(tuple(damaged), tuple(backups), time) if damaged or backups else None

    def restore(self, on_progress: Callable[[int], None] = lambda _: None) -> int:
        """Merge the backup, and what the damaged file holds that is newer. Returns how many changes were new.

        It can be run again after a crash.
        """
        offer, added, place, whole = self._waiting(), 0, 0, []
        for file in offer.backups:
            with suppress(DamagedError):
                for batch in self._batches(file, 0):
                    on_progress(added := added + self._replica.take(each.body for each in batch))
                whole.append(file)
                place = self._state(file).get("seq", 0) if len(offer.backups) == 1 else 0
        for file in offer.damaged:
            # SQLite writes to a file that it opens, so it gets a copy.
            with disk_errors(f"read {file}"), tempfile.TemporaryDirectory(dir=file.parent) as scratch:
                for each in file.parent.glob(f"{file.name}*"):
                    shutil.copy(each, scratch)
                with suppress(DamagedError):
                    for batch in self._batches(Path(scratch, file.name), place):
                        on_progress(added := added + self._replica.take(each.body for each in batch))
        self._replica.finish()
        for file in whole:
            delete_database(file)
        self._close(offer)
        return added

    def decline(self) -> None:
        """Nothing is deleted: the backup is set aside too."""
        self._close(self._waiting())

    def erase(self) -> None:
        """Delete all that is set aside or on offer."""
        for file in backups_in(self._paths.backups):
            if file != self._backup.path:
                delete_database(file)
        with disk_errors("erase what was set aside"), suppress(FileNotFoundError):
            shutil.rmtree(self._paths.set_aside)

    def _waiting(self) -> Offer:
        if not (offer := self.offer()):
            raise InputError("There is nothing to recover.")
        return offer

    def _close(self, offer: Offer) -> None:
        with disk_errors("set the backup aside"):
            if left := [each for file in offer.backups for each in file.parent.glob(f"{file.name}*")]:
                folder = _new_folder(self._paths, self._clock)
                for file in left:
                    file.rename(folder / file.name)
            for file in offer.damaged:
                file.with_name(_ANSWERED).touch()

    def _state(self, backup: Path) -> dict[str, Any]:
        with suppress(StoreError), closing(Store(backup, self._clock)) as copy:
            return dict(copy.local(KEY) or {})
        return {}

    def _batches(self, file: Path, after: int) -> Iterator[list[Change]]:
        """Up to the first that cannot be read. Any later one might rest on that."""
        with closing(Store(file, self._clock)) as source:
            for size in (_AT_ONCE, 1):
                try:
                    while rows := source.checked(after, size):
                        yield [change for _, change in rows]
                        after = rows[-1][0]
                    return
                except DamagedError:
                    if size == 1:
                        raise
