"""Reading and checking a GGUF file's header, before llama.cpp, which aborts on a bad one, sees it.

gguf.GGUFReader builds a numpy array for every vocabulary entry, which takes seconds; this skips them.
"""

import hashlib
import math
import mmap
import re
import struct
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from engine.errors import ModelError
from engine.files import size_text
from engine.models.catalogue import ModelRole

_SCALARS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_STRING, _ARRAY = 8, 9
_LONG_ARRAY = 1024
_RANK_POOLING = 4
_LENGTH = struct.Struct("<Q")
PART = re.compile(r"-(\d{5})-of-(\d{5})$")
"""Ends the stem of each file of a model that is split."""
PIECES, PIECE_SCORES = "luna.pieces", "luna.piece_scores"
"""A vocabulary that llama.cpp is not shown."""


@dataclass(frozen=True)
class Header:
    path: Path
    size: int
    values: dict[str, Any]
    """The metadata. A long array stands as a `range` of its length, unless it was asked for."""
    fingerprint: str
    """Changes when the file does."""
    tables: dict[str, tuple[int, int]]
    """For each table that tokens are looked up in: where in the file it starts, and its type."""
    parameters: int

    @property
    def architecture(self) -> str:
        return str(self.values["general.architecture"])

    @property
    def template(self) -> str | None:
        template = self.values.get("tokenizer.chat_template")
        return template if isinstance(template, str) else None

    @property
    def role(self) -> ModelRole:
        pooling = self.number("pooling_type")
        if pooling == _RANK_POOLING:
            return "reranker"
        if PIECES in self.values:
            return "multilingual"
        causal = self.values.get(f"{self.architecture}.attention.causal", True)
        return "chat" if causal and not pooling else "embedder"

    def number(self, key: str, default: int = 0) -> int:
        """One of the architecture's sizes; of a size given per layer, the largest."""
        value = self.values.get(f"{self.architecture}.{key}", default)
        value = max(value, default=default) if isinstance(value, list) else value
        return value if isinstance(value, int) else default


def read_header(path: Path, *, long_arrays: bool = False) -> Header:
    """Raises ModelError, naming the fault, for a file that is missing, cut short or not GGUF.

    The first file of a split model stands for them all.
    """
    first, paths = _one_file(path, long_arrays), parts_of(path)
    if first.values.get("split.no"):
        raise ModelError(f"{path.name} is a later part of a split model. Choose {paths[0].name}.")
    if (count := first.values.get("split.count") or 1) == 1:
        return first
    if count != len(paths) or (gone := next((each for each in paths if not each.is_file()), None)):
        missing = f"{gone.name} is not beside it" if count == len(paths) and gone else "it has been renamed"
        raise ModelError(f"{path.name} is the first of {count} parts, and {missing}.")
    parts = [first, *(_one_file(each, False) for each in paths[1:])]
    return replace(
        first,
        size=sum(each.size for each in parts),
        fingerprint=hashlib.sha256(" ".join(each.fingerprint for each in parts).encode()).hexdigest()[:20],
        parameters=sum(each.parameters for each in parts),
    )


def parts_of(path: Path) -> list[Path]:
    """By its name, all the files of the model that it belongs to."""
    split = PART.search(path.stem)
    return split_paths(path.with_stem(path.stem[: split.start()] or "_"), int(split[2])) if split else [path]


def split_paths(path: Path, count: int) -> list[Path]:
    """As llama.cpp looks for them."""
    return [
        path.with_name(f"{path.stem}-{at:05}-of-{count:05}{path.suffix}")
        for at in range(1, max(count, 1) + 1)
    ]


def _one_file(path: Path, long_arrays: bool) -> Header:
    try:
        if path.is_dir():
            raise ModelError(f"{path} is a folder. Choose a .gguf file.")
        status = path.stat()
        read = _read.__wrapped__ if long_arrays else _read
        return read(path, status.st_size, status.st_mtime_ns, long_arrays)
    except FileNotFoundError:
        raise ModelError(f"There is no file at {path}.") from None
    except (OSError, ValueError) as error:
        raise ModelError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from error


@lru_cache(maxsize=32)
def _read(path: Path, size: int, modified: int, long_arrays: bool) -> Header:
    again = "Download it again."
    if size == 0:
        raise ModelError(f"{path.name} is empty. {again}")
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data[:4] != b"GGUF":
            raise ModelError(f"{path.name} is not a GGUF model file. {_what_it_is(data[:200])}")
        reader = _Reader(data, long_arrays)
        try:
            values, needed = reader.header()
        except (EOFError, struct.error):
            raise ModelError(f"{path.name} is cut short or damaged in its header. {again}") from None
        except ValueError as error:
            raise ModelError(f"{path.name} is damaged: {error}. {again}") from None
        digest = hashlib.sha256(data[: reader.at] + f"{size} {modified}".encode()).hexdigest()[:20]
        blank = needed <= size and _ends_blank(data, needed, reader.last_tensor)
    if blank:
        raise ModelError(f"{path.name} ends in zeros, as a download that was cut off does. {again}")
    if needed > size:
        raise ModelError(
            f"{path.name} is cut short: {size_text(needed - size)} of its {size_text(needed)} is missing. "
            + again
        )
    return Header(path, size, values, digest, reader.tables, reader.parameters)


