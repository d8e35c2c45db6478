"""Logistic regression, and how good its probabilities are."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Labels = NDArray[np.bool_]
_STEPS, _BINS = 25, 10


def chance(logits: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-logits.clip(-30, 30))))


def fitted(rows: Floats, labels: Labels, prior: Floats, stiffness: Floats) -> Floats:
    """The weights. Each is drawn to its `prior`, as if that had a variance of 1 over its `stiffness`."""
    weights = np.zeros(len(prior))
    for _ in range(_STEPS):  # Newton's
        odds = chance(rows @ weights)
        slope = rows.T @ (odds - labels) + stiffness * (weights - prior)
        weights -= np.linalg.solve((rows.T * odds * (1 - odds)) @ rows + np.diag(stiffness), slope)
    return weights


def auroc(risks: Floats, wrong: Labels) -> float | None:
    """The chance that a wrong answer has a higher risk than a right one. None unless there are both."""
    worse, better = risks[wrong][:, None], risks[~wrong]
    return float(((worse > better) + 0.5 * (worse == better)).mean()) if worse.size and better.size else None


def calibration_error(risks: Floats, wrong: Labels) -> float:
    """The mean gap between risk and how often she was wrong, in ten bands of equal width."""
    bands = np.minimum((risks * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bands, risks - wrong)).sum() / len(risks))
