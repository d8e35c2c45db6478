"""Finding the nearest vectors. They are kept at a byte a number, a quarter of their size as floats."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from engine.errors import InputError

Floats = NDArray[np.float32]
Ids = NDArray[np.int64]
_PART, _SHORT_LIST = 4096, 1000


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
    """Past a few thousand, the signs of the numbers pick a short list, and only that is scored in full."""

    def __init__(self) -> None:
        self._parts: list[tuple[Ids, NDArray[np.int8], NDArray[np.uint64]]] = []

    def add(self, ids: Sequence[int], blobs: Sequence[bytes]) -> None:
        numbers, rows = np.array(ids, np.int64), _rows(blobs)
        if self._parts and len(self._parts[-1][0]) < _PART:
            last = self._parts.pop()
            numbers, rows = np.concatenate([last[0], numbers]), np.concatenate([last[1], rows])
        self._parts.append((numbers, rows, _signs(rows)))

    def keep(self, ids: Sequence[int]) -> None:
        wanted = np.array(ids, np.int64)
        masks = ((np.isin(part[0], wanted), part) for part in self._parts)
        self._parts = [
            (ids[kept], rows[kept], signs[kept]) for kept, (ids, rows, signs) in masks if kept.any()
        ]

    def nearest(self, vector: Floats, count: int) -> dict[int, float]:
        if not self._parts:
            return {}
        own = _signs(vector[None])
        apart = [
            np.einsum("ij->i", np.bitwise_count(signs ^ own), dtype=np.uint16) for *_, signs in self._parts
        ]
        most = np.searchsorted(np.bincount(np.concatenate(apart)).cumsum(), max(_SHORT_LIST, 10 * count))
        near = [each <= most for each in apart]
        ids = np.concatenate([part[0][kept] for part, kept in zip(self._parts, near, strict=True)])
        rows = np.concatenate([part[1][kept] for part, kept in zip(self._parts, near, strict=True)]).astype(
            np.float32
        )
        # einsum, because a matrix product would wake BLAS's threads, which then spin beside llama.cpp's.
        scores = np.einsum("ij,j->i", rows, vector) / np.sqrt(np.einsum("ij,ij->i", rows, rows) + 1e-9)
        best = np.argsort(-scores, kind="stable")[:count]
        return dict(zip(ids[best].tolist(), scores[best].tolist(), strict=True))


def _signs(rows: NDArray[Any]) -> NDArray[np.uint64]:
    bits = np.packbits(rows > 0, axis=1)
    return np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))).view(np.uint64)


class VssVectors:
    """sqlite-vss, in a database of its own in memory. docs/notes.md says why it is not the default."""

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
