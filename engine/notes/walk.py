"""Listing a folder's files. No link is followed, so none can loop, or lead to what was not chosen."""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from engine.errors import InputError
from engine.notes.secrets import is_key_file

MAX_FILES = 50_000
"""In one folder, with all that is under it."""
_LEFT_OUT = {"node_modules", "__pycache__", "__MACOSX", "$RECYCLE.BIN", "Thumbs.db", "desktop.ini"}


@dataclass(frozen=True)
class Found:
    path: str
    stamp: str
    """Changes when the file does."""
    problem: str = ""

    @property
    def key(self) -> str:
        """The path as SQLite and JSON can hold it, even if its name is not valid text."""
        return self.path.encode(errors="backslashreplace").decode()


def walk(root: Path, own: Path) -> list[Found]:
    """`own` is Luna's data folder, which is left out. Raises OSError if `root` cannot be read."""
    found: list[Found] = []
    for each in _files(root, str(own)) if root.is_dir() else [_found(str(root), root.stat(), root)]:
        if each:
            found.append(each)
        if len(found) > MAX_FILES:
            raise InputError(f"{root} holds more than {MAX_FILES:,} files. Choose the folders inside it.")
    return found


def _files(root: Path, own: str) -> Iterator[Found | None]:
    folders = [str(root)]
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            if folder == str(root):
                raise
            yield Found(folder, "closed", f"It cannot be opened: {error.strerror}.")
            continue
        for entry in entries:
            hidden = entry.name.startswith((".", "~$")) or entry.name in _LEFT_OUT or entry.path == own
            try:
                status = entry.stat(follow_symlinks=False)
            except OSError:  # it has just gone
                continue
            junction = getattr(status, "st_reparse_tag", 0) == 0xA0000003
            if stat.S_ISDIR(status.st_mode) and not junction:
                folders += [entry.path] * (not hidden)
            elif not hidden or is_key_file(entry.name):
                yield _found(entry.path, status, root)


def _found(path: str, status: os.stat_result, root: Path) -> Found | None:
    if stat.S_ISREG(status.st_mode):
        # The change time too, since copying and syncing tools put the modified time back.
        return Found(path, f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}")
    if not stat.S_ISLNK(status.st_mode) and not stat.S_ISDIR(status.st_mode):
        return Found(path, "special", "It is not an ordinary file.")
    target = Path(os.path.realpath(path))
    if not os.path.exists(path):  # noqa: PTH110 - never raises
        return Found(path, "broken", "It is a link that leads nowhere.")
    if target.is_relative_to(root):
        return None  # it is found under its own name
    return Found(path, f"link {target!r}", "It is a link to outside this folder. Add what it leads to.")
