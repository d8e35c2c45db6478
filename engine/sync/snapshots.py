"""Snapshot files: every change, compressed and then encrypted with a passphrase."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from engine.errors import InputError, SnapshotError, StoreError
from engine.files import disk_errors, typed_path, write_private
from engine.search.indexer import Progress
from engine.store.change import Change
from engine.store.replica import BATCH, BATCH_BYTES, Replica
from engine.store.revival import Revival
from engine.store.shapes import check_shapes
from engine.store.tables import columns
from engine.sync import stream

LEAST_ROOM, MOST_RATIO, MOST_BYTES = 128_000_000, 50, 32_000_000_000
"""A file may expand to so many times its size, or to the first figure if that is more, up to the last."""
LEAST_PASSPHRASE = 8
OnProgress = Callable[[Progress], None]


@dataclass(frozen=True)
class Merged:
    changes: int
    """In the file."""
    received: int
    """Those that were new."""
    erased: int
    """Rows in the file that have been erased here. They stay so, unless they were restored."""
    waiting: bool
    """The file holds a mass erasure, which waits for the user."""


def check_passphrase(passphrase: str) -> None:
    if len(passphrase) < LEAST_PASSPHRASE:
        raise InputError(
            f"Only the passphrase protects the file, so give one of {LEAST_PASSPHRASE} characters or more."
        )


class Snapshots:
    def __init__(self, replica: Replica, home: Path) -> None:
        self._replica = replica
        self._store = replica.store
        self._home = home

    def export_file(self, path: str | Path, passphrase: str, on_progress: OnProgress = lambda _: None) -> int:
        """Returns how many changes it holds. The file appears whole or not at all."""
        from engine.sync import age

        file = self.outside(path)
        if file.is_dir() or str(path).strip().endswith(("/", os.sep)):
            raise InputError(f"{file} is a folder. Give a file's name, such as luna.age.")
        with disk_errors(f"read {file}"):
            if file.exists() and not age.may_replace(file):
                raise InputError(f"{file} is there already, and is not a backup. Choose another name.")
        if not file.parent.is_dir():
            raise InputError(f"There is no folder {file.parent}.")
        return self.write(file, passphrase, on_progress=on_progress)

    def outside(self, path: str | Path) -> Path:
        if not str(path).strip():
            raise InputError("The path is empty.")
        if Path(os.path.realpath(chosen := typed_path(path))).is_relative_to(os.path.realpath(self._home)):
            raise InputError("That is Luna's own data folder. Choose another.")
        return chosen

    def write(
        self, file: Path, passphrase: str, after: int = 0, on_progress: OnProgress = lambda _: None
    ) -> int:
        """The changes after a place in the log."""
        from engine.sync import age

        if not passphrase:
            raise InputError("A backup needs a passphrase.")
        ((total,),), count = self._store.sql("SELECT count(*) FROM change WHERE seq > ?", after), 0

        def bodies() -> Iterator[bytes]:
            nonlocal count
            for count, change in enumerate(self._store.log(after), 1):
                if not count % BATCH:
                    on_progress(Progress("Exporting", count, max(total, count)))
                yield change.body

        write_private(file, age.encrypt(stream.packed(bodies()), passphrase))
        return count

    def import_file(
        self,
        path: str | Path,
        passphrase: str,
        on_progress: OnProgress = lambda _: None,
        *,
        restore: bool = False,
    ) -> Merged:
        """Merge it, once all of it has been checked. `restore` also brings back what was erased since."""
        from engine.sync import age

        file = typed_path(path)
        with disk_errors(f"read {file}"), file.open("rb") as source:
            room = min(max(LEAST_ROOM, MOST_RATIO * os.fstat(source.fileno()).st_size), MOST_BYTES)
            try:
                opened = age.Opened(source, passphrase)
                return self._merge(lambda: stream.unpacked(opened, room), on_progress, restore)
            except SnapshotError as error:
                raise type(error)(f"{file.name} was not imported. {error}") from error

    def _merge(self, bodies: Callable[[], Iterator[bytes]], on_progress: OnProgress, restore: bool) -> Merged:
        store, total, received, done = self._store, 0, 0, 0
        revival = Revival(store, store.is_erased)
        for total, body in enumerate(bodies(), 1):
            revival.note(_sound(body))
            if not total % BATCH:
                on_progress(Progress("Checking", total, total))
        for batch in _batches(bodies()):
            if done:
                on_progress(Progress("Importing", done, total))
            received, done = received + self._replica.take(batch), done + len(batch)
        if restore:  # in one transaction, since half a row could not be told from one brought back before
            received += store.merge(revival.copies(map(Change.parse, bodies())))
        return Merged(total, received, len(revival.fresh), not self._replica.finish())


def _sound(body: bytes) -> Change:
    try:
        change = Change.parse(body)
        columns(change.kind, change.fields)
        check_shapes(change.kind, change.fields)
    except StoreError as error:
        raise SnapshotError(str(error)) from error
    return change


def _batches(bodies: Iterable[bytes]) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    size = 0
    for body in bodies:
        batch.append(body)
        if len(batch) >= BATCH or (size := size + len(body)) >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
