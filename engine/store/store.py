"""The one way to write: append a change and update the tables, in one transaction."""

import json
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import apsw
from peewee import PeeweeException

from engine.clock import Clock, microseconds
from engine.errors import DamagedError, InputError, NotFoundError, StoreError
from engine.store.change import Change, contested, fold, standing
from engine.store.connection import (
    BUSY_SECONDS,
    connect,
    damaged,
    explained,
    reading,
    schema_version,
    sqlite_errors,
)
from engine.store.migrations import APPLICATION_ID, MIGRATIONS
from engine.store.shapes import check_shapes
from engine.store.tables import KINDS, ConflictRow, DerivationRow, ErasedRow, LocalRow, Table, columns, layout

_SCRUB_PENDING = "scrub_pending"
_SEEN: ContextVar[int | None] = ContextVar("seen", default=None)


class Store:
    """Safe to share between threads, and to open from several processes."""

    def __init__(self, path: Path | None, clock: Clock) -> None:
        """With no path, it is held in memory and lost on closing."""
        self.path = path or Path(":memory:")
        self._clock = clock
        self._lock = threading.RLock()
        self._commits = 0
        self._db = connect(path)
        try:
            self._migrate()
            self.scrub()
        except BaseException:
            self._db.close()
            raise

    def close(self) -> None:
        with self._lock, sqlite_errors(self.path):
            self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the block's writes or none. Transactions nest; the outermost commits."""
        with self._lock, sqlite_errors(self.path):
            connection = self._db.connection()
            if connection.in_transaction:
                yield
                return
            connection.execute("BEGIN IMMEDIATE")
            try:
                yield
                connection.execute("COMMIT")
                self._commits += 1
            finally:
                if connection.in_transaction:
                    connection.execute("ROLLBACK")

    def read(self, query: Any) -> list[Any]:
        """The rows of a peewee query."""
        with self._lock, reading(self.path):
            return list(query.execute(self._db))

    def rows(self, kind: str, rest: str, *values: Any) -> list[Any]:
        """As `read`, for what a turn waits on. `rest` is the SQL that follows the table's name."""
        names, listed, readers = layout(kind)
        found = []
        with reading(self.path):
            for row in self.sql(f"SELECT {listed} FROM {kind} {rest}", *values):
                fields = dict(zip(names, row, strict=True))
                fields |= {name: read(fields[name]) for name, read in readers if fields[name] is not None}
                found.append(SimpleNamespace(**fields))
        return found

    def write(
        self, kind: str, row: str, fields: Mapping[str, Any], *, derived_from: Iterable[str] = ()
    ) -> None:
        """Create a row or change its fields. Erasing a row that it derives from erases it too."""
        with self.transaction():
            earlier = self.changes(row)
            # Each change names every ancestor, so a late arrival can be judged on its own.
            sources = self.lineage(derived_from).union(*(change.derived_from for change in earlier))
            if self.is_erased(row, *sources):
                raise InputError("That has been erased, so it cannot be changed.")
            seen = earlier if (place := _SEEN.get()) is None else self.changes(row, until=place)
            replaces = {change.id for field in fields for change in standing(seen, field)}
            stamp = self._stamp(earlier)
            self._add(Change.make(kind, row, stamp, fields, replaces=replaces, derived_from=sources))

    @contextmanager
    def as_of(self, place: int) -> Iterator[None]:
        """For a form that was opened at that place in the log. What has come since makes a conflict."""
        token = _SEEN.set(place)
        try:
            yield
        finally:
            _SEEN.reset(token)

    def lineage(self, rows: Iterable[str]) -> set[str]:
        """Those rows, and all that they derive from."""
        rows = set(rows)
        return rows.union(*(change.derived_from for row in rows for change in self.changes(row)))

    def erase(self, kind: str, row: str, link: Mapping[str, Any] | None = None) -> None:
        """Remove a row and all that derives from it, for good, leaving a tombstone with no content.

        `link` holds the fields that keep its place among other rows, which stay.
        """
        with self.transaction():
            earlier = self.changes(row)
            sources = {source for change in earlier for source in change.derived_from} if link else ()
            self._add(
                Change.make(kind, row, self._stamp(earlier), link or {}, derived_from=sources, erases=True)
            )
        self.scrub()

    def merge(self, changes: Iterable[Change]) -> int:
        """Take in changes made elsewhere, in any order, all or none. Returns how many were new."""
        with self.transaction():
            added = sum(self._add(change, theirs=True) for change in changes)
        self.scrub()
        return added

    def changes(self, row: str, until: int | None = None) -> list[Change]:
        query = "SELECT body FROM change WHERE row = ? AND +seq <= coalesce(?, seq)"
        return [Change.parse(body) for (body,) in self.sql(query, row, until)]

    def changed_since(self, kind: str, seq: int, limit: int) -> tuple[list[str], int]:
        """The rows of a kind that the next `limit` changes touched, and the place of the last of those."""
        held = f"EXISTS (SELECT 1 FROM {kind} WHERE {kind}.id = change.row)"
        found = self.sql(
            f"SELECT seq, row, {held} FROM change WHERE seq > ? ORDER BY seq LIMIT ?", seq, limit
        )
        return list(dict.fromkeys(row for _, row, ours in found if ours)), found[-1][0] if found else seq

    def change_at(self, seq: int) -> bytes | None:
        """The id of the change at a place in this device's log."""
        return next((id_ for (id_,) in self.sql("SELECT id FROM change WHERE seq = ?", seq)), None)

    @property
    def head(self) -> int:
        """The place of the latest change. It never falls."""
        return int(self._scalar("SELECT max(seq) FROM change") or 0)

    def ids(self, kind: str) -> set[str]:
        return {row for (row,) in self.sql(f"SELECT id FROM {kind}")}

    def find(self, kind: str, typed: str) -> Any:
        """The row whose id starts with `typed`."""
        table, start = KINDS[kind], typed.strip().lower().encode(errors="replace").decode()
        key = table._meta.fields["id"]
        rows = self.read(table.select().where(key.between(start, f"{start}~")).limit(2)) if start else []
        if not rows:
            raise NotFoundError(f"There is no {kind} {typed!r}. It may have been erased.")
        if len(rows) > 1:
            raise InputError(f"More than one {kind} has an id that starts with {typed!r}. Give more of it.")
        return rows[0]

    def next_position(self, kind: str) -> int:
        """After every row of its kind that this device has seen, whatever the clock says."""
        return max(microseconds(self._clock()), (self._scalar(f"SELECT max(position) FROM {kind}") or 0) + 1)

    def is_erased(self, *rows: str) -> bool:
        """Whether any of them is."""
        return any(self.sql("SELECT 1 FROM erased WHERE row = ?", row) for row in rows)

    def log(self, after: int = 0, until: int | None = None) -> Iterator[Change]:
        """The changes between two places, in the order that this device got them. Each follows its causes."""
        query = (
            "SELECT seq, body FROM change WHERE seq > ? AND seq <= coalesce(?, seq) ORDER BY seq LIMIT 200"
        )
        while page := self.sql(query, after, until):
            yield from (Change.parse(body) for _, body in page)
            after = page[-1][0]

    def checked(self, after: int, limit: int) -> list[tuple[int, Change]]:
        """The next changes, with their places. Each is held to its id, which SQLite cannot do."""
        rows = self.sql("SELECT seq, id, body FROM change WHERE seq > ? ORDER BY seq LIMIT ?", after, limit)
        if any(seq <= after for seq, _, _ in rows):
            raise damaged(self.path)
        return [(seq, self._held_to(id_, body)) for seq, id_, body in rows]

    def checked_at(self, seq: int) -> Change | None:
        """As `checked`, for one place. It touches none of the pages around it."""
        rows = self.sql("SELECT id, body FROM change WHERE seq = ?", seq)
        return self._held_to(*rows[0]) if rows else None

    def rebuild(self) -> None:
        """Make the tables again from the changes alone."""
        with self.transaction():
            derived: list[type[Table]] = [*KINDS.values(), DerivationRow, ErasedRow, ConflictRow]
            for table in derived:
                self.sql(f"DELETE FROM {table._meta.table_name}")
            for change in self.log():
                self._project(change)

    def local(self, key: str) -> Any:
        """A value that belongs to this device, or None."""
        return next(
            (json.loads(value) for (value,) in self.sql("SELECT value FROM local WHERE key = ?", key)), None
        )

    def set_local(self, key: str, value: Any) -> None:
        with self.transaction():
            if value is None:
                self.sql("DELETE FROM local WHERE key = ?", key)
            else:
                LocalRow.replace(key=key, value=value).execute(self._db)

    @property
    def erasures(self) -> int:
        """Rises with each erase. A cache made under another count may hold erased text."""
        return int(self._scalar("SELECT count(*) FROM erased"))

    @property
    def revision(self) -> int:
        """Changes whenever this or another process commits."""
        return int(self._scalar("PRAGMA data_version")) + self._commits

    def check(self) -> str | None:
        """The first thing that is wrong with the file, if anything is. It reads all of it."""
        if (verdict := self._scalar("PRAGMA integrity_check(1)")) != "ok":
            return str(verdict)
        after = 0
        try:
            while changes := self.checked(after, 500):
                after = changes[-1][0]
        except DamagedError:
            return "a saved change has been altered"
        return None

    def scrub(self) -> bool:
        """Push erased text out of the write-ahead log. False if a reader holds it: try again later."""
        with self._lock, sqlite_errors(self.path):
            connection = self._db.connection()
            if connection.in_transaction:
                return False
            if not self.local(_SCRUB_PENDING):
                return True
            connection.set_busy_timeout(250)
            try:
                busy = self._scalar("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                connection.set_busy_timeout(BUSY_SECONDS * 1000)
            if not busy:
                self.set_local(_SCRUB_PENDING, None)
            return not busy

    def sql(self, sql: str, *values: Any) -> list[Any]:
        """For what runs for each change: a peewee query takes far longer to build than to run."""
        with self._lock:
            try:
                return list(self._db.connection().execute(sql, values))
            except (apsw.Error, PeeweeException, UnicodeEncodeError) as error:
                raise explained(error, self.path) from error
            except UnicodeDecodeError as error:
                raise damaged(self.path) from error

    def _held_to(self, id_: bytes, body: bytes) -> Change:
        with suppress(StoreError, TypeError):
            if (change := Change.parse(body)).id == id_:
                return change
        raise damaged(self.path)

    def _scalar(self, sql: str) -> Any:
        return self.sql(sql)[0][0]

    def _migrate(self) -> None:
        with sqlite_errors(self.path):
            if schema_version(self._db, self.path) == len(MIGRATIONS):
                return
        with self.transaction():
            # Read again under the lock: another process may have got here first.
            for script in MIGRATIONS[schema_version(self._db, self.path) :]:
                self._db.connection().execute(script).fetchall()
            self._db.pragma("application_id", APPLICATION_ID)
            self._db.pragma("user_version", len(MIGRATIONS))
            self.rebuild()

    def _stamp(self, earlier: list[Change]) -> int:
        """Later than all that this edit saw, whatever the clock says."""
        return max([microseconds(self._clock()), *(change.stamp + 1 for change in earlier)])

    def _add(self, change: Change, *, theirs: bool = False) -> bool:
        if self.sql("SELECT 1 FROM change WHERE id = ?", change.id):
            return False
        if not change.erases and self.is_erased(change.row, *change.derived_from):
            return False
        check_shapes(change.kind, change.fields)
        # A tombstone goes in before its rows come out, so that no `seq` is ever used twice.
        self.sql(
            "INSERT INTO change (id, row, body, theirs) VALUES (?, ?, ?, ?)",
            *(change.id, change.row, change.body, theirs or None),
        )
        if change.erases:
            self.set_local(_SCRUB_PENDING, True)
        self._project(change)
        return True

    def _remove(self, row: str) -> None:
        self.sql("DELETE FROM conflict WHERE row = ?", row)
        for change in self.changes(row):
            if not change.erases:
                self.sql("DELETE FROM change WHERE id = ?", change.id)
            for source in change.derived_from:
                self.sql("DELETE FROM derivation WHERE source = ? AND row = ?", source, row)
            if change.kind in KINDS:
                self.sql(f"DELETE FROM {change.kind} WHERE id = ?", row)

    def _project(self, change: Change) -> None:
        if change.erases:
            derived = self.sql("SELECT row FROM derivation WHERE source = ?", change.row)
            for row in {change.row, *(row for (row,) in derived)}:
                self._remove(row)
            self.sql("REPLACE INTO erased VALUES (?)", change.row)
            if not change.fields or self.is_erased(*change.derived_from):
                return
        for source in change.derived_from:
            self.sql("REPLACE INTO derivation VALUES (?, ?)", source, change.row)
        if change.kind in KINDS:
            changes = self.changes(change.row)
            known = columns(change.kind, fold(changes) | {"id": change.row})
            marks = ", ".join("?" * len(known))
            self.sql(f"REPLACE INTO {change.kind} ({', '.join(known)}) VALUES ({marks})", *known.values())
            if len(changes) > 1:
                self.sql("DELETE FROM conflict WHERE row = ?", change.row)
                for field in contested(changes):
                    self.sql("INSERT INTO conflict VALUES (?, ?)", change.row, field)
