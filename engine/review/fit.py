"""What is known of how one model goes wrong. docs/guessing.md says how it is made."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from engine.paths import ASSETS
from engine.records import record
from engine.types import Probe

FEATURES = ("constant", "odds", "spread", "others", "wording", "length", "claims", "number", "nameless")
"""`risk.py` measures them."""
SHIPPED = ASSETS / "fits"


@dataclass(frozen=True)
class Fit:
    name: str = ""
    """Empty for the rough one, which serves any model."""
    weights: Mapping[str, float] = field(default_factory=dict)
    """For each feature: their sum is the log odds of a wrong answer."""
    blend: tuple[float, ...] = ()
    """With the "risk" probe: a constant, the weight of those log odds, and that of its reading."""
    probes: Mapping[str, Probe] = field(default_factory=dict)
    questions: int = 0
    auroc: float | None = None
    calibration_error: float | None = None
    after_thinking: float = 0
    """What is added to the log odds of an answer that she thought over."""

    @property
    def rough(self) -> bool:
        return not self.name

    def probe(self, name: str) -> Probe:
        return self.probes.get(name, Probe())

    def word_probes(self, fingerprint: str) -> dict[str, Probe]:
        """For a question that has a probe for each of several answers."""
        named = ((name.partition(" "), probe) for name, probe in self.probes.items())
        return {word: probe for (asked, _, word), probe in named if asked == fingerprint and word}

    def log_odds(self, features: Mapping[str, float], reading: float | None = None) -> float:
        odds = sum(self.weights[name] * features[name] for name in FEATURES)
        if reading is None or not self.blend:
            return odds
        return self.blend[0] + self.blend[1] * odds + self.blend[2] * reading

    def words(self) -> str:
        if self.auroc is None or self.calibration_error is None:
            return "Its answers were all right or all wrong, so the fit could not be tested."
        return (
            f"She tells a wrong answer from a right one {self.auroc:.0%} of the time, and her percentages "
            f"are off by about {max(round(100 * self.calibration_error), 1)} points."
        )


def read_fit(stored: Any) -> Fit:
    """ValueError if it is not one that this version can use."""
    try:
        probes = {name: record(Probe, each) for name, each in stored["probes"].items()}
        fit = record(Fit, stored | {"probes": probes})
        figures = [fit.log_odds(dict.fromkeys(FEATURES, 1), 1), fit.auroc or 0, fit.calibration_error or 0]
        figures.append(math.exp(fit.after_thinking))
        if isinstance(fit.name, str) and all(
            map(math.isfinite, [*figures, *(each.bias for each in probes.values())])
        ):
            return fit
    except (LookupError, TypeError, AttributeError, OverflowError) as error:
        raise ValueError(f"it is not a fit ({error!r})") from error
    raise ValueError("its name or its numbers are wrong")


@cache
def shipped_fit(model: str = "") -> Fit:
    """For a model in the catalogue, if it has one. Otherwise the rough one."""
    path = SHIPPED / f"{model}.json"
    return read_fit(json.loads((path if path.is_file() else SHIPPED / "rough.json").read_bytes()))
