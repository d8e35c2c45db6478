"""A file of labelled example phrases in `assets`, and their vectors."""

import hashlib
import threading
import tomllib
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.files import replacing
from engine.paths import ASSETS
from engine.search.models import Embeddings

_AT_A_TIME = 8


class Examples:
    def __init__(self, name: str, embeddings: Embeddings, cache: Path) -> None:
        self._name = name
        self._embeddings = embeddings
        self._cache = cache
        self._lock = threading.Lock()
        self._vectors: tuple[str, NDArray[np.float32]] | None = None
        self._begun: dict[Path, list[NDArray[np.float32]]] = {}

    @cached_property
    def _pairs(self) -> list[tuple[str, str]]:
        labelled = tomllib.loads((ASSETS / f"{self._name}.toml").read_text(encoding="utf-8"))
        return [(label, line) for label, lines in labelled.items() for line in lines.strip().splitlines()]

    @cached_property
    def labels(self) -> NDArray[np.str_]:
        return np.array([label for label, _ in self._pairs])

    @cached_property
    def phrases(self) -> list[str]:
        return [line for _, line in self._pairs]

    def vectors(self, stop: threading.Event | None = None) -> NDArray[np.float32] | None:
        """Made once for each embedder, and kept on disk. After a stop, the next call carries on."""
        with self._lock:
            if (identity := self._embeddings.identity) is None:
                return None
            if not self._vectors or self._vectors[0] != identity:
                digest = hashlib.sha256("\n".join([identity, *self.phrases]).encode()).hexdigest()[:24]
                if (vectors := self._kept(self._cache / f"{self._name}-{digest}.npy", stop)) is None:
                    return None
                self._vectors = identity, vectors
            return self._vectors[1]

    def _kept(self, path: Path, stop: threading.Event | None) -> NDArray[np.float32] | None:
        with suppress(OSError, ValueError, EOFError, SyntaxError):
            kept: NDArray[np.float32] = np.load(path)
            if len(kept) == len(self.phrases) and np.allclose((kept**2).sum(axis=1), 1, atol=1e-3):
                return kept
        if (vectors := self._embedded(path, stop)) is not None:
            with suppress(OSError):
                for old in self._cache.glob(f"{self._name}-*.npy"):
                    old.unlink()
                with replacing(path) as scratch, scratch.open("wb") as file:
                    np.save(file, vectors)
        return vectors

    def _embedded(self, path: Path, stop: threading.Event | None) -> NDArray[np.float32] | None:
        parts = self._begun.setdefault(path, [])
        for start in range(len(parts) * _AT_A_TIME, len(self.phrases), _AT_A_TIME):
            if stop and stop.is_set():
                return None
            if (part := self._embeddings.embed(self.phrases[start : start + _AT_A_TIME])) is None:
                return None
            parts.append(part)
        return np.concatenate(self._begun.pop(path))
