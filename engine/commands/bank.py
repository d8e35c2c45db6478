"""The bank of example phrases: which label, if any, a message is clearly nearest to."""

import hashlib
import re
import threading
import tomllib
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.files import replacing
from engine.paths import ASSETS
from engine.search.models import Embeddings

_LONGEST = 200  # characters. Nothing that the bank knows is longer, and embedding costs time
_FLOOR = 0.6
_FLOOR_IF_AGREED, _AGREEING = 0.5, 3  # when that many of the nearest examples share a label
_MARGIN = 0.04


class Bank:
    def __init__(self, embeddings: Embeddings, cache: Path) -> None:
        self._embeddings = embeddings
        self._cache = cache
        self._lock = threading.Lock()
        self._vectors: tuple[str, NDArray[np.float32]] | None = None
        labelled = tomllib.loads((ASSETS / "router.toml").read_text(encoding="utf-8"))
        pairs = [(label, line) for label, lines in labelled.items() for line in lines.strip().splitlines()]
        self._labels = np.array([label for label, _ in pairs])
        self._phrases = [line for _, line in pairs]
        self._exact = {_bare(line): label for label, line in pairs}
        self._english = {word for phrase in self._exact for word in phrase.split()}

    def label(self, text: str) -> str | None:
        if len(text) > _LONGEST:
            return None
        if (bare := _bare(text)) in self._exact:
            return self._exact[bare]
        # The embedder is English, and what it makes of other languages is not to be trusted.
        if 2 * sum(word in self._english for word in bare.split()) <= len(bare.split()):
            return None
        known = self.vectors()
        if known is None or (vector := self._embeddings.embed([text])) is None:
            return None
        scores = known @ vector[0]
        best = int(scores.argmax())
        rival = scores[self._labels != self._labels[best]].max()
        agreed = np.count_nonzero(scores > rival) >= _AGREEING
        floor = max(_FLOOR_IF_AGREED if agreed else _FLOOR, rival + _MARGIN)
        return str(self._labels[best]) if scores[best] >= floor else None

    def vectors(self) -> NDArray[np.float32] | None:
        """Made once for each embedder, and kept on disk."""
        with self._lock:
            if (identity := self._embeddings.identity) is None:
                return None
            if not self._vectors or self._vectors[0] != identity:
                name = hashlib.sha256("\n".join([identity, *self._phrases]).encode()).hexdigest()[:24]
                if (vectors := self._kept(self._cache / f"{name}.npy")) is None:
                    return None
                self._vectors = identity, vectors
            return self._vectors[1]

    def _kept(self, path: Path) -> NDArray[np.float32] | None:
        with suppress(OSError, ValueError, EOFError, SyntaxError):
            kept: NDArray[np.float32] = np.load(path)
            if len(kept) == len(self._phrases) and np.allclose((kept**2).sum(axis=1), 1, atol=1e-3):
                return kept
        if (vectors := self._embeddings.embed(self._phrases)) is not None:
            with suppress(OSError):
                for old in self._cache.glob("*.npy"):
                    old.unlink()
                with replacing(path) as scratch, scratch.open("wb") as file:
                    np.save(file, vectors)
        return vectors


def _bare(text: str) -> str:
    return " ".join(re.findall(r"\w+", re.sub(r"['’]|\bluna\b", "", text.lower())))
