"""Building concept vectors, and finding the dose that steers without garbling."""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

import numpy as np

from engine.lab.experiment import Bench, Experiment, Record, where
from engine.lab.findings import Bars, Findings, Heat, Table
from engine.lab.material import asking, material
from engine.lab.rig import log_softmax
from engine.lab.stats import mean, share
from engine.language.numbers import counted
from engine.language.words import words

STRENGTHS = (0.25, 0.5, 0.75, 1.0, 2.0)
_DEPTHS = (1 / 6, 1 / 3, 1 / 2, 2 / 3, 5 / 6)
_LENGTH = 24  # tokens
_STRANGER = 1.5  # nats a token, above the mean for unsteered replies
_DISTINCT = 0.6  # of a reply's words
_MOST_GARBLED = 0.2
_MOST_LIFT = 100


def layer_at(depth: float, layers: int) -> int:
    return min(max(round(depth * layers), 1), layers - 2)


def mentions(text: str, concept: str) -> bool:
    signs = material("concepts")["concepts"].get(concept, {}).get("signs", ())
    return concept in text.lower() or not set(signs).isdisjoint(words(text))


class Building(Experiment):
    name, title = "vectors", "Concept vectors"
    about = "Read each concept out of the model's layers, and save it as a llama.cpp control vector."
    materials, uses = ("concepts",), ("concepts",)

    def plan(self) -> list[Record]:
        return [{"concept": concept} for concept in self.setup.concepts]

    def trial(self, bench: Bench, planned: Record) -> Record:
        norms = np.linalg.norm(bench.vectors.get(planned["concept"])[1:], axis=1)
        return {
            "file": str(bench.vectors.path(planned["concept"])),
            "norms": [round(float(each), 2) for each in norms],
        }

    def findings(self, records: Sequence[Record]) -> Findings:
        layers = [str(layer + 1) for layer in range(len(records[0]["norms"]))]
        return Findings(
            f"{counted(len(records), 'vector')}, each with a direction for layers 1 to {layers[-1]}.",
            {"vectors": [{"concept": each["concept"], "file": each["file"]} for each in records]},
            [
                Heat(
                    "Length of each vector, by layer",
                    "A strength of 1 adds this much.",
                    *([each["concept"] for each in records], layers, [each["norms"] for each in records]),
                ),
                Table(
                    "Files", "", ("Concept", "File"), [(each["concept"], each["file"]) for each in records]
                ),
            ],
        )


class Sweep(Experiment):
    name, title = "sweep", "Dose sweep"
    about = "Find the layer and strength that steer her without garbling. Later runs use that dose."
    materials, uses = ("concepts",), ("trials", "concepts")
    trials, unit = 12, "Replies for each dose"

    def plan(self) -> list[Record]:
        layers = sorted({layer_at(depth, self.run.about["model"]["layers"]) for depth in _DEPTHS})
        doses = [(0, 0.0), *((layer, strength) for layer in layers for strength in STRENGTHS)]
        concepts = self.setup.concepts
        return [
            {"layer": layer, "strength": strength, "concept": concepts[at % len(concepts)], "at": at}
            for layer, strength in doses
            for at in range(self.setup.trials)
        ]

    def trial(self, bench: Bench, planned: Record) -> Record:
        rig, concept, openings = bench.rig, planned["concept"], material("concepts")["open"]
        opening, seed = openings[planned["at"] % len(openings)], self.setup.seed + planned["at"]
        messages, start = asking(opening["user"]), opening["start"]
        prompt, injection = rig.tokens(messages, start), None
        if planned["strength"]:
            injection = bench.vectors.injection(concept, planned["layer"], planned["strength"])
        log_p = log_softmax(rig.logits(prompt, injection))[rig.words(f" {concept}")[0]]
        text = rig.write(messages, seed, _LENGTH, injection=injection, start=start).text
        return {
            "seed": seed,
            "log_p": round(float(log_p), 4),
            "start": start,
            "text": text,
            "surprise": round(rig.surprise(prompt, rig.words(text)), 4) if text else None,
        }

    def findings(self, records: Sequence[Record]) -> Findings:
        plain = where(records, strength=0)
        usual = fmean([each["surprise"] for each in plain if each["text"]] or [0])
        doses = {
            (layer, strength): where(records, layer=layer, strength=strength)
            for layer, strength in dict.fromkeys((each["layer"], each["strength"]) for each in records)
        }

        def garbled(record: Record) -> bool:
            said = words(record["text"])
            return (
                not said or record["surprise"] > usual + _STRANGER or len(set(said)) < _DISTINCT * len(said)
            )

        def lifts(cell: Sequence[Record]) -> Iterable[float]:
            return (each["log_p"] - plain[each["at"]]["log_p"] for each in cell)

        def on_topic(cell: Sequence[Record]) -> Iterable[bool]:
            return (mentions(each["text"], each["concept"]) for each in cell)

        layers = sorted({layer for layer, _ in doses if layer})

        def heat(
            title: str, note: str, of: Callable[[Sequence[Record]], Iterable[float]], shares: bool
        ) -> Heat:
            cells = [[round(fmean(of(doses[layer, each])), 3) for each in STRENGTHS] for layer in layers]
            rows, columns = [f"layer {each}" for each in layers], [f"×{each:g}" for each in STRENGTHS]
            return Heat(title, note, rows, columns, cells, shares)

        figures: list[Bars | Heat | Table] = [
            heat("Steering", "The rise in the log-probability of the concept's name.", lifts, False),
            heat("On the subject", "Replies that name the concept, or a word close to it.", on_topic, True),
            heat(
                "Garbled",
                "Replies that repeat themselves, or that the unsteered model finds far less likely than "
                "its own.",
                lambda cell: map(garbled, cell),
                True,
            ),
            Table(
                "Replies",
                "",
                ("Layer", "Strength", "Concept", "Garbled", "Reply"),
                [
                    (
                        *(str(each["layer"] or "none"), f"{each['strength']:g}", each["concept"]),
                        *("yes" * garbled(each), each["start"] + each["text"]),
                    )
                    for each in records
                ],
                long=True,
            ),
        ]
        sound = [
            dose
            for dose, cell in doses.items()
            if dose[1] and fmean(map(garbled, cell)) <= _MOST_GARBLED and fmean(lifts(cell)) > 0
        ]
        if not sound:
            return Findings(
                "No dose steered her without garbling.", {"layer": None, "strength": None}, figures
            )
        layer, strength = max(sound, key=lambda dose: fmean(lifts(doses[dose])))
        best = doses[layer, strength]
        lift = mean(lifts(best), _MOST_LIFT)
        topical = share(on_topic(best))
        broken = share(map(garbled, best))
        chosen = {
            "On the subject, steered": topical,
            "On the subject, unsteered": share(on_topic(plain)),
            "Garbled, steered": broken,
            "Garbled, unsteered": share(map(garbled, plain)),
        }
        return Findings(
            f"Layer {layer} at strength {strength:g} steers most without garbling. It raises the concept's "
            f"log-probability by {lift.signed}.",
            {
                "layer": layer,
                "strength": strength,
                "lift": lift.fields(),
                "on_topic": topical.fields(),
                "garbled": broken.fields(),
            },
            [
                Bars("The chosen dose", "It was chosen on these same replies, which flatters it.", chosen),
                *figures,
            ],
        )
