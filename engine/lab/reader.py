"""The activation reader: which concepts are active while she reads a text, layer by layer."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from engine.inference.prompt import shared_length
from engine.lab.experiment import Bench, Experiment, Record
from engine.lab.findings import Bars, Findings, Heat, Table
from engine.lab.material import asking, material
from engine.lab.rig import Floats, Rig
from engine.lab.stats import share
from engine.language.numbers import listed

LONGEST_TEXT = 2000
_ACTIVE = 3.0  # standard deviations
_SCALE = "In standard deviations above sentences on other subjects."


def _unit(values: Floats) -> Floats:
    return np.asarray(values / np.maximum(np.linalg.norm(values, axis=-1, keepdims=True), 1e-12))


def _states(rig: Rig, text: str) -> tuple[Floats, Floats]:
    """Those of the text's own tokens, from layer 1, and the logits of her reply's first token."""
    prompt, other = rig.tokens(asking(text)), rig.tokens(asking("§" if "§" not in text else "¶"))
    reading = rig.read(prompt, opening := _opening(rig))
    length = len(prompt) - opening - shared_length(prompt[::-1], other[::-1])
    return reading.states[1:, : max(length, 1)], reading.logits


def _opening(rig: Rig) -> int:
    return rig.opening(asking("")[:1])


class Gauge:
    """Scores a text by its tokens' mean cosine with each concept's vector, against neutral sentences."""

    def __init__(self, bench: Bench, concepts: Sequence[str]) -> None:
        self._directions = _unit(np.stack([bench.vectors.get(each)[1:] for each in concepts]))
        neutral = [_states(bench.rig, each)[0] for each in material("concepts")["neutral"]]
        self._centre = np.concatenate(neutral, axis=1).mean(axis=1, keepdims=True)
        cosines = np.stack([self._cosines(each) for each in neutral])
        self._usual, self._spread = cosines.mean(axis=0), np.maximum(cosines.std(axis=0), 1e-9)

    def scores(self, states: Floats) -> Floats:
        """By concept and layer."""
        return np.asarray((self._cosines(states) - self._usual) / self._spread)

    def _cosines(self, states: Floats) -> Floats:
        return np.asarray(
            np.einsum("lw,clw->cl", _unit(states - self._centre).mean(axis=1), self._directions)
        )


class Reader(Experiment):
    name, title = "reader", "Activation reader"
    about = (
        "See which concepts are active in each layer as she reads a text. With none, the reader is tested."
    )
    materials, uses = ("concepts",), ("concepts", "text")
    _gauge: Gauge | None = None

    def plan(self) -> list[Record]:
        if self.setup.text:
            return [{"text": self.setup.text}]
        known = material("concepts")["concepts"]
        return [
            {"text": sentence, "concept": concept}
            for concept in self.setup.concepts
            for sentence in known.get(concept, {}).get("sentences", ())
        ]

    def trial(self, bench: Bench, planned: Record) -> Record:
        self._gauge = self._gauge or Gauge(bench, self.setup.concepts)
        states, logits = _states(bench.rig, planned["text"])
        unread = bench.rig.logits(bench.rig.tokens(asking(planned["text"])), None, _opening(bench.rig))
        return {
            "scores": [[round(float(each), 2) for each in row] for row in self._gauge.scores(states)],
            "logit_change": float(np.abs(logits - unread).max()),
        }

    def findings(self, records: Sequence[Record]) -> Findings:
        change = max(each["logit_change"] for each in records)
        unchanged = (
            f"Reading moved a logit by at most {change:.2g}." if change else "Reading changed no logit."
        )
        found = self._of_text(records[0]) if self.setup.text else self._of_test(records)
        return Findings(
            f"{found.verdict} {unchanged}", {**found.summary, "logit_change": change}, found.figures
        )

    def _ranked(self, record: Record) -> dict[str, float]:
        means = zip(self.setup.concepts, (round(fmean(row), 2) for row in record["scores"]), strict=True)
        return dict(sorted(means, key=lambda pair: -pair[1]))

    def _of_text(self, record: Record) -> Findings:
        ranked, rows = self._ranked(record), dict(zip(self.setup.concepts, record["scores"], strict=True))
        active = [concept for concept, score in ranked.items() if score >= _ACTIVE]
        concepts = [{"concept": each, "score": score, "layers": rows[each]} for each, score in ranked.items()]
        cells = [rows[each] for each in ranked]
        return Findings(
            f"Active: {listed(active)}." if active else "None of these concepts stands out.",
            {"active": active, "concepts": concepts},
            [Heat("Concepts, by layer", _SCALE, list(ranked), _layers(record), cells, full=2 * _ACTIVE)],
        )

    def _of_test(self, records: Sequence[Record]) -> Findings:
        concepts, firsts = self.setup.concepts, [next(iter(self._ranked(each))) for each in records]
        right = share(first == each["concept"] for first, each in zip(firsts, records, strict=True))
        own, chance = [concepts.index(each["concept"]) for each in records], round(1 / len(concepts), 4)
        cells = [each["scores"][at] for each, at in zip(records, own, strict=True)]
        return Findings(
            f"The on-topic concept came first for {right.percents} of {len(records)} sentences that do not "
            f"name it. Chance is {chance:.0%}.",
            {"trials": len(records), **right.fields("accuracy"), "chance": chance},
            [
                Bars("Ranking", "The line is chance.", {"The on-topic concept is first": right}, chance),
                Heat(
                    "The on-topic concept, by layer",
                    f"A row for each sentence. {_SCALE}",
                    *([each["concept"] for each in records], _layers(records[0]), cells),
                    full=2 * _ACTIVE,
                ),
                Table(
                    "Sentences",
                    "",
                    ("Sentence", "Its concept", "Ranked first"),
                    [
                        (each["text"], each["concept"], first)
                        for each, first in zip(records, firsts, strict=True)
                    ],
                    long=True,
                ),
            ],
        )


def _layers(record: Record) -> list[str]:
    return [str(layer + 1) for layer in range(len(record["scores"][0]))]
