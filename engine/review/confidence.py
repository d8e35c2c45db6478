"""What a reply's token probabilities say."""

from collections.abc import Sequence
from enum import Enum
from statistics import fmean

from engine.types import Token


class Band(Enum):
    """How sure she was. The value is the lowest probability in the band."""

    SURE = 0.9
    LIKELY = 0.6
    UNSURE = 0.3
    GUESS = 0.0

    @property
    def label(self) -> str:
        return {"SURE": "Sure", "LIKELY": "Fairly sure", "UNSURE": "Unsure", "GUESS": "Guessing"}[self.name]

    @property
    def span(self) -> str:
        return f"{self.value:.0%}+" if self.value else f"under {Band.UNSURE.value:.0%}"


def band(p: float) -> Band:
    return next(candidate for candidate in Band if p >= candidate.value)


def percent(p: float) -> str:
    """Rounded down, so that the figure never reads higher than its band."""
    return "<1%" if p < 0.01 else f"{int(p * 100 + 1e-9)}%"


def likely_right(risk: float, *, rough: bool) -> str:
    return f"{'Roughly ' * rough}{100 - _in_hundreds(risk, rough)}% likely right"


def likely_wrong(risk: float, *, rough: bool) -> str:
    return f"{'Roughly ' * rough}{_in_hundreds(risk, rough)}% chance that she is wrong"


def _in_hundreds(risk: float, rough: bool) -> int:
    """It never claims to be certain, nor a rough figure to be exact."""
    step = 10 if rough else 1
    return min(max(round(risk * 100 / step) * step, step), 100 - step)


def confidence(tokens: Sequence[Token]) -> float | None:
    return round(fmean(token.p for token in tokens), 6) if tokens else None
