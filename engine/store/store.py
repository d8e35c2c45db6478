"""The one way to write: append a change and update the tables, in one transaction."""

import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from engine.clock import Clock, microseconds
from engine.errors import InputError
from engine.store.change import Change, fold, standing
from engine.store.connection import BUSY_SECONDS, connect, schema_version, sqlite_errors
from engine.store.migrations import APPLICATION_ID, MIGRATIONS
from engine.store.tables import KINDS, ChangeRow, DerivationRow, ErasedRow, LocalRow, Table

_SCRUB_PENDING = "scrub_pending"


class Store:
    """Safe to share between threads, and to open from several processes."""

    def __init__(self, path: Path, clock: Clock) -> None:
        self.path = path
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
        with self._lock, sqlite_errors(self.path):
            return list(query.execute(self._db))

    def write(
        self, kind: str, row: str, fields: Mapping[str, Any], *, derived_from: Iterable[str] = ()
    ) -> None:
        """Create a row or change its fields. Erasing a row that it derives from erases it too."""
        with self.transaction():
            earlier = self.changes(row)
            # Each change names every ancestor, so a late arrival can be judged on its own.
            sources = set(derived_from)
            for change in [*earlier, *(change for source in sources for change in self.changes(source))]:
                sources |= set(change.derived_from)
            if self._any_erased([row, *sources]):
                raise InputError("That has been erased, so it cannot be changed.")
            replaces = {change.id for field in fields for change in standing(earlier, field)}
            stamp = self._stamp(earlier)
            self._add(Change.make(kind, row, stamp, fields, replaces=replaces, derived_from=sources))

    def erase(self, kind: str, row: str) -> None:
        """Remove a row and all that derives from it, for good, leaving a tombstone with no content."""
        with self.transaction():
            self._add(Change.make(kind, row, self._stamp(self.changes(row)), {}, erases=True))
        self.scrub()

    def merge(self, bodies: Iterable[bytes]) -> None:
        """Take in changes made elsewhere, in any order, all or none. Repeats change nothing."""
        with self.transaction():
            for body in bodies:
                self._add(Change.parse(body))
        self.scrub()

    def changes(self, row: str) -> list[Change]:
        query = ChangeRow.select(ChangeRow.body).where(ChangeRow.row == row).tuples()
        return [Change.parse(bytes(body)) for (body,) in self.read(query)]

    def log(self) -> Iterator[Change]:
        """Every change, in the order that this device got them."""
        last = 0
        while page := self.read(
            ChangeRow.select().where(ChangeRow.seq > last).order_by(ChangeRow.seq).limit(500)
        ):
            yield from (Change.parse(bytes(row.body)) for row in page)
            last = page[-1].seq

    def rebuild(self) -> None:
        """Make the tables again from the changes alone."""
        with self.transaction():
            derived: list[type[Table]] = [*KINDS.values(), DerivationRow, ErasedRow]
            for table in derived:
                table.delete().execute(self._db)
            for change in self.log():
                self._project(change)

    def local(self, key: str) -> Any:
        """A value that belongs to this device, or None."""
        rows = self.read(LocalRow.select().where(LocalRow.key == key))
        return rows[0].value if rows else None

    def set_local(self, key: str, value: Any) -> None:
        with self.transaction():
            if value is None:
                LocalRow.delete().where(LocalRow.key == key).execute(self._db)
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
        """SQLite's first complaint about the file, if it has one."""
        verdict = self._scalar("PRAGMA quick_check(1)")
        return None if verdict == "ok" else str(verdict)

    def scrub(self) -> bool:
        """Push erased text out of the write-ahead log. False if a reader holds it: try again later."""
        with self._lock, sqlite_errors(self.path):
            if not self.local(_SCRUB_PENDING):
                return True
            connection = self._db.connection()
            connection.set_busy_timeout(250)
            try:
                busy = self._scalar("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                connection.set_busy_timeout(BUSY_SECONDS * 1000)
            if not busy:
                self.set_local(_SCRUB_PENDING, None)
            return not busy

    def _scalar(self, sql: str) -> Any:
        with self._lock, sqlite_errors(self.path):
            return self._db.execute_sql(sql).fetchall()[0][0]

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

    def _any_erased(self, rows: list[str]) -> bool:
        return bool(self.read(ErasedRow.select().where(ErasedRow.row.in_(rows)).limit(1)))

    def _add(self, change: Change) -> None:
        if self.read(ChangeRow.select(ChangeRow.seq).where(ChangeRow.id == change.id)):
            return
        if change.erases:
            derived = self.read(DerivationRow.select().where(DerivationRow.source == change.row))
            for row in {change.row, *(link.row for link in derived)}:
                self._remove(row)
            self.set_local(_SCRUB_PENDING, True)
        elif self._any_erased([change.row, *change.derived_from]):
            return
        ChangeRow.insert(id=change.id, row=change.row, body=change.body).execute(self._db)
        self._project(change)

    def _remove(self, row: str) -> None:
        for change in self.changes(row):
            if not change.erases:
                ChangeRow.delete().where(ChangeRow.id == change.id).execute(self._db)
                link = DerivationRow.source.in_(change.derived_from) & (DerivationRow.row == row)
                DerivationRow.delete().where(link).execute(self._db)
                if table := KINDS.get(change.kind):
                    table.delete().where(table._meta.primary_key == row).execute(self._db)

    def _project(self, change: Change) -> None:
        if change.erases:
            ErasedRow.replace(row=change.row).execute(self._db)
            return
        for source in change.derived_from:
            DerivationRow.replace(source=source, row=change.row).execute(self._db)
        if table := KINDS.get(change.kind):
            fields = fold(self.changes(change.row))
            known = {name: value for name, value in fields.items() if name in table._meta.fields}
            table.replace({**known, "id": change.row}).execute(self._db)
