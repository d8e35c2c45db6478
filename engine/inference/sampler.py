"""Choosing a token, and measuring how likely the model found it.

It is numpy rather than llama.cpp's sampler chain so that one pass over the logits serves both, and so that
a seed means the same in every supported version of llama.cpp.
"""

from collections import Counter, deque

import numpy as np
from numpy.typing import NDArray

from engine.errors import ModelError
from engine.inference.seam import Sampling

Logits = NDArray[np.float32]
RUNNERS_UP, SURE = 4, 0.9
"""So many are kept, for tokens under that probability."""
PENALTY_WINDOW = 64
_LANES = 1024


BROKE_DOWN = "The model's arithmetic broke down"


class BrokenModelError(ModelError):
    """Its logits are not numbers."""


def best(logits: Logits, count: int) -> NDArray[np.intp]:
    """The ids of the highest logits, highest first. A count of 0 means all."""
    floor = -np.inf
    if 0 < count <= _LANES <= len(logits):
        # If `count` lanes reach a value, so do `count` logits. This is ten times quicker than argpartition.
        lanes = logits[: len(logits) // _LANES * _LANES].reshape(-1, _LANES).max(axis=0)
        floor = np.sort(lanes)[-count]
    ids = np.flatnonzero(logits >= floor)
    return ids[np.argsort(-logits[ids], kind="stable")][: count or None]


class Distribution:
    """The model's raw softmax: before temperature, penalties or a grammar."""

    def __init__(self, logits: Logits) -> None:
        self.logits = logits
        peak = logits.max()
        if not np.isfinite(peak):
            raise BrokenModelError(f"{BROKE_DOWN}. Its file may be damaged: download it again.")
        self._weights = np.exp(logits - peak)
        self._total = float(self._weights.sum())

    def p(self, token: int) -> float:
        return float(self._weights[token]) / self._total

    def runners_up(self, chosen: int, count: int = RUNNERS_UP) -> list[int]:
        return [token for token in best(self.logits, count + 1).tolist() if token != chosen][:count]


class Sampler:
    """Penalties, top-k, top-p, min-p, then temperature: llama.cpp's order."""

    def __init__(self, sampling: Sampling, answer: int = 0) -> None:
        self._sampling = sampling
        self._random = np.random.default_rng(
            None if sampling.seed is None else [sampling.seed % 2**64, answer]
        )
        self._recent: deque[int] = deque(maxlen=PENALTY_WINDOW)

    def accept(self, token: int) -> None:
        self._recent.append(token)

    def choose(self, logits: Logits) -> int:
        sampling = self._sampling
        logits = self._penalised(logits)
        if sampling.temperature <= 0:
            return int(logits.argmax())
        ids = best(logits, sampling.top_k)
        scores = logits[ids].astype(np.float64) - float(logits[ids[0]])
        weights = np.exp(scores)
        nucleus = int(np.searchsorted(np.cumsum(weights), sampling.top_p * weights.sum())) + 1
        kept = max(min(nucleus, int(np.count_nonzero(weights >= sampling.min_p))), 1)
        cumulative = np.cumsum(np.exp(scores[:kept] / sampling.temperature))
        return int(ids[np.searchsorted(cumulative, self._random.random() * cumulative[-1])])

    def _penalised(self, logits: Logits) -> Logits:
        repeat = self._sampling.repeat_penalty
        presence, frequency = self._sampling.presence_penalty, self._sampling.frequency_penalty
        if not self._recent or (repeat == 1 and not presence and not frequency):
            return logits
        counts = Counter(self._recent)
        ids, logits = list(counts), logits.copy()
        seen = logits[ids]
        seen = np.where(seen > 0, seen / repeat, seen * repeat)
        logits[ids] = seen - presence - frequency * np.array(list(counts.values()))
        return logits
