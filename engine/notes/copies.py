"""Notes from a paired desktop: their masked passages, a file for each, named by a hash of its version."""

import json
import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from engine.errors import InputError
from engine.files import disk_errors, replacing
from engine.search.index import Entry
from engine.types import FROM_DESKTOP

_NAME = re.compile("[0-9a-f]{32}")


class Copies:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def names(self) -> set[str]:
        return {path.stem for path in self._folder.glob("*.json") if _NAME.fullmatch(path.stem)}

    def put(self, name: str, note: dict[str, Any]) -> None:
        if not _NAME.fullmatch(name):
            raise InputError("The desktop sent a note under a name that cannot be used.")
        with disk_errors("save a note from the desktop"), replacing(self._path(name)) as scratch:
            scratch.touch(mode=0o600)
            scratch.write_text(json.dumps(note), encoding="ascii")

    def read(self, name: str) -> tuple[str, list[Entry]] | None:
        """Its path and its passages. One that is damaged is deleted, and so is copied again."""
        try:
            note = json.loads(self._path(name).read_bytes())
            return FROM_DESKTOP + note["path"], [Entry(*each[:3]) for each in note["passages"]]
        except (OSError, ValueError, KeyError, TypeError):
            self.drop([name])
            return None

    def drop(self, names: Iterable[str]) -> None:
        with disk_errors("delete a note from the desktop"):
            for name in names:
                self._path(name).unlink(missing_ok=True)

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.json"
