"""How likely a reply is a guess.

A low mean can just be a choice between good ways of saying one thing. Doubt on the names, dates and
numbers that the question did not supply is what tells.
"""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, islice
from statistics import fmean, quantiles

from engine.review.claims import Claim, asks_for_number, claims, own_words
from engine.types import Token

COIN_FLIP = 0.5
UNSURE_MEAN = 0.6
LOWEST_BAR, HIGHEST_BAR = 0.4, 0.54
"""However a model usually does, a risk under the first is never unsure, and one over the second always is."""
_LEAST_HISTORY = 20
_LATER_CLAIMS = 0.75  # each counts this share of the one before: the answer usually comes first
_CLAIMS_WEIGHT = 0.35  # beside the whole reply's
_LEAST_SUPPORT = 0.02
_OWN_WORDS = 4
_WORD = re.compile(r"[^\W\d]+")
_BY_VOTES = {0: 1.15, 1: 1.0, 2: 0.45}  # what is left of the odds of a guess, by how many backed her
_ASKS_NAME = re.compile(
    r"(?i)(?:\w\w )?(?:who|where|when|which|how many|what(?! (?:is|are|was|were|do|does|did|makes?|causes?"
    r"|happen\w*)\b) )"
)
_ASKS_FACT = re.compile(
    r"(?i)(?:(?:in|on|of|to|from) )?(?:who|whom|where|when|which|what|how "
    r"(?:many|much|old))\b(?!.*\b(?:should|could|can|would|i|my|me|you|your|we)\b)"
)


def _writing(tokens: Sequence[Token]) -> tuple[str, Callable[[int, int], range]]:
    """The text, and which tokens wrote a stretch of it."""
    ends = list(accumulate(len(token.text) for token in tokens))
    return "".join(token.text for token in tokens), lambda start, end: range(
        bisect_right(ends, start), bisect_left(ends, end) + 1
    )


def _spans(tokens: Sequence[Token], question: str) -> list[tuple[Claim, list[int]]]:
    """Each claim, and the tokens that wrote what is new in it."""
    text, wrote = _writing(tokens)
    spans = []
    for claim in claims(text, question):
        words = [
            word for word in _WORD.finditer(text, claim.start, claim.end) if word[0].lower() in claim.words
        ]
        stretches = (
            [word.span() for word in words] if words and not claim.number else [(claim.start, claim.end)]
        )
        spans.append((claim, [at for stretch in stretches for at in wrote(*stretch)]))
    return spans


def _odds(tokens: Sequence[Token], span: Sequence[int]) -> float:
    """Of the weakest token, against its rivals. Ending the phrase there is not a rival."""
    weakest = min((tokens[at] for at in span), key=lambda token: token.p)
    harmless = sum(other.p for other in weakest.alternatives if not other.text.strip()[:1].isalnum())
    return weakest.p / max(1 - harmless, weakest.p, 1e-9)


def _support(tokens: Sequence[Token], question: str) -> float:
    """How firmly she put forward what was asked for."""
    spans, seen = [], set[str]()
    for claim, span in _spans(tokens, question):
        spans += [] if claim.words <= seen else [(claim, span)]  # saying it twice is no support
        seen |= claim.words
    wants_number = asks_for_number(question)
    if leading := [span for claim, span in spans if claim.number == wants_number] or [
        span for _, span in spans
    ]:
        return min(sum(_odds(tokens, span) * _LATER_CLAIMS**place for place, span in enumerate(leading)), 1)
    if not _ASKS_FACT.match(question):
        return 1
    text, wrote = _writing(tokens)  # with no name or number, her first words of her own stand in
    return min(
        (_odds(tokens, wrote(*word.span())) for word in islice(own_words(text, question), _OWN_WORDS)),
        default=0,
    )


def risk(tokens: Sequence[Token], question: str, backers: int | None = None) -> float | None:
    """From 0 to 1. It ranks replies, and is not a calibrated probability.

    `backers` is how many of a second look's answers agreed, if there was one.
    """
    if not tokens:
        return None
    belief = math.exp(fmean(math.log(max(token.p, 1e-6)) for token in tokens))
    belief *= max(_support(tokens, question), _LEAST_SUPPORT) ** _CLAIMS_WEIGHT
    against = (1 - belief) * (1 if backers is None else _BY_VOTES[backers])
    return round(float(against / (against + belief)), 6)


def _evades(tokens: Sequence[Token], question: str) -> bool:
    """Asked for a fact, she wrote around it: without conviction, or without the name that was called for."""
    if not _ASKS_FACT.match(question):
        return False
    unnamed = _ASKS_NAME.match(question) and not _spans(tokens, question)
    return bool(unnamed) or fmean(token.p for token in tokens) < UNSURE_MEAN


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


def least_likely(tokens: Sequence[Token], question: str) -> list[tuple[str, Token]]:
    """Tokens that had rivals, each with its whole word: each claim's weakest first, then the rest."""
    claimed = {min(span, key=lambda at: tokens[at].p) for _, span in _spans(tokens, question)}
    doubts = [
        at for at, token in enumerate(tokens) if token.alternatives and token.text.strip()[:1].isalnum()
    ]
    text, wrote = _writing(tokens)
    words = {at: word[0] for word in re.finditer(r"\w+(?:[.,'’-]\w+)*", text) for at in wrote(*word.span())}
    ranked = sorted(doubts, key=lambda at: (at not in claimed, tokens[at].p))
    return [(words[at], tokens[at]) for at in ranked]
