"""The probability that an answer is wrong, and that each of its claims is.

An answer is judged by its lead, the sentence that answers. Doubt on the names, dates and numbers that the
question did not supply is what tells: doubt elsewhere may be a choice between good ways of saying one thing.
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from statistics import fmean

from engine.review.claims import Claim, asks_for_number, main_claim, own_words, sentence_end, whole_claims
from engine.review.fit import Fit
from engine.review.token_odds import against_rivals, writing
from engine.types import ClaimRisk, Token

DOUBTFUL = 0.5
"""From this risk on, a claim is underlined and an answer is hedged."""
FLAGGED = 0.8
"""From this one on, it is flagged as well. A rule of thumb, such as a cooking time, is often between them."""
_OWN_WORDS = 4
_TAIL = 20  # tokens, over which the odds that no runner-up has are taken to be spread
_MOST_CLAIMS = 60
_LEAST_MARKS, _STIFFNESS, _MOST_SHIFT, _STEPS = 3, 4.0, 1.5, 12
_ASKS_FACT = re.compile(
    r"(?i)(?:(?:in|on|of|to|from) )?(?:who|whom|where|when|which|what|how "
    r"(?:many|much|old))\b(?!.*\b(?:should|could|can|would|i|my|me|you|your|we)\b)"
)


@dataclass(frozen=True)
class Assessment:
    risk: float | None = None
    claims: tuple[ClaimRisk, ...] = ()
    """Those with no source. Their places are in the answer."""
    doubted: ClaimRisk | None = None
    """The riskiest of those in the lead that could be what was asked for."""
    states_a_fact: bool = False


@dataclass(frozen=True)
class Measured:
    features: dict[str, float]
    weights: dict[int, float]
    """Of each token, in the probe's reading: half goes to the claim, and half to its sentence."""

    def reading(self, readings: Sequence[float]) -> float | None:
        return sum(readings[at] * share for at, share in self.weights.items()) if readings else None


class _Answer:
    def __init__(self, tokens: Sequence[Token], question: str) -> None:
        self._tokens, self._question = tokens, question
        self._text, self._wrote = writing(tokens)
        self.claims = whole_claims(self._text, question)[:_MOST_CLAIMS]
        self._lead_end = sentence_end(self._text, self.claims[0].end if self.claims else len(self._text))
        self.lead = [each for each in self.claims if each.start < self._lead_end]
        self.main = main_claim(self.lead, question)

    def measured(self, claim: Claim | None, *, alone: bool = False) -> Measured:
        """With no name or number, her first words of her own stand in. `alone` leaves other claims out."""
        start, end, tokens = 0, self._lead_end, self._tokens
        while claim and end <= claim.start:
            start, end = end, sentence_end(self._text, end + 2)
        sentence: Sequence[int] = self._wrote(start, end) or range(len(tokens))
        spans: list[Sequence[int]] = [
            self._wrote(each.start, each.end) for each in self.claims if start <= each.start < end
        ]
        own = islice(own_words(self._text, self._question), 0 if claim else _OWN_WORDS)
        span: Sequence[int] = (
            self._wrote(claim.start, claim.end)
            if claim
            else [at for word in own for at in self._wrote(*word.span())]
        )
        span = span or sentence
        if alone:
            others = {at for each in spans for at in each} - set(span)
            sentence, spans = [at for at in sentence if at not in others], []
        weakest = min(against_rivals(tokens[at]) for at in span)
        features = {
            "constant": 1.0,
            "odds": min(max(math.log(max(weakest, 1e-9) / max(1 - weakest, 1e-9)), -5), 6),
            "spread": max(_entropy(tokens[at]) for at in span),
            "others": fmean(max(_entropy(tokens[at]) for at in each) for each in spans or [span]),
            "wording": fmean(_entropy(tokens[at]) for at in sentence),
            "length": math.log(min(max(len(sentence), 8), 56) / 20),
            "claims": math.log(min(len(spans) or 1, 8)),
            "number": float(bool(claim and claim.number)),
            "nameless": float(claim is None),
        }
        weights = dict.fromkeys(sentence, 0.5 / len(sentence))
        for at in span:
            weights[at] = weights.get(at, 0) + 0.5 / len(span)
        return Measured(features, weights)


def measured_lead(tokens: Sequence[Token], question: str) -> Measured:
    answer = _Answer(tokens, question)
    return answer.measured(answer.main)


def assess(
    tokens: Sequence[Token],
    question: str,
    fit: Fit,
    readings: Sequence[float] = (),
    shift: float = 0,
    needs_none: Callable[[Claim], bool] = lambda _: False,
) -> Assessment:
    """`shift` is added to the log odds. `needs_none` picks out claims that have a source."""
    if not tokens:
        return Assessment()
    answer = _Answer(tokens, question)

    def risk(claim: Claim | None, *, alone: bool = True) -> float:
        measured = answer.measured(claim, alone=alone)
        odds = fit.log_odds(measured.features, measured.reading(readings)) + shift
        return round(1 / (1 + math.exp(-min(max(odds, -9), 9))), 4)

    risks = {
        each: ClaimRisk(each.text, each.start, each.end, risk(each))
        for each in answer.claims
        if not needs_none(each)
    }
    lead = [each for each in answer.lead if each in risks]
    wanted = [each for each in lead if each.number == asks_for_number(question)] or lead
    whole, doubted = (
        risk(answer.main, alone=False),
        max(wanted, key=lambda each: risks[each].risk, default=None),
    )
    if doubted:  # if the answer is wrong, this is where
        risks[doubted] = replace(risks[doubted], risk=max(risks[doubted].risk, whole))
    states = answer.main in risks if answer.main else bool(_ASKS_FACT.match(question))
    return Assessment(whole, tuple(risks.values()), risks[doubted] if doubted else None, states)


def after_thinking(found: Assessment, fit: Fit) -> Assessment:
    """An answer that she has talked herself into reads as sure. What may be wrong is the whole of it."""
    if found.risk is None or not fit.after_thinking:
        return found
    odds = found.risk * math.exp(fit.after_thinking)
    return replace(found, risk=round(odds / (odds + 1 - found.risk), 4), doubted=None)


def shift_by_marks(marks: Sequence[tuple[float, float, bool]]) -> float:
    """What the user's marks add to the log odds. Each is a risk, the shift in it, and if it was wrong.

    Somebody who marks only her mistakes says nothing of how often she makes one, so it takes some of each.
    """
    wrong, shift = sum(each[2] for each in marks), 0.0
    if min(wrong, len(marks) - wrong) < _LEAST_MARKS:
        return 0
    odds = [math.log(max(risk, 1e-4) / max(1 - risk, 1e-4)) - held for risk, held, _ in marks]
    for _ in range(_STEPS):  # towards the likeliest, with a prior of no shift
        expected = sum(1 / (1 + math.exp(-min(max(each + shift, -30), 30))) for each in odds)
        shift += (wrong - expected - _STIFFNESS * shift) / (len(odds) / 4 + _STIFFNESS)
    return round(min(max(shift, -_MOST_SHIFT), _MOST_SHIFT), 3)


def _entropy(token: Token) -> float:
    odds = [each for each in (token.p, *(other.p for other in token.alternatives)) if each > 0]
    rest = max(1 - sum(odds), 1e-12)
    return -sum(p * math.log(p) for p in odds) - rest * math.log(rest / _TAIL)
