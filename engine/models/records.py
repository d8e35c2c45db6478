"""What happened when each model file was last loaded, so that one that crashes is not loaded again."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from engine.files import replacing
from engine.models.header import Header


class LoadRecords:
    """Kept by the file's fingerprint: a mended or replaced file starts with a clean record."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, header: Header) -> dict[str, Any]:
        try:
            record = json.loads(self._path(header, "json").read_bytes())
        except (OSError, ValueError):
            return {}
        return record if isinstance(record, dict) else {}

    def set(self, header: Header, **record: Any) -> None:
        # A record that cannot be written costs only a repeated trial.
        with suppress(OSError), replacing(self._path(header, "json")) as scratch:
            scratch.write_text(json.dumps(record), encoding="utf-8")

    def set_aside(self, header: Header) -> str | None:
        """Why the file is not to be loaded, if there is a reason."""
        return self.get(header).get("set_aside")

    def forgive(self, header: Header) -> None:
        if self.set_aside(header):
            self.set(header)

    @contextmanager
    def loading(self, header: Header) -> Iterator[bool]:
        """Leave a marker for the length of a load. Yields whether the last load left its marker behind.

        The lock tells a crash apart from another process that is loading the same file now.
        """
        marker = self._path(header, "loading")
        lock = FileLock(self._path(header, "lock"))
        crashed = False
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            lock.acquire()
            crashed = marker.exists()
            marker.touch()
        try:
            yield crashed
        finally:
            with suppress(OSError):
                marker.unlink()
            lock.release()

    def _path(self, header: Header, suffix: str) -> Path:
        return self._folder / f"{header.fingerprint}.{suffix}"
