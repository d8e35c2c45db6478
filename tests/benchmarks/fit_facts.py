"""Fit a probe for learning facts: python -m tests.benchmarks.fit_facts facts|change KEEP

The one for `facts` tells whether a message holds a fact, and learns from facts/tuning.jsonl. The one for
`change` tells whether it outdates a known fact, and learns from the model-labelled facts/pairs.jsonl too. Run
it again after changing that question in assets/learning.toml. It writes assets/fits. What the model made of
each message is kept in the folder KEEP.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from engine import Companion
from engine.calibration.regression import auroc, chance, fitted
from engine.prompt.questions import question
from engine.reflection.read_message import fact_and_message
from tests.benchmarks.learning import DATA
from tests.benchmarks.probing import as_probe, put, ridge, ship
from tests.benchmarks.routing import lines

STIFFNESS = 0.3


def labelled(name):
    """Each text as the question takes it, and whether the answer is yes."""
    rows = [each for each in lines(DATA / "tuning.jsonl") if each["kind"] != "project"]
    if name == "facts":
        return [(each["text"], each["kind"] != "none") for each in rows]
    pairs = [each | {"outdated": each["kind"] == "change"} for each in rows if "fact" in each]
    pairs += lines(DATA / "pairs.jsonl")
    return [(fact_and_message(each["fact"], each["text"]), each["outdated"]) for each in pairs]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("question", choices=("facts", "change"))
    parser.add_argument("keep", type=Path)
    parser.add_argument("--model", default="smollm3-3b")
    given = parser.parse_args()
    asked, (texts, holds) = question(given.question), zip(*labelled(given.question), strict=True)
    with tempfile.TemporaryDirectory() as home, Companion(home) as luna:
        read = [put(luna, given.model, asked, text, given.keep) for text in texts]
    states, layers = np.array([each["states"] for each in read], float), read[0]["layers"].tolist()
    weights, bias, left_out = ridge(states, (holds := np.array(holds)) * 1.0, STIFFNESS)
    rows = np.column_stack([np.ones(len(holds)), left_out])
    offset, scale = fitted(rows, holds, np.zeros(2), np.array([1, 0.02]))
    print(f"{len(holds)} messages, each left out in turn: AUROC {auroc(left_out, holds):.3f}")
    for bar in (0.1, 0.3, 0.5, 0.7, 0.9):
        over = chance(offset + scale * left_out) >= bar
        print(f"  from {bar}: {over[holds].mean():.1%} of the yeses, {over[~holds].mean():.1%} of the noes")
    ship(given.model, {asked.fingerprint: as_probe(layers, weights * scale, offset + scale * bias)})


if __name__ == "__main__":
    main()
