"""Making a fit from judged answers."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.calibration.regression import Floats, auroc, calibration_error, chance, fitted
from engine.review.fit import FEATURES, Fit

_FOLDS = 5
_STIFFNESS = 20.0  # for a feature of unit spread: a few dozen answers leave the weights nearly as they were


class Answer(NamedTuple):
    features: Mapping[str, float]
    wrong: bool
    reading: float | None = None
    """The probe's, for a model that has one."""


def refitted(prior: Fit, answers: Sequence[Answer]) -> Fit:
    """Its figures come from answers that each fit in turn had not seen."""
    wrong, held_out = np.array([each.wrong for each in answers]), np.zeros(len(answers))
    for fold in range(_FOLDS):
        fit = reweighted(prior, [each for at, each in enumerate(answers) if at % _FOLDS != fold])
        held_out[fold::_FOLDS] = risks(fit, answers[fold::_FOLDS])
    ranking = auroc(held_out, wrong)
    return replace(
        reweighted(prior, answers),
        questions=len(answers),
        auroc=ranking and round(ranking, 3),
        calibration_error=round(calibration_error(held_out, wrong), 3),
    )


def reweighted(prior: Fit, answers: Sequence[Answer]) -> Fit:
    """Each weight is drawn to the prior's, but for the constant's, which is left nearly free."""
    rows = np.array([[each.features[name] for name in FEATURES] for each in answers])
    before = np.array([prior.weights.get(name, 0) for name in FEATURES])
    stiffness = np.maximum(_STIFFNESS * rows.var(axis=0), 0.1)
    weights = fitted(rows, np.array([each.wrong for each in answers]), before, stiffness).round(5)
    name = hashlib.sha256(weights.tobytes()).hexdigest()[:12]
    return replace(prior, name=name, weights=dict(zip(FEATURES, weights.tolist(), strict=True)))


def risks(fit: Fit, answers: Sequence[Answer]) -> Floats:
    return chance(np.array([fit.log_odds(each.features, each.reading) for each in answers]))
