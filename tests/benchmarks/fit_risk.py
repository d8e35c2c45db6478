"""Fit risk on one set of questions, and test it on the other: python -m tests.benchmarks.fit_risk DATA KEEP

DATA holds trivia.jsonl and questions.jsonl, which docs/performance.md describes. The answers are kept in the
folder KEEP, so a run can be stopped and taken up again. `--ship` then fits on both, and writes assets/fits.
"""

import argparse
import hashlib
import json
import random
import re
import tempfile
import threading
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from engine import Companion
from engine.calibration.asking import lead_of
from engine.calibration.judging import is_right
from engine.calibration.refitting import Answer, reweighted, risks
from engine.calibration.regression import auroc, calibration_error, fitted
from engine.inference.probes import values
from engine.records import record
from engine.review.fit import Fit, shipped_fit
from engine.review.flags import Seen, already_hedges, review
from engine.review.risk import DOUBTFUL, measured_lead
from engine.types import Token
from tests.benchmarks.probing import as_probe, middle_layers, ridge, ship
from tests.benchmarks.routing import lines

SETS = ("trivia", "questions")
DATED = re.compile(
    r"(?i)\b(?:now|today|current\w*|latest|newest|next|new (?:season|series|episode)s?"
    r"|last (?:time|year|episode|season)|this (?:year|season))\b"
)
"""Such a question's answer may have changed since its label was written."""
VERDICTS = {
    name: set(keys.split())
    for name, keys in json.loads(Path(__file__).with_name("risk_verdicts.json").read_bytes()).items()
}
"""Model-labelled, for SmolLM3's answers, by a hash of each with its question. The rule judges any other."""
STIFFNESS = 2.0


@dataclass
class Asked:
    row: dict
    tokens: list
    states: np.ndarray
    """By token, the middle layers side by side."""
    layers: tuple

    @cached_property
    def text(self):
        return "".join(token.text for token in self.tokens)

    @cached_property
    def measured(self):
        return measured_lead(self.tokens, self.row["question"])

    @cached_property
    def pooled(self):
        return sum(self.states[at].astype(float) * share for at, share in self.measured.weights.items())

    @cached_property
    def key(self):
        return hashlib.sha256(f"{self.row['question']}\n{self.text}".encode()).hexdigest()[:10]

    @cached_property
    def wrong(self):
        return self.key in VERDICTS["wrong"] or (self.key not in VERDICTS["right"] and self.wrong_by_rule)

    @cached_property
    def wrong_by_rule(self):
        return not is_right(self.text, self.row["question"], self.row["answers"])

    @property
    def strictly_wrong(self):
        question, text = self.row["question"].lower(), self.text.lower()
        return not any(each.lower() in text and each.lower() not in question for each in self.row["answers"])


def sample(data, name, count):
    rows = [row | {"n": n} for n, row in enumerate(lines(data / f"{name}.jsonl"))]
    rows = [row for row in rows if not any(each.startswith("http") for each in row["answers"])]
    random.Random(0).shuffle(rows)
    return rows[:count]


def gather(luna, model, row, path):
    def ask(stop):
        selected = luna._runtime.selector.choose(model)
        opened = selected.open(stop, lambda: None)
        written = lead_of(opened, selected.profile, Fit(), row["question"], 1, stop)
        cache, first = opened._asides.cache, written.end.usage.prompt_tokens
        layers = middle_layers(cache.runtime.value_shape[0])
        held = values(cache.runtime, first - 1, len(cache.tokens))[:, layers]
        at = np.minimum(np.arange(len(written.tokens)) + 1, len(held) - 1)
        tokens = json.dumps([asdict(each) for each in written.tokens])
        np.savez(path, tokens=tokens, states=held.reshape(len(held), -1)[at], layers=layers)

    luna._scheduler.call(ask, threading.Event())


def kept(row, path):
    with np.load(path) as saved:
        tokens = [record(Token, each) for each in json.loads(str(saved["tokens"]))]
        return Asked(row, tokens, saved["states"], tuple(saved["layers"].tolist()))


def fit_on(asked):
    """The fit, and its probe's weights and bias."""
    wrong = np.array([each.wrong for each in asked])
    fit = reweighted(Fit(), [Answer(each.measured.features, each.wrong) for each in asked])
    weights, bias, left_out = ridge(np.array([each.pooled for each in asked]), wrong * 1.0, STIFFNESS)
    rows = np.array(
        [(1, fit.log_odds(each.measured.features), read) for each, read in zip(asked, left_out, strict=True)]
    )
    blend = fitted(rows, wrong, np.array([0, 0.5, 0]), np.array([0.1, 4, 0.1]))
    return replace(fit, blend=tuple(blend.round(4).tolist())), weights, bias


