"""Writing files so that a crash or a full disk never leaves half of one."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from engine.errors import DiskFullError, StoreError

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


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{path.name}.{os.getpid()}.tmp")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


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
