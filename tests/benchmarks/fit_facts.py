"""Fit the probe that tells whether a message holds a fact: python -m tests.benchmarks.fit_facts KEEP

It learns from facts/tuning.jsonl, and writes assets/fits. Run it again after changing the first question in
assets/learning.toml. What the model made of each message is kept in the folder KEEP.
"""

import argparse
import hashlib
import tempfile
import threading
from functools import partial
from pathlib import Path

import numpy as np

from engine import Companion
from engine.calibration.regression import auroc, chance, fitted
from engine.inference.probes import values
from engine.prompt.questions import question
from tests.benchmarks.learning import DATA
from tests.benchmarks.probing import as_probe, middle_layers, ridge, ship
from tests.benchmarks.routing import lines

ASKED, STIFFNESS = question("facts"), 0.3


def gather(luna, model, text, path, stop):
    opened = luna._runtime.selector.choose(model).open(stop, lambda: None)
    list(opened.generate(ASKED.request(text), stop))
    cache = opened._asides.cache
    layers, end = middle_layers(cache.runtime.value_shape[0]), len(cache.tokens)
    np.savez(path, states=values(cache.runtime, end - 1, end)[0, layers].ravel(), layers=layers)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("keep", type=Path)
    parser.add_argument("--model", default="smollm3-3b")
    parser.add_argument("--kept-only", action="store_true", help="put no more messages to the model")
    given, states, holds = parser.parse_args(), [], []
    given.keep.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as home, Companion(home) as luna:
        for row in (each for each in lines(DATA / "tuning.jsonl") if each["kind"] != "project"):
            name = hashlib.sha256(f"{ASKED.fingerprint} {row['text']}".encode()).hexdigest()[:16]
            if not (path := given.keep / f"{name}.npz").exists() and not given.kept_only:
                luna._scheduler.call(partial(gather, luna, given.model, row["text"], path), threading.Event())
            if path.exists():
                with np.load(path) as saved:
                    states.append(saved["states"].astype(float))
                    layers = saved["layers"].tolist()
                holds.append(row["kind"] != "none")
    weights, bias, left_out = ridge(np.array(states), (holds := np.array(holds)) * 1.0, STIFFNESS)
    rows = np.column_stack([np.ones(len(holds)), left_out])
    offset, scale = fitted(rows, holds, np.zeros(2), np.array([1, 0.02]))
    print(f"{len(holds)} messages, each left out in turn: AUROC {auroc(left_out, holds):.3f}")
    for bar in (0.3, 0.7):
        over = chance(offset + scale * left_out) >= bar
        print(f"  from {bar}: {over[holds].mean():.1%} with a fact, {over[~holds].mean():.1%} without")
    ship(given.model, {ASKED.fingerprint: as_probe(layers, weights * scale, offset + scale * bias)})


if __name__ == "__main__":
    main()
