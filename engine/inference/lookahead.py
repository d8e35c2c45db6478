"""Proposing the next tokens from text that the model has seen, so that one batch can check several.

A proposal never changes what is written. Each token is still sampled from its own logits, and a proposed one
is of use only if it is the one that was sampled.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from operator import mul

_BATCHES = (2, 4, 8, 16)  # llama.cpp's CPU kernels take four or sixteen rows at a time
_ODDS = (0.3, 0.45, 0.6, 0.7, 0.8, 0.85, 0.92)
"""That a copy goes on, once it has matched for two tokens, three, and so on."""
_PLACES = 16  # of the last pair of tokens, the latest that are compared
_USUAL_GROWTH = 0.65  # a batch's cost, against a single token's, is its size to this power
_WORTH = 1.1
_LEARNING = 0.12


class BatchCosts:
    """How long a batch takes on this device, against a single token."""

    def __init__(self) -> None:
        self._single = 0.0
        self._ratios: dict[int, float] = {}

    def of(self, size: int) -> float:
        return self._ratios.get(size, size**_USUAL_GROWTH)

    def note(self, size: int, seconds: float) -> None:
        if size == 1:
            self._single += _LEARNING * (seconds - self._single) if self._single else seconds
        elif size in _BATCHES and self._single:
            self._ratios[size] = self.of(size) + 3 * _LEARNING * (seconds / self._single - self.of(size))

    def fade(self) -> None:
        """Or a busy moment would rule a size out for good."""
        for size, ratio in self._ratios.items():
            self._ratios[size] = min(ratio, ratio + _LEARNING / 2 * (size**_USUAL_GROWTH - ratio))


class Lookahead:
    """For one answer. It learns how often a copy goes on, even while it proposes nothing."""

    def __init__(self, prompt: Sequence[int], costs: BatchCosts) -> None:
        self._tokens, self._costs, self._odds = list(prompt), costs, list(_ODDS)
        self._after: dict[tuple[int, int], list[int]] = defaultdict(list)
        for at in range(2, len(prompt)):
            self._after[prompt[at - 2], prompt[at - 1]].append(at)
        self._match: tuple[int, int] | None = None
        """Which of the odds apply to the best match, and where it goes on."""

    def add(self, token: int) -> None:
        tokens = self._tokens
        if self._match:
            rank, at = self._match
            self._odds[rank] += _LEARNING * ((tokens[at] == token) - self._odds[rank])
        if len(tokens) > 1:
            self._after[tokens[-2], tokens[-1]].append(len(tokens))
        tokens.append(token)
        places = self._after.get((tokens[-2], token), [])[-_PLACES:]
        self._match = max(((self._rank(at), at) for at in places), default=None)

    def propose(self, most: int) -> list[int]:
        """Nothing, unless it is likely to save time."""
        if not self._match:
            return []
        rank, at = self._match

        def gain(size: int) -> float:
            odds = (self._odds[min(rank + step, len(_ODDS) - 1)] for step in range(size - 1))
            return (1 + sum(accumulate(odds, mul))) / self._costs.of(size)

        fitting = [size for size in _BATCHES if size - 1 <= min(most, len(self._tokens) - at)]
        size = max(fitting, key=gain, default=0)
        return self._tokens[at : at + size - 1] if size and gain(size) >= _WORTH else []

    def _rank(self, at: int) -> int:
        """How far the match goes back beyond its pair."""
        tokens, most = self._tokens, min(len(_ODDS) - 1, at - 2)
        return next((back for back in range(most) if tokens[at - 3 - back] != tokens[-3 - back]), most)
