"""Reading and editing text files, only inside the folders that the user has granted."""

import difflib
import hashlib
import os
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from engine.errors import InputError
from engine.files import disk_errors, replacing, size_text, typed_path
from engine.paths import Paths
from engine.settings import Settings
from engine.text_files import encoding_of, readable
from engine.tools.tool import Caller, Tool, tool

MAX_BYTES = 1_000_000
KEPT_BACKUPS = 100
_PAGE = 3000
_MOST_NAMES = 100


class Files:
    def __init__(self, paths: Paths, settings: Settings) -> None:
        self._paths = paths
        self._settings = settings

    def folders(self) -> list[Path]:
        return [Path(folder) for folder in self._settings.get("folders", {})]

    def grant(self, folder: str | Path) -> Path:
        path = Path(os.path.realpath(typed_path(folder)))
        if not str(folder).strip() or not os.path.isdir(path):  # noqa: PTH112 - never raises
            raise InputError(
                f"There is no folder at {path}." if str(folder).strip() else "Give a folder's path."
            )
        self._settings.set_entry("folders", str(path), True)
        return path

    def revoke(self, folder: str | Path) -> None:
        typed = typed_path(folder)
        path = typed if typed in self.folders() else Path(os.path.realpath(typed))
        if path not in self.folders():
            raise InputError(f"{path} is not one of the folders that Luna may use.")
        self._settings.set_entry("folders", str(path), None)
        self._settings.set_entry("always_allowed", f"edit_file:{path}", None)

    def tools(self) -> list[Tool]:
        read = tool(self.read_file)
        about = f"{read.spec.description} The folders are: {', '.join(map(str, self.folders()))}"
        return [replace(read, spec=replace(read.spec, description=about)), tool(self.edit_file)]

    def read_file(self, _: Caller, path: str, line: Annotated[int, "the line to start at"] = 1) -> str:
        """Read a text file, or list a folder."""
        file, _folder = self._inside(path)
        with disk_errors(f"read {file}"):
            if file.is_dir():
                names = sorted(each.name + "/" * each.is_dir() for each in file.iterdir())
                more = len(names) - _MOST_NAMES
                return (
                    "\n".join(names[:_MOST_NAMES] + [f"…and {more} more."] * (more > 0))
                    or "The folder is empty."
                )
        data = self._bytes(file)
        if data is None:
            raise InputError(f"There is no file at {file}. Read its folder to see what is there.")
        lines = readable(data, file.name).splitlines(keepends=True)
        if not 1 <= line <= max(len(lines), 1):
            raise InputError(f"The file has lines 1 to {len(lines)}.")
        page = "".join(lines[line - 1 :])
        if len(page) <= _PAGE:
            return page or "The file is empty."
        whole = page[:_PAGE].rpartition("\n")[0] or page[:_PAGE]
        return (
            f"{whole}\n[The file has {len(lines)} lines. Read on from line {line + len(whole.splitlines())}.]"
        )

    def edit_file(
        self,
        caller: Caller,
        path: str,
        old: Annotated[str, "the exact text to replace, which must occur once; empty to make a new file"],
        new: str,
    ) -> str:
        """Replace one piece of a text file. The user sees the change first."""
        file, folder = self._inside(path)
        before = self._bytes(file)
        encoding = encoding_of(before or b"", file.name)
        text = (before or b"").decode(encoding, "surrogateescape")  # so that a stray byte is written back
        edited = _replaced(text, old, new, exists=before is not None)
        try:
            after = edited.encode(encoding, "surrogateescape")
        except UnicodeError:
            raise InputError(f"{file.name} is saved as {encoding}, which cannot hold that text.") from None
        if len(after) > MAX_BYTES:
            raise InputError(f"That would take the file past the limit of {size_text(MAX_BYTES)}.")
        diff = "\n".join(
            list(difflib.unified_diff(text.splitlines(), edited.splitlines(), lineterm="", n=2))[2:]
        )
        verb = "Create" if before is None else "Change"
        caller.allow(f"edit_file:{folder}", f"{verb} {file}?", diff, f"Edits in {folder}")
        if self._inside(path)[0] != file or self._bytes(file) != before:
            raise InputError("The file changed while the user was deciding. Read it again.")
        backup = None if before is None else self._back_up(file, before)
        self._write(file, after)
        undo = {"path": str(file), "backup": backup, "hash": hashlib.sha256(after).hexdigest()}
        caller.did(f"{verb}d {file}", "file", undo)
        return f"{verb}d {file}:\n{diff}"

    def undo(self, record: Mapping[str, Any]) -> None:
        file, _ = self._inside(record["path"])
        kept = self._paths.file_backups / Path(record["backup"]).name if record["backup"] else None
        if kept and not kept.is_file():
            raise InputError(f"The backup of {file.name} is not on this device any more.")
        if hashlib.sha256(self._bytes(file) or b"").hexdigest() != record["hash"]:
            where = f" The version from before is at {kept}." if kept else ""
            raise InputError(f"{file} has changed since, so Luna has left it alone.{where}")
        with disk_errors(f"restore {file}"):
            if kept:
                self._write(file, kept.read_bytes())
            else:
                file.unlink(missing_ok=True)

    def _inside(self, path: str) -> tuple[Path, Path]:
        """The real file behind every link and "..", and the granted folder that holds it."""
        folders = self.folders()
        if "\0" in path:  # Windows resolves such a path without complaint
            raise InputError("That is not a usable path: it holds a null character.")
        try:
            given = Path(os.path.expanduser(path.strip()))  # noqa: PTH111 - never raises
            tried = [folder / given for folder in folders]
            tried += [folder.parent / given for folder in folders if given.parts[:1] == (folder.name,)]
            for exists in (os.path.lexists, lambda each: os.path.isdir(each.parent), bool):  # noqa: PTH112
                if found := [each for each in tried if exists(each)]:
                    break
            reals = {Path(os.path.realpath(each)) for each in found}
        except (OSError, ValueError) as error:
            raise InputError(f"That is not a usable path ({error}).") from None
        if len(reals) > 1:
            raise InputError(
                "That could be in several folders. Give its whole path, in one of: "
                f"{', '.join(map(str, folders))}"
            )
        real = next(iter(reals), None)
        folder = next((each for each in folders if real and real.is_relative_to(each)), None)
        if real is None or folder is None:
            raise InputError(
                f"That is outside the folders that Luna may use: {', '.join(map(str, folders)) or 'none'}."
            )
        # Her own settings hold what she is allowed to do. By identity, since a disk may ignore case.
        for above in (real, *real.parents):
            with suppress(OSError):
                if above.samefile(self._paths.home):
                    raise InputError("That is Luna's own data, which no tool may touch.")
        return real, folder

    @staticmethod
    def _bytes(file: Path) -> bytes | None:
        with disk_errors(f"read {file}"):
            if not file.exists():
                return None
            if not file.is_file():
                raise InputError(f"{file} is not an ordinary file.")
            if (size := file.stat().st_size) > MAX_BYTES:
                raise InputError(
                    f"{file.name} is {size_text(size)}, and the limit is {size_text(MAX_BYTES)}."
                )
            return file.read_bytes()

    def _back_up(self, file: Path, data: bytes) -> str:
        folder, name = self._paths.file_backups, f"{time.time_ns()}-{file.name[-60:]}"
        with disk_errors(f"back up {file.name}"):
            with replacing(folder / name) as scratch:
                scratch.write_bytes(data)
            for old in sorted(folder.iterdir())[:-KEPT_BACKUPS]:
                old.unlink(missing_ok=True)
        return name

    @staticmethod
    def _write(file: Path, data: bytes) -> None:
        if file.exists() and not os.access(file, os.W_OK):
            raise InputError(f"{file} is read-only.")
        # "x", so as never to write through a link that somebody left at the scratch file's name.
        with disk_errors(f"write {file}"), replacing(file) as scratch, scratch.open("xb") as out:
            if file.exists():
                shutil.copymode(file, scratch)
            out.write(data)


def _replaced(text: str, old: str, new: str, *, exists: bool) -> str:
    if "\r\n" in text and "\n" not in text.replace("\r\n", ""):
        old, new = (each.replace("\r\n", "\n").replace("\n", "\r\n") for each in (old, new))
    if old == new:
        raise InputError("`old` and `new` are the same, so there is nothing to change.")
    if not old and not text:
        return new
    if not exists:
        raise InputError("There is no such file.")
    if not old or (count := text.count(old)) == 0:
        raise InputError("`old` must be text that is in the file. Read the file, and copy it exactly.")
    if count > 1:
        raise InputError(f"`old` occurs {count} times. Include more of the text around it.")
    return text.replace(old, new)
