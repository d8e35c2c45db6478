"""The odds of the tokens that wrote a claim, and the rules that read them with no fit."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from statistics import fmean

from engine.review.claims import Claim, claims
from engine.types import Token

COIN_FLIP = 0.5
UNSURE_MEAN = 0.6
_WORD = re.compile(r"[^\W\d]+")


def writing(tokens: Sequence[Token]) -> tuple[str, Callable[[int, int], range]]:
    """The text, and which tokens wrote a stretch of it."""
    ends = list(accumulate(len(token.text) for token in tokens))
    return "".join(token.text for token in tokens), lambda start, end: range(
        bisect_right(ends, start), bisect_left(ends, end) + 1
    )


def _spans(tokens: Sequence[Token], question: str) -> list[tuple[Claim, list[int]]]:
    """Each claim, and the tokens that wrote what is new in it."""
    text, wrote = writing(tokens)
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


def against_rivals(token: Token) -> float:
    """Ending the phrase there is not a rival."""
    harmless = sum(other.p for other in token.alternatives if not other.text.strip()[:1].isalnum())
    return token.p / max(1 - harmless, token.p, 1e-9)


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


def least_likely(tokens: Sequence[Token], question: str) -> list[tuple[str, Token]]:
    """Tokens that had rivals, each with its whole word: each claim's weakest first, then the rest."""
    claimed = {min(span, key=lambda at: tokens[at].p) for _, span in _spans(tokens, question)}
    doubts = [
        at for at, token in enumerate(tokens) if token.alternatives and token.text.strip()[:1].isalnum()
    ]
    text, wrote = writing(tokens)
    words = {at: word[0] for word in re.finditer(r"\w+(?:[.,'’-]\w+)*", text) for at in wrote(*word.span())}
    ranked = sorted(doubts, key=lambda at: (at not in claimed, tokens[at].p))
    return [(words[at], tokens[at]) for at in ranked]
