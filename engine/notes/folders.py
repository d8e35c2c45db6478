"""The folders that the user has chosen, and keeping the index in step with their files."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from engine.errors import InputError
from engine.files import typed_path
from engine.notes.copies import Copies
from engine.notes.document import Document, entries
from engine.notes.imports import bring_in
from engine.notes.readers import is_readable, read
from engine.notes.walk import Found, walk
from engine.search.index import Entry, Index
from engine.search.indexer import Progress
from engine.settings import Settings
from engine.types import FROM_DESKTOP

_SETTING, _SHARED = "note_folders", "shared"
_AWAY = "It cannot be reached. She keeps what she had read until it is back, or you remove it."
_AT_ONCE = 200  # passages in one transaction, so that a search never waits long


@dataclass(frozen=True)
class NoteFile:
    path: str
    status: Literal["indexed", "skipped"]
    reason: str | None
    """Why it was skipped, or what part of it could not be read."""


@dataclass(frozen=True)
class Folder:
    path: str
    indexed: int
    skipped: int
    problem: str | None
    shared: bool = False
    """It is copied to paired devices."""
    imported: bool = False
    """It holds Luna's own copies of picked files or of a zip."""
    copied: bool = False
    """It stands for the notes that came from the desktop."""


class Folders:
    """With no settings there are none, as for a guest."""

    def __init__(
        self,
        index: Index,
        settings: Settings | None,
        own: Path,
        copies: Copies | None = None,
        on_gone: Callable[[list[str], bool, bool], None] = lambda *_: None,
        pause: Callable[[], object] = bool,
    ) -> None:
        """`on_gone` is given notes that have gone, if they were shared, and if their quotations go."""
        self._on_gone, self._pause = on_gone, pause
        self.copies = copies
        self._index = index
        self._db = index.db
        self._settings = settings
        self._own = Path(os.path.realpath(own))
        self._imported = self._own / "imported-notes"

    def paths(self) -> list[str]:
        return list(self._settings.get(_SETTING, {})) if self._settings else []

    def add(self, typed: str | Path) -> str:
        """A folder, one file, or a zip, which is unpacked. A folder takes the place of any inside it."""
        if self._settings is None or not str(typed).strip():
            raise InputError(
                "Give the path of a folder or a file." if self._settings else "A guest has no notes."
            )
        path = Path(os.path.realpath(typed_path(typed)))
        if path.suffix.lower() == ".zip" and path.is_file():
            return self.bring_in([path])[0]
        if path.is_relative_to(self._own) and path.parent != self._imported:
            raise InputError("That is Luna's own data. Choose a folder of your notes.")
        try:
            walk(path, self._own)
        except (OSError, ValueError) as error:
            raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', error)}.") from error
        for other in map(Path, self.paths()):
            if path.is_relative_to(other) and not self._unwalked(path, other):
                return str(path)
            if other.is_relative_to(path) and not self._unwalked(other, path):
                self._settings.set_entry(_SETTING, str(other), None)
                self._db.sql("UPDATE file SET folder = ? WHERE folder = ?", _key(path), _key(other))
        self._settings.set_entry(_SETTING, str(path), True)
        return str(path)

    def bring_in(self, files: Sequence[str | Path]) -> list[str]:
        """Keep copies of notes and zips of notes, and read those.

        Removing their folder deletes the copies.
        """
        if self._settings is None:
            raise InputError("A guest has no notes.")
        return [self.add(each) for each in bring_in(list(map(typed_path, files)), self._imported)]

    def remove(self, typed: str | Path, *, keep_replies: bool = False) -> str:
        """Its passages leave the turns that drew on them. A reply that quotes one word for word goes too."""
        path = self._chosen(typed)
        files = [key for (key,) in self._db.sql("SELECT path FROM file WHERE folder = ?", _key(path))]
        self._on_gone(files, path in self._shared(), not keep_replies)
        return self._stop_reading(path)

    def clear(self) -> None:
        """For when every chat has been erased."""
        for path in self.paths():
            self._stop_reading(path)
        self.drop_copies()

    def _stop_reading(self, path: str) -> str:
        self._set(path, None)
        if Path(path).parent == self._imported:
            shutil.rmtree(path, ignore_errors=True)
        self._drop_unchosen()
        self._db.scrub_if_due()
        return path

    def share(self, typed: str | Path, shared: bool = True) -> str:
        """Have it copied to paired devices, as masked text, or taken off them again."""
        return self._set(typed, _SHARED if shared else True)

    def shared_files(self) -> list[tuple[str, str]]:
        """The path and the stamp of each."""
        query = "SELECT path, stamp FROM file WHERE folder = ? AND reason IS NULL AND stamp > ''"
        return [row for path in self._shared() for row in self._db.sql(query, _key(path))]

    def drop_copies(self) -> None:
        if self.copies:
            self.copies.clear()
            list(self._scan_copies(self.copies))
            self._db.scrub_if_due()

    def all(self) -> list[Folder]:
        query = "SELECT count(*) - count(reason), count(reason) FROM file WHERE folder = ?"
        counts, shared = {path: self._db.sql(query, _key(path))[0] for path in self.paths()}, self._shared()
        own = [
            Folder(
                path,
                indexed,
                skipped,
                self._db.get(f"problem:{_key(path)}"),
                path in shared,
                Path(path).parent == self._imported,
            )
            for path, (indexed, skipped) in counts.items()
        ]
        copied = self._db.sql(query, FROM_DESKTOP)[0][0]
        return own + [Folder(FROM_DESKTOP, copied, 0, None, copied=True)] * bool(copied)

    def files(self, under: str = "", *, skipped: bool = False, limit: int = -1) -> list[NoteFile]:
        inside = "(?1 = '' OR path = ?1 OR instr(path, ?2) = 1) AND (coalesce(reason, remark) > '' OR NOT ?3)"
        query = f"SELECT path, reason, remark FROM file WHERE {inside} ORDER BY path LIMIT ?4"
        rows = self._db.sql(query, _key(under), _key(under).rstrip(os.sep) + os.sep, skipped, limit)
        return [
            NoteFile(path, "skipped" if reason else "indexed", reason or remark)
            for path, reason, remark in rows
        ]

    def scan(self) -> Iterator[Progress]:
        """Read what is new or changed, and drop what has gone. It may be left off after any step."""
        self._drop_unchosen()
        if self.copies:
            yield from self._scan_copies(self.copies)
        for folder in self.paths():
            key = _key(folder)
            known = dict(self._db.sql("SELECT path, stamp FROM file WHERE folder = ?", key))
            if (found := self._walk(Path(folder), bool(known))) is None:
                continue
            changed = [each for each in found if known.get(each.key) != each.stamp]
            if gone := sorted(known.keys() - {each.key for each in found}):
                self._on_gone(gone, folder in self._shared(), False)
                self._db.set("scrub", 1)
            for path in gone:
                self._drop(path)
            for done, each in enumerate(changed):
                yield Progress("Reading notes", done, len(changed))
                if folder not in self.paths():
                    break
                self._take(each, folder)

    def _chosen(self, typed: str | Path) -> str:
        given = typed_path(typed)
        path = str(given) if str(given) in self.paths() else os.path.realpath(given)
        if path not in self.paths():
            raise InputError(f"{path} is not one of the notes folders.")
        return path

    def _set(self, typed: str | Path, value: object) -> str:
        path = self._chosen(typed)
        if self._settings:
            self._settings.set_entry(_SETTING, path, value)
        return path

    def _shared(self) -> list[str]:
        chosen = self._settings.get(_SETTING, {}) if self._settings else {}
        return [path for path, value in chosen.items() if value == _SHARED]

    def _scan_copies(self, copies: Copies) -> Iterator[Progress]:
        query, names = "SELECT stamp, path FROM file WHERE folder = ?", copies.names()
        fresh = sorted(names - dict(self._db.sql(query, FROM_DESKTOP)).keys())
        for done, name in enumerate(fresh):
            yield Progress("Reading notes", done, len(fresh))
            if note := copies.read(name):
                with self._db.transaction():
                    self._index.put("note", *note)
                    self._db.sql(
                        "REPLACE INTO file VALUES (?, ?, ?, NULL, NULL)", note[0], FROM_DESKTOP, name
                    )
        for name, path in self._db.sql(query, FROM_DESKTOP):
            if name not in names:
                self._drop(path)
                self._db.set("scrub", 1)

    def _unwalked(self, inner: Path, outer: Path) -> bool:
        return (inner.parent == self._imported and inner != outer) or any(
            part.startswith(".") for part in inner.relative_to(outer).parts
        )

    def _walk(self, folder: Path, had_files: bool) -> list[Found] | None:
        key, found, problem = _key(folder), None, None
        try:
            found, disk = walk(folder, self._own), str(folder.stat().st_dev)
            if had_files and not found and disk != self._db.get(f"disk:{key}"):
                found, problem = None, _AWAY  # an unplugged disk leaves the empty folder that it was put on
            elif disk != self._db.get(f"disk:{key}"):
                self._db.set(f"disk:{key}", disk)
        except OSError:
            problem = _AWAY
        except InputError as error:
            problem = str(error)
        if problem != self._db.get(f"problem:{key}"):
            self._db.set(f"problem:{key}", problem)
        return found

    def _take(self, found: Found, folder: str) -> None:
        passages: list[Entry] = []
        reason, stamp, document = found.problem, found.stamp, Document([])
        if not (reason or is_readable(found.path)):
            reason = "Luna reads Markdown, text, PDF, DOCX and HTML, and this is none of them."
        try:
            document = document if reason else read(Path(found.path), self._pause)
            passages = entries(document, Path(found.key).stem, self._pause)
        except InputError as error:
            reason = str(error)
            stamp = "" if isinstance(error.__cause__, OSError) else stamp  # another program may be holding it
        reason = reason or ("" if passages else document.remark or "It is empty.")
        if folder not in self.paths():  # it was removed during a pause
            return
        if not self._index.of("note", found.key):
            for end in range(_AT_ONCE, len(passages), _AT_ONCE):
                self._db.sql("REPLACE INTO file VALUES (?, ?, '', NULL, NULL)", found.key, _key(folder))
                self._index.put("note", found.key, passages[:end])
        with self._db.transaction():
            self._index.put("note", found.key, passages)
            self._db.sql(
                "REPLACE INTO file VALUES (?, ?, ?, ?, ?)",
                *(found.key, _key(folder), stamp, reason or None, document.remark or None),
            )

    def _drop(self, key: str) -> None:
        with self._db.transaction():
            self._index.put("note", key, [])
            self._db.sql("DELETE FROM file WHERE path = ?", key)

    def _drop_unchosen(self) -> None:
        chosen = {FROM_DESKTOP, *map(_key, self.paths())}
        for folder in {folder for (folder,) in self._db.sql("SELECT DISTINCT folder FROM file")} - chosen:
            with self._db.transaction():
                for (key,) in self._db.sql("SELECT path FROM file WHERE folder = ?", folder):
                    self._drop(key)
                self._db.sql("DELETE FROM meta WHERE key IN (?, ?)", f"disk:{folder}", f"problem:{folder}")
                self._db.set("scrub", 1)


def _key(path: str | Path) -> str:
    return Found(str(path), "").key
