"""index.db. It is a cache: when it is missing, damaged or of another format, it starts again empty."""

import logging
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, get_args

import apsw

from engine.errors import StoreError
from engine.files import disk_errors
from engine.language.words import TOKENIZER
from engine.store.connection import BUSY_SECONDS, delete_database, explained, use_wal

log = logging.getLogger(__name__)
Shelf = Literal["fact", "episode", "note", "message"]
SHELVES: tuple[Shelf, ...] = get_args(Shelf)
EMBEDDERS = ("embedder", "multilingual")
FORMAT = 6
"""Raise it when the schema changes, or how text is cut, masked or stemmed."""
_SCHEMA = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE item (
    n INTEGER PRIMARY KEY AUTOINCREMENT, shelf TEXT, owner TEXT, place INTEGER, text TEXT, about TEXT,
    page INTEGER, embedder INTEGER DEFAULT 0, multilingual INTEGER DEFAULT 0
);
CREATE INDEX item_owner ON item (shelf, owner);
CREATE TABLE file (path TEXT PRIMARY KEY, folder TEXT, stamp TEXT, reason TEXT, remark TEXT) WITHOUT ROWID;
""" + "".join(
    f"CREATE VIRTUAL TABLE {shelf}_words USING fts5(text, about, content='', contentless_delete=1, "
    f"tokenize='{TOKENIZER}');"
    for shelf in SHELVES
)
_SCHEMA += "".join(
    f"""
CREATE INDEX {name}_waiting ON item (shelf, n) WHERE NOT {name};
CREATE TABLE {name}_vector (seq INTEGER PRIMARY KEY AUTOINCREMENT, shelf TEXT, n INTEGER UNIQUE, data BLOB);
CREATE INDEX {name}_shelf ON {name}_vector (shelf, seq, n);
CREATE TABLE {name}_tokens (n INTEGER PRIMARY KEY, signs BLOB);
"""
    for name in EMBEDDERS
)
_DAMAGE = (apsw.CorruptError, apsw.NotADBError, apsw.SQLError)


class IndexLostError(StoreError):
    """The index was damaged, and is now empty. Whatever was being done with it can be done again."""


class Database:
    """Safe to share between threads, and to open from several processes. It opens when first used."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._lock = threading.RLock()
        self._connection: apsw.Connection | None = None
        self._inode = 0

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close(True)
            self._connection = None

    def sql(self, sql: str, *values: Any) -> list[Any]:
        with self._lock:
            try:
                return list((self._connection or self._open()).execute(sql, values))
            except _DAMAGE as error:
                log.warning("The index is damaged (%s), so it will be made again.", type(error).__name__)
                self.delete()
                raise IndexLostError("The search index was damaged, and is being made again.") from error
            except apsw.Error as error:
                raise explained(error, self._path or Path()) from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock:
            if self._connection and self._connection.in_transaction:
                yield
                return
            self.sql("BEGIN IMMEDIATE")
            try:
                yield
                self.sql("COMMIT")
            finally:
                if self._connection and self._connection.in_transaction:
                    self.sql("ROLLBACK")

    def get(self, key: str, default: Any = None) -> Any:
        return next((value for (value,) in self.sql("SELECT value FROM meta WHERE key = ?", key)), default)

    def set(self, key: str, value: Any) -> None:
        self.sql("REPLACE INTO meta VALUES (?, ?)", key, value)

    def notice_deletion(self) -> None:
        """An open file outlives its name, so one that was deleted or replaced would go on unseen."""
        with self._lock:
            if self._path and self._connection and not self._connection.in_transaction:
                with suppress(OSError):
                    if self._path.stat().st_ino == self._inode:
                        return
                self.close()

    def delete(self) -> None:
        with self._lock:
            self.close()
            if self._path:
                delete_database(self._path)

    def scrub_if_due(self) -> None:
        """Push what was removed out of the keyword tables and the log.

        It stays due while a reader holds the log.
        """
        with self._lock:
            if not self.get("scrub"):
                return
            for shelf in SHELVES:
                if (removals := self.get(f"removals:{shelf}", 0)) != self.get(f"scrubbed:{shelf}", 0):
                    self.sql(f"INSERT INTO {shelf}_words ({shelf}_words) VALUES ('optimize')")
                    self.set(f"scrubbed:{shelf}", removals)
            self.sql("PRAGMA busy_timeout = 250")
            busy = self.sql("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]
            self.sql(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
            self.set("scrub", busy)

    def _open(self) -> apsw.Connection:
        if self._path:
            with disk_errors(f"open {self._path}"):
                if not self._path.exists():
                    self.delete()  # a log that outlived its database would be played into the new one
                    self._path.touch(mode=0o600)
                self._inode = self._path.stat().st_ino
        connection = self._connection = apsw.Connection(str(self._path or ":memory:"))
        connection.set_busy_timeout(BUSY_SECONDS * 1000)
        use_wal(connection)
        connection.pragma("synchronous", "normal")
        connection.pragma("secure_delete", "on")
        if connection.pragma("user_version") not in (0, FORMAT):  # an upgrade is no fault to report
            self.delete()
            return self._open()
        if connection.pragma("user_version") != FORMAT:
            with self.transaction():
                if not (found := connection.pragma("user_version")):
                    self.sql(_SCHEMA)
                    self.set("generation", secrets.token_hex(8))
                    connection.pragma("user_version", FORMAT)
                elif found != FORMAT:
                    raise apsw.SQLError("another format")
        return connection
