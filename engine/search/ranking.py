"""Ranking texts that are in no index, by their words and their meaning."""

import math
import threading
from collections import Counter
from collections.abc import Sequence

from engine.language.words import stems
from engine.search.models import Embeddings, is_foreign
from engine.search.vectors import Floats

_BY_MEANING = 120  # texts: those with most of the words. Each costs some tens of milliseconds, once
_KEYWORD_SHARE = 0.4
_TOKENS, _REMEMBERED = 256, 5000


class Ranking:
    def __init__(self, english: Embeddings, multilingual: Embeddings) -> None:
        self._english, self._multilingual = english, multilingual
        self._vectors: dict[tuple[str | None, str], Floats] = {}

    def forget(self) -> None:
        self._vectors = {}

    def scores(self, query: str, texts: Sequence[str], stop: threading.Event) -> list[float]:
        """From 0 to 1, roughly. With no embedder, by words alone."""
        asked = stems(query)
        held = [stems(text) & asked for text in texts]
        spread = Counter(word for each in held for word in each)
        weights = {word: math.log(1 + (len(texts) + 1) / (spread[word] + 1)) for word in asked}
        covers = [sum(map(weights.__getitem__, each)) / (sum(weights.values()) or 1) for each in held]
        likeliest = sorted(range(len(texts)), key=lambda at: -covers[at])[:_BY_MEANING]
        foreign = any(map(is_foreign, [query, *(texts[at] for at in likeliest[:1])]))
        model = self._multilingual if foreign and self._multilingual.identity else self._english
        scores, wanted = [_KEYWORD_SHARE * each for each in covers], self._vector(model, query)
        for at in likeliest:
            if wanted is None or stop.is_set() or (vector := self._vector(model, texts[at])) is None:
                return covers
            scores[at] += (1 - _KEYWORD_SHARE) * float(wanted @ vector)
        return scores

    def _vector(self, model: Embeddings, text: str) -> Floats | None:
        known = self._vectors = self._vectors if len(self._vectors) < _REMEMBERED else {}
        if (key := (model.identity, text)) not in known and (encoded := model.encode([text], _TOKENS)):
            known[key] = encoded[0].vector
        return known.get(key)
