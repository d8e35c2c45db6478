"""Fitting a probe. Its rows are a model's attention values, at the middle layers."""

import base64
import json
from dataclasses import asdict, replace

import numpy as np

from engine.review.fit import SHIPPED, shipped_fit
from engine.types import Probe


def middle_layers(count):
    return tuple(round(count * twelfths / 12) for twelfths in range(5, 10))


def ridge(rows, labels, stiffness):
    """The weights, the bias, and what each row would read if it had been left out."""
    mean, spread = rows.mean(axis=0), (rows.std(axis=0) + 1e-6) * np.sqrt(rows.shape[1])
    scaled, centred = (rows - mean) / spread, labels - labels.mean()
    inverse = np.linalg.inv(scaled @ scaled.T + stiffness * np.eye(len(rows)))
    weights = scaled.T @ (dual := inverse @ centred) / spread
    return weights, -mean @ weights, centred - dual / np.diag(inverse)


def as_probe(layers, weights, bias):
    return Probe(
        tuple(layers), base64.b64encode(weights.astype("<f2").tobytes()).decode(), round(float(bias), 4)
    )


def ship(model, probes, **changes):
    """Into assets/fits, beside any other probes that the model has."""
    path = SHIPPED / f"{model}.json"
    before = shipped_fit(model)
    fit = replace(before, probes={**(before.probes if path.exists() else {}), **probes}, **changes)
    path.write_text(json.dumps(asdict(fit), indent=1) + "\n", encoding="utf-8")
