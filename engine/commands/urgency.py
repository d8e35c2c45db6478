"""Whether a message means what those sent in an emergency or in despair do, in words that no rule lists.

It also takes some everyday troubles for one. So it adds a line of advice, and never replaces the answer.
"""

import re
import threading
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.commands.examples import Examples
from engine.search.models import Embeddings

_LABELS = ("urgent", "despair")
_RIDGE, _CLOSE = 1.0, 1e-8
_FLOOR = 0.45  # a label's examples are fitted to 1, and the rest to 0
# To the embedder, musing on life is close to despairing of it.
_PERSONAL_OR_BLEAK = re.compile(
    r"(?i)\b(?:i|im|ive|me|my|myself|no|not|never|nothing|nobody|any ?more|cant|dont|wanna|done|tired)\b"
    r"|n['’]t\b"
)


class Urgency:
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
        """Fitted once for each embedder."""
        if (known := self._examples.vectors()) is None:
            return None
        if not self._fitted or self._fitted[0] is not known:
            self._fitted = known, np.stack([_ridge(known, self._examples.labels == each) for each in _LABELS])
        return self._fitted[1]


def _ridge(rows: NDArray[np.float32], wanted: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Ridge regression by conjugate gradients, since LAPACK would hold 5 MB for this one small fit."""
    weights = np.zeros(rows.shape[1], np.float32)
    left = direction = rows[wanted].sum(axis=0)
    for _ in range(len(weights)):
        if (error := left @ left) < _CLOSE:
            break
        pushed = np.einsum("i,ij", np.einsum("ij,j", rows, direction), rows) + _RIDGE * direction
        step = error / (direction @ pushed)
        weights += step * direction
        left = left - step * pushed
        direction = left + (left @ left) / error * direction
    return weights
