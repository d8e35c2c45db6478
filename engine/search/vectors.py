"""Finding the nearest vectors. They are kept at a byte a number, a quarter of their size as floats."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from engine.errors import InputError

Floats = NDArray[np.float32]
Ids = NDArray[np.int64]
_BLOCK = 512  # rows turned into floats at a time, which then stay in the processor's cache


def packed(vector: Floats) -> bytes:
    return np.round(vector * (127 / max(np.abs(vector).max(), 1e-9))).astype(np.int8).tobytes()


def unpacked(blobs: Sequence[bytes]) -> Floats:
    """Rows of length 1."""
    rows = _rows(blobs).astype(np.float32)
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
    return rows


def _rows(blobs: Sequence[bytes]) -> NDArray[np.int8]:
    return np.frombuffer(b"".join(blobs), np.int8).reshape(len(blobs), -1)


class Vectors(Protocol):
    def add(self, ids: Sequence[int], blobs: Sequence[bytes]) -> None: ...

    def keep(self, ids: Sequence[int]) -> None:
        """Drop all others."""

    def nearest(self, vector: Floats, count: int) -> dict[int, float]:
        """Ids and their cosines, best first."""


class NumpyVectors:
    def __init__(self) -> None:
        self._blocks: list[tuple[Ids, NDArray[np.int8], Floats]] = []

    def add(self, ids: Sequence[int], blobs: Sequence[bytes]) -> None:
        numbers, rows = np.array(ids, np.int64), _rows(blobs)
        if self._blocks and len(self._blocks[-1][0]) < _BLOCK:
            last = self._blocks.pop()
            numbers, rows = np.concatenate([last[0], numbers]), np.concatenate([last[1], rows])
        for start in range(0, len(rows), _BLOCK):
            block = rows[start : start + _BLOCK]
            floats = block.astype(np.float32)
            scales = 1 / np.maximum(np.sqrt(np.einsum("ij,ij->i", floats, floats)), 1e-9)
            self._blocks.append((numbers[start : start + _BLOCK], block, scales))

    def keep(self, ids: Sequence[int]) -> None:
        wanted, blocks = set(ids), []
        for block in self._blocks:
            kept = np.array([number in wanted for number in block[0].tolist()], bool)
            if kept.any():
                blocks.append(block if kept.all() else (block[0][kept], block[1][kept], block[2][kept]))
        self._blocks = blocks

    def nearest(self, vector: Floats, count: int) -> dict[int, float]:
        if not self._blocks:
            return {}
        # einsum, because a matrix product would wake BLAS's threads, which then spin beside llama.cpp's.
        scores = np.concatenate(
            [np.einsum("ij,j->i", rows.astype(np.float32), vector) * scale for _, rows, scale in self._blocks]
        )
        best = np.argpartition(-scores, min(count, len(scores)) - 1)[:count]
        best = best[np.argsort(-scores[best], kind="stable")]
        ids = np.concatenate([block[0] for block in self._blocks])
        return dict(zip(ids[best].tolist(), scores[best].tolist(), strict=True))


class VssVectors:
    """sqlite-vss, in a database of its own in memory. docs/memory.md says why it is not the default."""

    def __init__(self) -> None:
        import apsw

        self._connection = apsw.Connection(":memory:")
        self._ids: set[int] = set()
        try:
            import sqlite_vss

            self._connection.enable_load_extension(True)
            self._connection.load_extension(sqlite_vss.vector_loadable_path())
            self._connection.load_extension(sqlite_vss.vss_loadable_path())
        except (ImportError, apsw.Error) as error:
            raise InputError(
                f"sqlite-vss cannot be used ({error}). It needs Luna's `vss` extra, and on Linux the "
                "system's BLAS and LAPACK."
            ) from error

    def add(self, ids: Sequence[int], blobs: Sequence[bytes]) -> None:
        rows = unpacked(blobs)
        self._connection.execute(f"CREATE VIRTUAL TABLE IF NOT EXISTS v USING vss0(e({rows.shape[1]}))")
        self._many("INSERT INTO v (rowid, e) VALUES (?, ?)", zip(ids, map(bytes, rows), strict=True))
        self._ids |= set(ids)

    def keep(self, ids: Sequence[int]) -> None:
        if gone := self._ids - set(ids):
            self._many("DELETE FROM v WHERE rowid = ?", ((number,) for number in gone))
            self._ids -= gone

    def nearest(self, vector: Floats, count: int) -> dict[int, float]:
        if not self._ids:  # searching an empty table aborts the process
            return {}
        query = "SELECT rowid, 1 - distance / 2 FROM v WHERE vss_search(e, vss_search_params(?, ?))"
        return dict(self._connection.execute(query, (vector.tobytes(), min(count, len(self._ids)))))

    def _many(self, sql: str, rows: Any) -> None:
        with self._connection:
            self._connection.executemany(sql, rows)


BACK_ENDS: dict[str, type[Vectors]] = {"numpy": NumpyVectors, "vss": VssVectors}
