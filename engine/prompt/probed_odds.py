"""A small model's one word is often wrong where its middle layers are right. So a probe for each word, on
those layers, shifts the odds.
"""

import base64
import math
from collections.abc import Mapping, Sequence
from functools import lru_cache

from engine.prompt.questions import Odds
from engine.types import Probe

_OWN_SAY = 0.5  # the weight of the model's own log odds
_LEAST = 0.002  # odds: a word that it hardly thought of may still win


class ProbedOdds(dict[str, float]):
    """The probes have had their say in these."""


@lru_cache(maxsize=4)
def joined(*probes: Probe) -> Probe:
    """One that gives each of their readings, without its bias. They read the same layers."""
    weights = b"".join(base64.b64decode(each.weights) for each in probes)
    return Probe(next(iter(probes), Probe()).layers, base64.b64encode(weights).decode())


def own_say(odds: Odds, word: str) -> float:
    return _OWN_SAY * math.log(odds.get(word, 0) + _LEAST)


def probed_odds(odds: Odds, probes: Mapping[str, Probe], readings: Sequence[float]) -> Odds:
    """A word with no probe, such as a plugin's, keeps its odds. The others share what is left."""
    if not (odds and probes) or len(readings) != len(probes):
        return odds
    scores = {
        word: reading + probe.bias + own_say(odds, word)
        for (word, probe), reading in zip(probes.items(), readings, strict=True)
    }
    shares = {word: math.exp(score - max(scores.values())) for word, score in scores.items()}
    left = sum(p for word, p in odds.items() if word in probes) / sum(shares.values())
    return ProbedOdds({**odds, **{word: share * left for word, share in shares.items()}})
