"""The prompt cache on disk. It is only a cache: any file that is in doubt is deleted.

A file is llama.cpp's own state file, then the checkpoints, then a JSON note, the note's length, and a
CRC-32 of all that. llama.cpp aborts the process on a damaged state, so it sees none unchecked.
"""

import hashlib
import json
import logging
import shutil
import struct
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from engine.files import replacing
from engine.paths import Paths

if TYPE_CHECKING:  # deleting the caches should not load llama.cpp
    from engine.inference.cache import PromptCache

log = logging.getLogger(__name__)
MOST_FILES = 6
MOST_BYTES = 1_000_000_000
_SPARE = 200_000_000  # a cache never takes the last of the disk
_NUMBER = struct.Struct("<I")
_UNSOUND = (OSError, ValueError, KeyError, TypeError, struct.error)


def delete_saved(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def make_room(paths: Paths) -> None:
    """For a full disk."""
    delete_saved(paths.prompt_cache)
    delete_saved(paths.prefix_cache)


def _crc(file: BinaryIO, length: int) -> int:
    file.seek(0)
    crc = 0
    while length and (block := file.read(min(length, 1 << 20))):
        crc, length = zlib.crc32(block, crc), length - len(block)
    return crc


class SavedCaches:
    def __init__(
        self, folder: Path, identity: str, erasures: Callable[[], int], most: int = MOST_FILES
    ) -> None:
        """`identity` is all that the state's layout depends on: the model, llama.cpp and its settings."""
        self._folder = folder
        self._identity = identity
        self._most = most
        self._erasures = erasures

    def save(self, key: str, cache: "PromptCache", erasures: int) -> None:
        """`erasures` is the store's count from before the cache's text was read."""
        path = self._path(key)
        try:
            with replacing(path) as scratch:
                self._write(scratch, cache, erasures)
            if erasures != self._erasures():  # another process erased something meanwhile
                path.unlink()
            self._prune()
        except OSError as error:
            log.warning("The prompt cache was not saved: %s", error)

    def has(self, key: str, tokens: Sequence[int]) -> bool:
        with suppress(*_UNSOUND), self._path(key).open("rb") as file:
            return bool(self._note(file, file.seek(0, 2))["tokens"] == tokens)
        return False

    def size(self, key: str) -> int:
        with suppress(OSError):
            return self._path(key).stat().st_size
        return 0

    def restore(self, key: str, cache: "PromptCache", prompt: Sequence[int]) -> bool:
        """Load the key's cache if it spares more reading of `prompt` than what is in memory."""
        path = self._path(key)
        try:
            with path.open("rb") as file:
                size = file.seek(0, 2)
                note = self._note(file, size)
                lengths = [length for length, _ in note["checkpoints"]]
                in_memory = cache.usable(prompt, cache.tokens, list(cache.checkpoints))
                if cache.usable(prompt, note["tokens"], lengths) <= in_memory:
                    return False
                if _crc(file, size - _NUMBER.size) != _NUMBER.unpack(file.read())[0]:
                    raise ValueError("its checksum is wrong")
                file.seek(note["state_bytes"])
                checkpoints = {length: bytearray(file.read(count)) for length, count in note["checkpoints"]}
            cache.clear()
            if cache.runtime.restore(path) != note["tokens"]:
                cache.clear()
                raise ValueError("llama.cpp refused it")
            cache.tokens, cache.checkpoints = note["tokens"], checkpoints
            return True
        except FileNotFoundError:
            return False
        except _UNSOUND as error:
            log.warning("A saved prompt cache was thrown away, and the chat will be read again: %s", error)
            with suppress(OSError):
                path.unlink()
            return False

    def _note(self, file: BinaryIO, size: int) -> Any:
        end = file.seek(size - 2 * _NUMBER.size)
        (length,) = _NUMBER.unpack(file.read(_NUMBER.size))
        file.seek(end - length)
        note = json.loads(file.read(length))
        if note["erasures"] != self._erasures():
            raise ValueError("it is from before an erase")
        return note

    def _write(self, path: Path, cache: "PromptCache", erasures: int) -> None:
        if shutil.disk_usage(path.parent).free < _SPARE + cache.runtime.state_size():
            raise OSError("the disk is nearly full")
        path.touch(mode=0o600)
        written = cache.runtime.save(path, cache.tokens)
        if not written or path.stat().st_size != written:
            raise OSError("llama.cpp could not write all of it")
        checkpoints = [(length, len(state)) for length, state in cache.checkpoints.items()]
        note = {
            "erasures": erasures,
            "state_bytes": written,
            "tokens": cache.tokens,
            "checkpoints": checkpoints,
        }
        encoded = json.dumps(note).encode()
        with path.open("r+b") as file:
            file.seek(written)
            file.writelines([*cache.checkpoints.values(), encoded, _NUMBER.pack(len(encoded))])
            file.write(_NUMBER.pack(_crc(file, file.tell())))

    def _prune(self) -> None:
        total = 0
        newest_first = sorted(self._folder.glob("*.state"), key=lambda path: -path.stat().st_mtime)
        for count, path in enumerate(newest_first):
            total += path.stat().st_size
            if count and (count >= self._most or total > MOST_BYTES):
                path.unlink()
        for path in self._folder.glob("*.tmp"):  # left by a process that was killed while saving
            if path.stat().st_mtime < time.time() - 600:
                path.unlink()

    def _path(self, key: str) -> Path:
        return self._folder / f"{hashlib.sha256(f'{self._identity} {key}'.encode()).hexdigest()[:24]}.state"
