"""Whether a message means what those sent in an emergency do, in words that no rule lists.

It also takes some everyday troubles for one. So it adds a line of advice, and never replaces the answer.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.commands.examples import Examples
from engine.search.models import Embeddings

_RIDGE = 1.0
_FLOOR = 0.45  # the urgent examples are fitted to 1, and the ordinary ones to 0


class Urgency:
    def __init__(self, embeddings: Embeddings, cache: Path) -> None:
        self._embeddings = embeddings
        self._examples = Examples("emergencies", embeddings, cache)
        self._fitted: tuple[NDArray[np.float32], NDArray[np.float32]] | None = None

    def likely(self, text: str) -> bool:
        if not self._embeddings.reads(text) or (weights := self._weights()) is None:
            return False
        vector = self._embeddings.embed([text])
        return vector is not None and float(vector[0] @ weights) >= _FLOOR

    def _weights(self) -> NDArray[np.float32] | None:
        """A ridge regression, fitted once for each embedder."""
        if (known := self._examples.vectors()) is None:
            return None
        if not self._fitted or self._fitted[0] is not known:
            urgent = (self._examples.labels == "urgent").astype(np.float32)
            alike = known @ known.T + _RIDGE * np.eye(len(known), dtype=np.float32)
            self._fitted = known, known.T @ np.linalg.solve(alike, urgent)
        return self._fitted[1]
