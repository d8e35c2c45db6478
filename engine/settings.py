"""This device's settings. They never sync."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from engine.errors import NewerFormatError, StoreError
from engine.files import disk_errors, patiently, replacing

FORMAT = 1
_KINDS = {bool: "true or false", int: "a whole number", str: "text in quotes", dict: "an object in braces"}
_SETTLED = 2.5  # seconds: more than any file system's clock takes to tick


class Settings:
    """One JSON object, checked afresh each time because the app and the command line share it.

    Keys that this version does not know are kept.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._held: tuple[tuple[int, ...], bytes] = (), b""

    def get(self, key: str, default: Any) -> Any:
        """The value, or `default` if there is none. One of another type is an error."""
        if not isinstance(value := self.any(key, default), type(default)):
            raise self.refusal(key, _KINDS[type(default)])
        return value

    def any(self, key: str, default: Any) -> Any:
        return default if (value := self._read().get(key)) is None else value

    def refusal(self, key: str, wanted: str) -> StoreError:
        return StoreError(f'In {self._path}, "{key}" should be {wanted}. Mend it, or delete that key.')

    def set(self, key: str, value: Any) -> None:
        with self.editing() as values:
            values[key] = value

    def set_entry(self, key: str, name: str, value: Any) -> None:
        """Change one entry of an object-valued setting. None removes it."""
        with self.editing() as values:
            entries = {**self.get(key, {}), name: value}
            values[key] = {name: value for name, value in entries.items() if value is not None}

    @contextmanager
    def editing(self) -> Iterator[dict[str, Any]]:
        """The whole object, to change in place. No other process can meanwhile."""
        with disk_errors("save the settings"):
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with disk_errors("save the settings"), FileLock(f"{self._path}.lock", timeout=10):
            values = self._read()
            yield values
            with replacing(self._path) as scratch:
                scratch.touch(mode=0o600)
                scratch.write_text(json.dumps({**values, "format": FORMAT}, indent=2), encoding="utf-8")

    def _read(self) -> dict[str, Any]:
        data = b""
        with disk_errors(f"read {self._path}"), suppress(FileNotFoundError, NotADirectoryError):
            data = patiently(self._bytes)
        try:
            values = json.loads(data) if data.strip() else {}  # from bytes, so BOMs and UTF-16 work
            if not isinstance(values, dict) or not isinstance(values.get("format", FORMAT), int):
                raise ValueError("it should hold one JSON object")
        except ValueError as error:
            raise StoreError(
                f"{self._path} cannot be read ({error}). Mend it, or delete it to go back to the defaults."
            ) from error
        if values.get("format", FORMAT) > FORMAT:
            raise NewerFormatError(f"{self._path} was written by a newer Luna. Update Luna to open it.")
        return values

    def _bytes(self) -> bytes:
        """A turn asks dozens of times. A file that has only just changed could again, with the same stamp."""
        status, (known, data) = self._path.stat(), self._held
        stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        if stamp != known:
            data = self._path.read_bytes()
            self._held = stamp if time.time() - status.st_mtime > _SETTLED else (), data
        return data
