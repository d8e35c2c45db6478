"""Copying the notes that the desktop shares.

What crosses is what she read there: masked text, never files.
"""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePath
from typing import Any

from engine.notes.copies import Copies
from engine.notes.folders import Folders
from engine.search.database import FORMAT
from engine.search.index import Index
from engine.search.indexer import Progress
from engine.sync.connection import Connection

AT_ONCE, _CHARACTERS = 100, 1_000_000


def digest(names: Iterable[str]) -> str:
    return hashlib.sha256("".join(sorted(names)).encode()).hexdigest()[:32]


class SharedNotes:
    """The desktop's side."""

    def __init__(self, folders: Folders, index: Index) -> None:
        self._folders = folders
        self._index = index

    def paths(self) -> dict[str, str]:
        """By a name that changes with the note."""
        return {digest([f"{FORMAT} {stamp} {path}"]): path for path, stamp in self._folders.shared_files()}

    def read(self, names: Sequence[str]) -> dict[str, Any]:
        """The first of them, as far as there is room. One that has since changed is None."""
        paths, notes, size = self.paths(), {}, 0
        for name in names[:AT_ONCE]:
            items = self._index.of("note", paths[name]) if name in paths else []
            passages = [(item.text, item.about, item.page) for item in items]
            notes[name] = {"path": PurePath(paths[name]).as_posix(), "passages": passages} if items else None
            if (size := size + sum(len(item.text) for item in items)) > _CHARACTERS:
                break
        return notes


def mirror(connection: Connection, copies: Copies, on_progress: Callable[[Progress], None]) -> None:
    theirs, mine = set(connection.ask("notes")["names"]), copies.names()
    wanted = sorted(theirs - mine)
    total = len(wanted)
    while wanted:
        on_progress(Progress("Copying notes", total - len(wanted), total))
        notes = connection.ask("notes/read", {"names": wanted[:AT_ONCE]})["notes"]
        for name, note in notes.items():
            if note:
                copies.put(name, note)
        del wanted[: max(len(notes), 1)]
    copies.drop(mine - theirs)
