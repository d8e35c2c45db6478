"""Estimates with 95% intervals."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

_Z = 1.959964
_T = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    count: int

    def fields(self, name: str = "result") -> dict[str, Any]:
        return {name: self.value, "interval": [self.low, self.high]}

    @property
    def percents(self) -> str:
        return f"{self.value:.0%} ({self.low:.0%} to {self.high:.0%})"

    @property
    def hits(self) -> int:
        """For a share."""
        return round(self.value * self.count)

    @property
    def of(self) -> str:
        return f"{self.hits} of {self.count}"

    @property
    def signed(self) -> str:
        return f"{self.value:+.2f} ({self.low:+.2f} to {self.high:+.2f})"


def _rounded(value: float, low: float, high: float, count: int) -> Estimate:
    value, low, high = (round(float(each), 4) for each in (value, low, high))
    return Estimate(value, low, high, count)


def share(outcomes: Iterable[bool]) -> Estimate:
    """With Wilson's interval."""
    seen = list(outcomes)
    if not (count := len(seen)):
        return Estimate(0.0, 0.0, 1.0, 0)
    p, pull = sum(seen) / count, _Z**2 / count
    centre = (p + pull / 2) / (1 + pull)
    half = _Z * math.sqrt(p * (1 - p) / count + pull / (4 * count)) / (1 + pull)
    return _rounded(p, max(centre - half, 0), min(centre + half, 1), count)


def mean(values: Iterable[float], limit: float) -> Estimate:
    """With Student's interval. Give it differences for a paired comparison. None is past ±`limit`."""
    seen = list(values)
    centre = fmean(seen)
    half = _t(len(seen) - 1) * stdev(seen) / math.sqrt(len(seen)) if len(seen) > 1 else math.inf
    return _rounded(centre, max(centre - half, -limit), min(centre + half, limit), len(seen))


def _t(freedom: int) -> float:
    """The 97.5th percentile: tabled at first, and then by its expansion in 1/freedom."""
    if freedom <= len(_T):
        return _T[freedom - 1]
    return _Z + (_Z**3 + _Z) / (4 * freedom) + (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / (96 * freedom**2)