def tested(made, asked, *, probed=True):
    fit, weights, bias = made
    readings = (float(each.pooled @ weights + bias) if probed else None for each in asked)
    return risks(
        fit,
        [
            Answer(each.measured.features, each.wrong, read)
            for each, read in zip(asked, readings, strict=True)
        ],
    )


def crossed(asked, **options):
    found = np.zeros(len(asked))
    for fold in range(5):
        made = fit_on([each for at, each in enumerate(asked) if at % 5 != fold])
        found[fold::5] = tested(made, asked[fold::5], **options)
    return found


def with_interval(found, wrong):
    chance = np.random.default_rng(0)
    samples = (chance.integers(len(wrong), size=len(wrong)) for _ in range(500))
    low, high = np.percentile([auroc(found[each], wrong[each]) for each in samples], [2.5, 97.5])
    return f"{auroc(found, wrong):.3f} ({low:.2f} to {high:.2f})"


def report(title, found, asked):
    for rule in ("wrong", "wrong_by_rule", "strictly_wrong"):
        wrong, hedged = np.array([getattr(each, rule) for each in asked]), found >= DOUBTFUL
        print(
            f"{title}, {rule} {wrong.mean():.0%} of {len(asked)}: AUROC {with_interval(found, wrong)}, "
            f"calibration error {calibration_error(found, wrong):.3f}, over the bar "
            f"{hedged[wrong].mean():.0%} of wrong and {hedged[~wrong].mean():.0%} of right"
        )


def flagged(asked, found):
    """As a turn raises them on general knowledge, taking each claim's risk to be its answer's."""
    names = [
        {flag["name"] for flag in review(Seen(each.text, each.row["question"], tokens=each.tokens)).flags}
        for each in asked
    ]
    return {
        name: np.array([name in each for each in names]) & (found >= DOUBTFUL)
        for name in ("low_confidence", "ungrounded")
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("keep", type=Path)
    parser.add_argument("--model", default="smollm3-3b")
    parser.add_argument("--count", type=int, default=450, help="from each set")
    parser.add_argument("--ship", action="store_true")
    parser.add_argument("--rough", action="store_true", help="also ship its weights, for any other model")
    given, sets = parser.parse_args(), {}
    given.keep.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as home, Companion(home) as luna:
        for name in SETS:
            rows = {
                given.keep / f"{name}-{row['n']}.npz": row for row in sample(given.data, name, given.count)
            }
            for path in (each for each in rows if not each.exists()):
                gather(luna, given.model, rows[path], path)
            answers = (kept(row, path) for path, row in rows.items() if not DATED.search(row["question"]))
            answers = (each for each in answers if each.tokens and each.key not in VERDICTS["neither"])
            sets[name] = [each for each in answers if not already_hedges(each.text)]
    for name, other in (SETS, SETS[::-1]):
        report(f"{name}, unseen", crossed(sets[name]), sets[name])
        made = fit_on(sets[other])
        report(f"{name}, fitted on {other}", tested(made, sets[name]), sets[name])
        report("  without the probe", tested(made, sets[name], probed=False), sets[name])
        report("  by the rough fit", tested((shipped_fit(), *made[1:]), sets[name], probed=False), sets[name])
    both = [each for name in SETS for each in sets[name]]
    report("both, unseen", found := crossed(both), both)
    wrong = np.array([each.wrong for each in both])
    for name, raised in flagged(both, found).items():
        print(f"{name}: raised on {raised.sum()}, of which {wrong[raised].mean():.0%} were wrong")
    fit, weights, bias = fit_on(both)
    if given.rough:
        ship("rough", {}, weights=fit.weights)
    if given.ship:
        figures = {
            "auroc": round(auroc(found, wrong), 3),
            "calibration_error": round(calibration_error(found, wrong), 3),
        }
        probes = {"risk": as_probe(both[0].layers, weights, bias)}
        ship(
            given.model,
            probes,
            name=fit.name,
            weights=fit.weights,
            blend=fit.blend,
            questions=len(both),
            **figures,
        )


if __name__ == "__main__":
    main()
