"""Whether a message means what those sent in an emergency or in despair do, in words that no rule lists.

It also takes some everyday troubles for one. So it adds a line of advice, and never replaces the answer.
"""

import re
import threading
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.intents.example_phrases import Examples
from engine.search.models import Embeddings

_LABELS = ("urgent", "despair")
_RIDGE = 1.0
_FLOOR = 0.45  # a label's examples are fitted to 1, and the rest to 0
# To the embedder, musing on life is close to despairing of it.
_PERSONAL_OR_BLEAK = re.compile(
    r"(?i)\b(?:i|im|ive|me|my|myself|no|not|never|nothing|nobody|any ?more|cant|dont|wanna|done|tired)\b"
    r"|n['’]t\b"
)


class DangerClassifier:
    def __init__(self, embeddings: Embeddings, cache: Path) -> None:
        self._embeddings = embeddings
        self._examples = Examples("emergencies", embeddings, cache)
        self._fitted: tuple[NDArray[np.float32], NDArray[np.float32]] | None = None

    def warm(self, stop: threading.Event) -> None:
        self._examples.vectors(stop)

    def label(self, text: str) -> str | None:
        if not self._embeddings.reads(text) or (weights := self._weights()) is None:
            return None
        if (vector := self._embeddings.embed([text])) is None:
            return None
        scores = weights @ vector[0]
        label = _LABELS[scores.argmax()] if scores.max() >= _FLOOR else None
        return None if label == "despair" and not _PERSONAL_OR_BLEAK.search(text) else label

    def _weights(self) -> NDArray[np.float32] | None:
        """Ridge regression, fitted once for each embedder."""
        if (known := self._examples.vectors()) is None:
            return None
        if not self._fitted or self._fitted[0] is not known:
            sums = np.stack([known[self._examples.labels == each].sum(axis=0) for each in _LABELS], axis=1)
            weights = np.linalg.solve(known.T @ known + _RIDGE * np.eye(known.shape[1]), sums)
            self._fitted = known, weights.T.astype(np.float32)
        return self._fitted[1]
