"""Which label of the example phrases, if any, a message is clearly nearest to."""

import re
from pathlib import Path

import numpy as np

from engine.intents.example_phrases import Examples
from engine.search.models import Embeddings

_LONGEST = 200  # characters. No example is longer, and embedding costs time
_FLOOR = 0.6
_FLOOR_IF_AGREED, _AGREEING = 0.5, 3  # when that many of the nearest examples share a label
_MARGIN = 0.04


class ExampleClassifier:
    def __init__(self, embeddings: Embeddings, cache: Path) -> None:
        self._embeddings = embeddings
        self._examples = examples = Examples("router", embeddings, cache)
        self._labels = examples.labels
        self._exact = {
            _bare(line): str(label) for label, line in zip(examples.labels, examples.phrases, strict=True)
        }
        self._english = {word for phrase in self._exact for word in phrase.split()}

    def warm(self) -> None:
        self._examples.vectors()

    def label(self, text: str) -> str | None:
        if len(text) > _LONGEST:
            return None
        if (bare := _bare(text)) in self._exact:
            return self._exact[bare]
        # The embedder is English, and what it makes of other languages is not to be trusted.
        if 2 * sum(word in self._english for word in bare.split()) <= len(bare.split()):
            return None
        known = self._examples.vectors()
        if known is None or (vector := self._embeddings.embed([text])) is None:
            return None
        scores = known @ vector[0]
        best = int(scores.argmax())
        rival = scores[self._labels != self._labels[best]].max()
        agreed = np.count_nonzero(scores > rival) >= _AGREEING
        floor = max(_FLOOR_IF_AGREED if agreed else _FLOOR, rival + _MARGIN)
        return str(self._labels[best]) if scores[best] >= floor else None


def _bare(text: str) -> str:
    return " ".join(re.findall(r"\w+", re.sub(r"['’]|\bluna\b", "", text.lower())))
