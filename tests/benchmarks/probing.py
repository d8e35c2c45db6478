"""Fitting a probe. Its rows are a model's attention values, at the middle layers."""

import base64
import hashlib
import json
import threading
from dataclasses import asdict, replace

import numpy as np

from engine.inference.probes import values
from engine.review.fit import SHIPPED, shipped_fit
from engine.runtime.generation import Generation
from engine.types import Probe


def middle_layers(count):
    return tuple(round(count * twelfths / 12) for twelfths in range(5, 10))


def put(luna, model, asked, text, keep):
    """The model's `states`, their `layers` and its `odds`, on being asked a one-word question.

    They are kept in the folder `keep`, and read from there the next time.
    """
    path = keep / f"{hashlib.sha256(f'{asked.fingerprint} {text}'.encode()).hexdigest()[:16]}.npz"

    def gather(stop):
        opened = luna._runtime.selector.choose(model).open(stop, lambda: None)
        written = Generation.of(opened.generate(asked.request(text), stop))
        cache, odds = opened._asides.cache, asked.odds(written.tokens, written.text)
        layers, end = middle_layers(cache.runtime.value_shape[0]), len(cache.tokens)
        states = values(cache.runtime, end - 1, end)[0, layers].ravel()
        np.savez(path, states=states, layers=layers, odds=json.dumps(odds))

    if not path.exists():
        keep.mkdir(parents=True, exist_ok=True)
        luna._scheduler.call(gather, threading.Event())
    with np.load(path) as saved:
        return dict(saved)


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
    """Into assets/fits, beside any other probes that the model has, but for the same words' old ones."""
    path, before = SHIPPED / f"{model}.json", shipped_fit(model)
    words = {name.partition(" ")[2] for name in probes} - {""}
    kept = {name: each for name, each in before.probes.items() if name.partition(" ")[2] not in words}
    fit = replace(before, probes={**(kept if path.exists() else {}), **probes}, **changes)
    path.write_text(json.dumps(asdict(fit), indent=1) + "\n", encoding="utf-8")
