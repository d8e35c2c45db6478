"""Opening thoughts.db, and saying what SQLite's errors mean."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from json import JSONDecodeError
from pathlib import Path
from typing import Any

import apsw
import peewee
from playhouse.apsw_ext import APSWDatabase

from engine.errors import DamagedError, DiskFullError, LunaError, NewerFormatError, NotFoundError, StoreError
from engine.files import disk_errors
from engine.store.migrations import APPLICATION_ID, MIGRATIONS

BUSY_SECONDS = 15
ENDINGS = ("-wal", "-shm", "")
"""Of a database's files, in the order in which they are safe to remove."""
_NO_SUCH_FORMAT = 2**16  # a header that claims one so late is damaged


def damage_marker(path: Path) -> Path:
    return path.with_name(f"{path.name}.suspect")


def damaged(path: Path) -> DamagedError:
    """It leaves a marker, since damage deep in a file would not show at the next start."""
    with suppress(OSError):
        if path.exists():
            damage_marker(path).touch()
    return DamagedError(path)


def delete_database(path: Path) -> None:
    with disk_errors(f"delete {path}"):
        for file in (*(Path(f"{path}{ending}") for ending in ENDINGS), damage_marker(path)):
            file.unlink(missing_ok=True)


@contextmanager
def sqlite_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (apsw.Error, peewee.PeeweeException, UnicodeEncodeError) as error:
        raise explained(error, path) from error


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """As `sqlite_errors`, around nothing but a read: a value that cannot be decoded is damage."""
    try:
        with sqlite_errors(path):
            yield
    except (UnicodeDecodeError, JSONDecodeError) as error:
        raise damaged(path) from error


def explained(error: BaseException, path: Path) -> LunaError:
    cause: BaseException | None = error
    while cause:  # a failed rollback or peewee's wrapper can hide the first error
        match cause:
            case UnicodeEncodeError():
                return NotFoundError("Nothing has that id or name: it is not valid text.")
            case apsw.FullError():
                return DiskFullError(
                    "The disk is full, so Luna could not save. Everything saved before is safe. "
                    "Free some space and try again."
                )
            case apsw.IOError():
                return DiskFullError(
                    f"Luna could not write to {path}: the disk is full or failing. "
                    "Free some space and try again."
                )
            case apsw.BusyError():
                return StoreError(f"Another program has kept {path} locked. Close it and try again.")
            case apsw.CorruptError() | apsw.NotADBError():
                return damaged(path)
            case apsw.CantOpenError() | apsw.ReadOnlyError() | apsw.PermissionsError():
                return StoreError(f"Luna cannot write to {path}. Check the folder's permissions and space.")
        cause = cause.__cause__ or cause.__context__
    return StoreError(f"{path} could not be used: {error}")


def schema_version(db: Any, path: Path) -> int:
    """The number of migrations applied. Refuses another program's file, or a later Luna's."""
    owner, version, tables = db.execute_sql(
        "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
    ).fetchall()[0]
    if not 0 <= version < _NO_SUCH_FORMAT:
        raise damaged(path)
    if owner != APPLICATION_ID and tables and not _has_our_tables(db):
        raise StoreError(f"{path} is another program's database. Move it, or set LUNA_HOME elsewhere.")
    if version > len(MIGRATIONS):
        raise NewerFormatError(
            f"{path} was written by a newer Luna (format {version}; this one reads up to "
            f"{len(MIGRATIONS)}). Update Luna to open it. Nothing has been changed."
        )
    return int(version)


def _has_our_tables(db: Any) -> bool:
    """Then only the mark in its header is damaged."""
    found = {name for (name,) in db.execute_sql("SELECT name FROM sqlite_schema").fetchall()}
    return {"change", "change_row", "derivation", "erased"} <= found


def connect(file: Path | None) -> Any:
    """One connection, for all threads: the store takes turns on it."""
    try:
        return _connect(file, "normal")
    except DiskFullError:  # sharing the file takes a second one, and reading it alone does not
        return _connect(file, "exclusive")


def _connect(file: Path | None, locking: str) -> Any:
    path = file or Path(":memory:")
    if file:
        with disk_errors(f"open {path}"):
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            if not path.exists():  # closing a second handle on an open database would drop its locks
                path.touch(mode=0o600)
    db = APSWDatabase(str(path), thread_safe=False, autoconnect=False, timeout=BUSY_SECONDS)
    try:
        with reading(path):
            db.connect()
            db.pragma("locking_mode", locking)
            schema_version(db, path)  # before anything that writes
            use_wal(db.connection())
            db.pragma("synchronous", "full")
            db.pragma("secure_delete", "on")
    except StoreError:
        db.close()
        raise
    return db


def use_wal(connection: apsw.Connection) -> None:
    # SQLite does not wait for this lock, so two first starts at once have to.
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            connection.pragma("journal_mode", "wal")
            return
        except apsw.BusyError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.02)
