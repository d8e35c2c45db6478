"""Setting a damaged thoughts.db aside, and bringing back what it and its backup still hold."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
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
from engine.store.connection import ENDINGS, damage_marker, delete_database
from engine.store.replica import Replica
from engine.store.salvage import Salvage
from engine.store.store import Store

_ANSWERED = "answered"


def set_aside_if_damaged(paths: Paths, clock: Clock, *, thorough: bool = False) -> Path | None:
    """Returns the folder that it went to. The whole file is read only if asked, or if damage has been met."""
    file = paths.database
    with suppress(DamagedError), closing(Store(file, clock)) as store:
        met = damage_marker(file).exists()
        if not (thorough or met) or not store.check():
            if met:  # the changes are sound, so it was in the tables that are made from them
                store.rebuild()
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


@dataclass
class Restored:
    changes: int = 0
    """That were new."""
    whole: bool = True
    """Whether every file could be read to its end."""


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

    def restore(self, on_progress: Callable[[int], None] = lambda _: None) -> Restored:
        """Merge the backup, and what the damaged file holds that is newer.

        With nothing on offer, it takes the files that are set aside. It can be run again after a crash.
        """
        offer, restored = self.offer() or Offer(tuple(self.kept()), (), None), Restored()
        if not (offer.damaged or offer.backups):
            raise InputError("There is nothing to recover.")

        def take(file: Path, backed_up: dict[str, Any]) -> bool:
            whole = False
            with suppress(DamagedError), closing(Store(file, self._clock)) as source:
                salvage = Salvage(source, self._replica.store)
                for batch in salvage.batches(_place(source, backed_up)):
                    restored.changes += self._replica.take(each.body for each in batch)
                    on_progress(restored.changes)
                whole = salvage.whole
            restored.whole &= whole
            return whole

        sound = [file for file in offer.backups if take(file, {})]
        latest = max(sound, key=lambda file: self._state(file).get("time", ""), default=None)
        for file in offer.damaged:
            # SQLite writes to a file that it opens, so it gets a copy.
            with disk_errors(f"read {file}"), tempfile.TemporaryDirectory(dir=file.parent) as scratch:
                for each in file.parent.glob(f"{file.name}*"):
                    shutil.copy(each, scratch)
                take(Path(scratch, file.name), self._state(latest) if latest else {})
        self._replica.finish()
        if latest:
            self._backup.adopt(latest)
        self._close(replace(offer, backups=tuple(set(offer.backups) - {latest})))
        return restored

    def decline(self) -> None:
        """Nothing is deleted: the backup is set aside too."""
        if not (offer := self.offer()):
            raise InputError("There is nothing to recover.")
        self._close(offer)

    def erase(self, *, even_on_offer: bool = False) -> None:
        """Delete all that is set aside."""
        if (offer := self.offer()) and not even_on_offer:
            raise InputError("Her earlier memory is still on offer. Restore it, or turn it down, first.")
        for file in offer.backups if offer else ():
            delete_database(file)
        with disk_errors("erase what was set aside"), suppress(FileNotFoundError):
            shutil.rmtree(self._paths.set_aside)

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


def _place(source: Store, backed_up: dict[str, Any]) -> int:
    """Up to where a backup holds this file's changes. It may be another file's backup."""
    with suppress(DamagedError):
        if "seq" in backed_up and source.change_at(backed_up["seq"]) == bytes.fromhex(backed_up["change"]):
            return int(backed_up["seq"])
    return 0
