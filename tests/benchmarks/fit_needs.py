"""Fit the probes for what a message needs: python -m tests.benchmarks.fit_needs KEEP

They learn from the model-labelled conversations/needs.jsonl. Run it again after changing the question `needs`
in assets/asides.toml. It writes assets/fits. What the model made of each message is kept in the folder KEEP.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

from engine import Companion
from engine.prompt.probed_odds import own_say
from engine.prompt.questions import question
from tests.benchmarks.chats import DATA
from tests.benchmarks.probing import as_probe, put, ridge, ship
from tests.benchmarks.routing import lines

STIFFNESS = 0.3
UNPROBED = ("danger",)
"""No probe may make an emergency less likely to be looked into."""


def loss(scores, labels):
    return np.mean(np.log(np.exp(scores).sum(axis=1)) - scores[labels])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("keep", type=Path)
    parser.add_argument("--model", default="smollm3-3b")
    given, asked, rows = parser.parse_args(), question("needs"), lines(DATA / "needs.jsonl")
    with tempfile.TemporaryDirectory() as home, Companion(home) as luna:
        read = [put(luna, given.model, asked, row["text"], given.keep) for row in rows]
    words = [word for word in asked.words if word not in UNPROBED]
    states, layers = np.array([each["states"] for each in read], float), read[0]["layers"].tolist()
    labels = np.array([[row["need"] == word for word in words] for row in rows])
    own = np.array([[own_say(json.loads(str(each["odds"])), word) for word in words] for each in read])
    weights, biases, left_out = zip(*(ridge(states, each * 1.0, STIFFNESS) for each in labels.T), strict=True)
    left_out = np.array(left_out).T
    scale = min(np.arange(1, 20, 0.25), key=lambda each: loss(own + each * left_out, labels))
    for name, scores in {"By its word": own, "With the probes": own + scale * left_out}.items():
        right = labels[np.arange(len(rows)), scores.argmax(axis=1)]
        by_word = {word: f"{right[each].mean():.0%}" for word, each in zip(words, labels.T, strict=True)}
        print(f"{name}, each of {len(rows)} left out in turn: {right.mean():.1%} right.", by_word)
    probes = {
        f"{asked.fingerprint} {word}": as_probe(layers, weight * scale, bias * scale)
        for word, weight, bias in zip(words, weights, biases, strict=True)
    }
    ship(given.model, probes)


if __name__ == "__main__":
    main()
