"""Writing files so that a crash or a full disk never leaves half of one."""

import errno
import hashlib
import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

from engine.errors import DiskFullError, StoreError

T = TypeVar("T")
_WAITS = (0.01, 0.05, 0.2, 0.5, 1.0)
_LEAST_ROOM = 20_000_000  # bytes
_FULL = {errno.ENOSPC, errno.EFBIG, errno.EDQUOT}


@contextmanager
def disk_errors(doing: str) -> Iterator[None]:
    """Translate the system's errors. `doing` completes "could not ..."."""
    try:
        yield
    except OSError as error:
        if error.errno in _FULL:
            message = f"The disk is full, so Luna could not {doing}. Free some space and try again."
            raise DiskFullError(message) from error
        raise StoreError(f"Luna could not {doing}: {error.strerror or error}.") from error


def is_full(folder: Path) -> bool:
    """Whether its disk has too little room left for ordinary use."""
    return folder.is_dir() and shutil.disk_usage(folder).free < _LEAST_ROOM


def patiently(act: Callable[[], T]) -> T:
    """Windows refuses to replace a file that is being read or scanned, and to read one that is being
    replaced.
    """
    for wait in _WAITS if sys.platform == "win32" else ():
        try:
            return act()
        except PermissionError:
            time.sleep(wait)
    return act()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{path.name}.{os.getpid()}-{threading.get_native_id()}.tmp")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        patiently(lambda: scratch.replace(path))
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with disk_errors(f"write {path}"), replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_private(path: Path, pieces: Iterable[bytes]) -> None:
    """Readable by this user alone."""
    with disk_errors(f"write {path}"), replacing(path) as scratch:
        scratch.touch(mode=0o600)
        with scratch.open("wb") as out:
            out.writelines(pieces)


@lru_cache(maxsize=16)
def sha256_of(path: Path, version: object) -> str:
    """It is remembered, so `version` has to change when the file does."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def typed_path(typed: str | Path) -> Path:
    """A path as people paste it: in quotes, with ~, or as a file: address."""
    text = str(typed).strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        text = text[1:-1]
    if text.startswith("file:"):
        from urllib.request import url2pathname  # slow to import

        text = url2pathname(urlsplit(text).path)
    return Path(os.path.abspath(os.path.expanduser(text)))  # noqa: PTH100, PTH111 - these never raise


def size_text(size: float) -> str:
    """A size as people say it: 145 MB, 2.7 GB."""
    if size >= 1e9:
        return f"{size / 1e9:.1f} GB"
    if size >= 1e6:
        return f"{size / 1e6:.0f} MB"
    return f"{size / 1e3:.0f} KB" if size >= 1e3 else f"{size:.0f} bytes"