def _ends_blank(data: mmap.mmap, end: int, last_tensor: int) -> bool:
    """A small tensor, or a table's spare rows, can be all zeros in a sound file."""
    length = min(max(last_tensor, 1 << 16), 1 << 22)
    return (
        end > length and not data[end - 4096 : end].strip(b"\0") and data[end - length : end] == bytes(length)
    )


def _what_it_is(start: bytes) -> str:
    if start.startswith(b"version https://git-lfs"):
        return "It is a Git LFS pointer: download the file that it points to."
    if start.lstrip()[:1] == b"<":
        return "It is a web page: use the site's download link instead of saving the page."
    return "Luna runs models whose names end in .gguf."


class _Reader:
    def __init__(self, data: mmap.mmap, long_arrays: bool) -> None:
        self._data = data
        self._long_arrays = long_arrays
        self.at = 4
        self.parameters = self.last_tensor = 0
        self.tables: dict[str, tuple[int, int]] = {}

    def header(self) -> tuple[dict[str, Any], int]:
        """The metadata, and the least size that the file's tensors need."""
        version, tensors, pairs = self._take("IQQ")
        if version not in (2, 3):
            raise ValueError(f"it claims GGUF version {version}, and Luna reads 2 and 3")
        values: dict[str, Any] = {}
        for _ in range(self._count(pairs)):
            key = self._string()
            if not key or key in values:
                raise ValueError("a metadata key is empty or appears twice")
            values[key] = self._value(*self._take("I"))
        if not isinstance(values.get("general.architecture"), str) and not values.get("split.no"):
            raise ValueError("it names no architecture")
        alignment = values.get("general.alignment", 32)
        if not isinstance(alignment, int) or alignment.bit_count() != 1:
            raise ValueError("its alignment is not a power of two")
        end = max((self._tensor_end() for _ in range(self._count(tensors))), default=0)
        base = self.at + -self.at % alignment
        self.tables = {name: (base + offset, kind) for name, (offset, kind) in self.tables.items()}
        return values, base + end if end else self.at

    def _tensor_end(self) -> int:
        from gguf.constants import GGML_QUANT_SIZES

        name = self._string()
        (rank,) = self._take("I")
        if not 1 <= rank <= 4:
            raise ValueError(f"tensor {name[:40]!r} has {rank} dimensions")
        *shape, kind, offset = self._take(f"{rank}QIQ")
        self.parameters += math.prod(shape)
        if name.startswith(("token_", "position_")):
            self.tables[name] = offset, kind
        # A type newer than the gguf package is left for llama.cpp to judge.
        block, block_bytes = GGML_QUANT_SIZES.get(kind, (1, 0))
        self.last_tensor = math.prod(shape) // block * block_bytes
        return int(offset + self.last_tensor)

    def _value(self, kind: int) -> Any:
        if kind == _STRING:
            return self._string()
        if kind != _ARRAY:
            return self._take(self._scalar(kind))[0]
        kind, count = self._take("IQ")
        wanted = self._count(count) <= _LONG_ARRAY or self._long_arrays
        if wanted and kind == _STRING:
            return [self._string() for _ in range(count)]
        if wanted:
            return list(self._take(f"{count}{self._scalar(kind)}"))
        if kind == _STRING:
            at, data, length, size = self.at, self._data, _LENGTH.unpack_from, len(self._data)
            for _ in range(count):
                at += 8 + length(data, at)[0]
                if at > size:
                    raise EOFError
            self.at = at
        else:
            self.at += count * struct.calcsize(self._scalar(kind))
        return range(count)

    @staticmethod
    def _scalar(kind: int) -> str:
        if kind not in _SCALARS:
            raise ValueError(f"its metadata has an unknown type, {kind}")
        return _SCALARS[kind]

    def _string(self) -> str:
        length = self._count(*self._take("Q"))
        if length > 1 << 26:
            raise ValueError("a metadata string is impossibly long")
        self.at += length
        return self._data[self.at - length : self.at].decode(errors="replace")

    def _count(self, count: int) -> int:
        if count > len(self._data) - self.at:
            raise EOFError
        return count

    def _take(self, layout: str) -> tuple[Any, ...]:
        values = struct.unpack_from(f"<{layout}", self._data, self.at)
        self.at += struct.calcsize(f"<{layout}")
        return values
