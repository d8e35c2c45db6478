"""Reading a safetensors checkpoint a few rows at a time, and quantising it with ggml's own code."""

import ctypes
import json
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gguf import GGMLQuantizationType, quant_shape_to_byte_shape
from numpy.typing import NDArray

from engine.models.llama_libraries import ggml

_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_ROWS_AT_ONCE = 512  # whole attention heads, and few enough to keep a phone's memory low
_MOST_THREADS = 8


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    path: Path
    offset: int
    dtype: str

    def floats(self, first: int = 0, count: int | None = None) -> NDArray[np.float32]:
        """So many rows, or all of them."""
        width, stored = int(np.prod(self.shape[1:])), np.dtype(_STORED_AS[self.dtype])
        rows = min(count or self.shape[0], self.shape[0] - first)
        raw = np.fromfile(
            self.path, stored, rows * width, offset=self.offset + first * width * stored.itemsize
        )
        # bfloat16 is the top half of a float32
        values = (raw.astype(np.uint32) << 16).view(np.float32) if self.dtype == "BF16" else raw
        return values.astype(np.float32, copy=False).reshape(rows, *self.shape[1:])


def tensors_in(folder: Path) -> Iterator[Tensor]:
    """The floating-point ones, over all the shards, in the order in which they are stored."""
    for path in sorted(folder.glob("*.safetensors")):
        with path.open("rb") as file:
            index = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            base = file.tell()
        found = [
            Tensor(name, tuple(entry["shape"]), path, base + entry["data_offsets"][0], entry["dtype"])
            for name, entry in index.items()
            if entry.get("dtype") in _STORED_AS
        ]
        yield from sorted(found, key=lambda tensor: tensor.offset)


def packed(tensor: Tensor, kind: GGMLQuantizationType, rotary_head: int = 0) -> NDArray[np.uint8]:
    """Its bytes in a GGUF file. `rotary_head` is the size of a head, for queries and keys.

    Transformers keeps each such head's pairs in two halves, and llama.cpp keeps them side by side.
    """
    if kind == GGMLQuantizationType.F32:
        return tensor.floats().view(np.uint8)
    out = np.empty(quant_shape_to_byte_shape(tensor.shape, kind), np.uint8)
    quantise = ggml("quantize_chunk", ctypes.c_size_t)
    quantise.argtypes = [ctypes.c_int, *[ctypes.c_void_p] * 2, *[ctypes.c_int64] * 3, ctypes.c_void_p]

    def fill(first: int) -> None:
        rows = tensor.floats(first, _ROWS_AT_ONCE)
        if rotary_head:
            rows = rows.reshape(-1, 2, rotary_head // 2, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)
        quantise(kind, rows.ctypes.data, out[first:].ctypes.data, 0, *rows.shape, None)

    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
        list(threads.map(fill, range(0, len(out), _ROWS_AT_ONCE)))
    return out
