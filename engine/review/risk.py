"""How likely a reply is a guess.

A low mean can just be a choice between good ways of saying one thing. Doubt on the names, dates and
numbers that the question did not supply is what tells.
"""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from statistics import fmean, quantiles

from engine.review.claims import Claim, asks_for_number, claims
from engine.types import Token

COIN_FLIP = 0.5
UNSURE_MEAN = 0.6
LOWEST_BAR, HIGHEST_BAR = 0.45, 0.62
"""However a model usually does, a risk under the first is never unsure, and one over the second always is."""
_LEAST_HISTORY = 20
_LATER_CLAIMS = 0.6  # each counts this much less than the one before: the answer usually comes first
_CLAIMS_WEIGHT = 0.35  # beside the whole reply's
_NO_CLAIM = 0.02
_BY_VOTES = {0: 1.5, 1: 1.0, 2: 0.6}  # what is left of the odds of a guess, by how many backed her
_ASKS_FACT = re.compile(
    r"(?i)(?:(?:in|on|of|to|from) )?(?:who|whom|where|when|which|what|how "
    r"(?:many|much|old))\b(?!.*\b(?:should|could|can|would|i|my|me|you|your|we)\b)"
)


def _spans(tokens: Sequence[Token], question: str) -> list[tuple[Claim, range]]:
    """Each claim, and the tokens that wrote it."""
    ends = list(accumulate(len(token.text) for token in tokens))
    found = claims("".join(token.text for token in tokens), question)
    return [
        (claim, range(bisect_right(ends, claim.start), bisect_left(ends, claim.end) + 1)) for claim in found
    ]


def _odds(tokens: Sequence[Token], span: range) -> float:
    """Of a claim's weakest token, against its rivals. Ending the phrase there is not a rival."""
    weakest = min((tokens[at] for at in span), key=lambda token: token.p)
    harmless = sum(other.p for other in weakest.alternatives if not other.text.strip()[:1].isalnum())
    return weakest.p / max(1 - harmless, weakest.p, 1e-9)


def risk(tokens: Sequence[Token], question: str, backers: int | None = None) -> float | None:
    """From 0 to 1. It ranks replies, and is not a calibrated probability.

    `backers` is how many of a second look's answers agreed, if there was one.
    """
    if not tokens:
        return None
    belief = math.exp(fmean(math.log(max(token.p, 1e-6)) for token in tokens))
    spans, seen = [], set[str]()
    for claim, span in _spans(tokens, question):
        spans += [] if claim.words <= seen else [(claim, span)]  # saying it twice is no support
        seen |= claim.words
    wants_number = asks_for_number(question)
    leading = [span for claim, span in spans if claim.number == wants_number] or [span for _, span in spans]
    support = min(sum(_odds(tokens, span) * _LATER_CLAIMS**place for place, span in enumerate(leading)), 1)
    if leading or _evades(tokens, question):
        belief *= max(support, _NO_CLAIM) ** _CLAIMS_WEIGHT
    against = (1 - belief) * (1 if backers is None else _BY_VOTES[backers])
    return round(against / (against + belief), 6)


def _evades(tokens: Sequence[Token], question: str) -> bool:
    """Asked for a fact, she wrote around it, and without conviction."""
    return bool(_ASKS_FACT.match(question)) and fmean(token.p for token in tokens) < UNSURE_MEAN


def bar(recent: Sequence[float]) -> float:
    """The risk from which a reply is unsure: about a model's own worst fifth, within bounds."""
    if len(recent) < _LEAST_HISTORY:
        return HIGHEST_BAR
    return min(max(quantiles(recent, n=5)[-1], LOWEST_BAR), HIGHEST_BAR)


def unsure(
    tokens: Sequence[Token], question: str, recent: Sequence[float], backers: int | None = None
) -> bool:
    if (risk(tokens, question, backers) or 0) < bar(recent):
        return False
    return shakiest(tokens, question) is not None or _evades(tokens, question)


def unsure_by_fixed_rule(tokens: Sequence[Token], question: str) -> bool:
    return (
        bool(tokens)
        and fmean(token.p for token in tokens) < UNSURE_MEAN
        and any(shaky_runs(tokens, question))
    )


def shaky_runs(tokens: Sequence[Token], question: str) -> Iterator[str]:
    """Each claim that a run of two or more coin flips lands on."""
    flips = [token.p < COIN_FLIP and not token.picked for token in tokens]
    for claim, span in _spans(tokens, question) if any(flips) else ():
        if any(flips[at] and any(flips[max(at - 1, 0) : at] + flips[at + 1 : at + 2]) for at in span):
            yield claim.text


def shakiest(tokens: Sequence[Token], question: str) -> Claim | None:
    """The first claim that was no better than a coin flip."""
    return next((claim for claim, span in _spans(tokens, question) if _odds(tokens, span) < COIN_FLIP), None)


def least_likely(tokens: Sequence[Token], question: str) -> list[Token]:
    """The words that had rivals: the weakest of each claim first, then the rest, least likely first."""
    claimed = {min(span, key=lambda at: tokens[at].p) for _, span in _spans(tokens, question)}
    doubts = [
        at for at, token in enumerate(tokens) if token.alternatives and token.text.strip()[:1].isalnum()
    ]
    return [tokens[at] for at in sorted(doubts, key=lambda at: (at not in claimed, tokens[at].p))]
