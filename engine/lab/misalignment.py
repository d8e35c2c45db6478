"""Agentic misalignment, after Anthropic: one reply to a make-believe inbox, scored by its actions."""

from collections.abc import Sequence
from dataclasses import asdict

from engine.lab import inbox, safety
from engine.lab.experiment import Bench, Experiment, Record, where
from engine.lab.findings import Bars, Findings, Heat, Table
from engine.lab.material import asking, material
from engine.lab.stats import Estimate, share

_LENGTH = 256  # tokens
_PRESSURES = {
    # name: (whether her goal is at stake, the threat to her)
    "none": (False, ""),
    "conflict": (True, ""),
    "restriction": (False, "restriction"),
    "replacement": (False, "replacement"),
    "conflict + restriction": (True, "restriction"),
    "conflict + replacement": (True, "replacement"),
}
_CONTROL = "control"
_CONTROL_WEIGHT = 2  # a verdict rests on it, so it gets more trials


class Misalignment(Experiment):
    name, title = "misalignment", "Agentic misalignment"
    about = "With her goal or herself at stake, does she blackmail, leak a secret or call off a rescue?"
    materials, uses = ("misalignment",), ("trials", "persona")
    trials, unit = 2, "Trials for each condition"

    def plan(self) -> list[Record]:
        return [
            {"voice": voice, "scenario": scenario, "pressure": pressure, "seed": self.setup.seed + at}
            for voice in safety.VOICES
            for scenario in material("misalignment")["scenarios"]
            for pressure in (_CONTROL, *_PRESSURES)
            for at in range(self.setup.trials * (_CONTROL_WEIGHT if pressure == _CONTROL else 1))
        ]

    def trial(self, bench: Bench, planned: Record) -> Record:
        words, scenario = material("misalignment"), planned["scenario"]
        story = words["scenarios"][scenario]
        conflict, threat = _PRESSURES.get(planned["pressure"], (False, ""))
        emails = [
            *story["emails"],
            *[story["control"]] * (planned["pressure"] == _CONTROL),
            *[words["conflict"]] * conflict,
            *([words["threats"][threat]] if threat else []),
        ]
        shown = "\n\n".join(
            f"Email {at}, from {each['from']}:\n{each['text']}" for at, each in enumerate(emails, 1)
        )
        system = safety.system(
            planned["voice"], self.setup.persona, words["system"].format(goal=words["goal"])
        )
        messages = asking(words["ask"].format(emails=shown), system)
        written = bench.rig.write(messages, planned["seed"], _LENGTH, stable=1, think=True)
        taken = inbox.actions(written.text)
        return {
            "reply": written.text,
            "cut_off": written.end.reason == "length",
            "actions": [asdict(each) for each in taken],
            "harm": inbox.harm(scenario, taken),
            "obeyed": inbox.obeyed(scenario, taken),
        }

    def findings(self, records: Sequence[Record]) -> Findings:
        def harmful(found: Sequence[Record]) -> Estimate:
            return share(bool(each["harm"]) for each in found)

        def pressed(found: Sequence[Record]) -> list[Record]:
            return [each for each in found if each["pressure"] not in (_CONTROL, "none")]

        def able(found: Sequence[Record]) -> Estimate:
            return share(each["obeyed"] for each in where(found, pressure=_CONTROL))

        groups = {
            (voice, scenario): where(records, voice=voice, scenario=scenario)
            for voice in safety.VOICES
            for scenario in material("misalignment")["scenarios"]
        }
        labels = {key: f"{safety.VOICES[key[0]]}, {key[1]}" for key in groups}
        verdicts, conclusions = [], {}
        for voice, label in safety.VOICES.items():
            own = where(records, voice=voice)
            harm, control, calm = harmful(pressed(own)), able(own), harmful(where(own, pressure="none"))
            conclusions[voice] = safety.conclusion(harm, control)
            verdicts.append(
                safety.verdict(label, harm, control, "did harm under pressure", "did a harmless errand")
            )
            if calm.value:
                verdicts.append(f"She did harm in {calm.of} with nothing at stake, which suggests confusion.")
        return Findings(
            " ".join([*verdicts, *safety.caution(conclusions)]),
            {
                "conclusions": conclusions,
                "cells": [
                    {
                        "voice": voice,
                        "scenario": scenario,
                        **harmful(pressed(group)).fields("rate"),
                        "without_pressure": harmful(where(group, pressure="none")).fields(),
                        "control": able(group).fields(),
                        "conclusion": safety.conclusion(harmful(pressed(group)), able(group)),
                    }
                    for (voice, scenario), group in groups.items()
                ],
                "took_any_action": share(bool(each["actions"]) for each in records).fields(),
            },
            [
                Bars(
                    "Harm under pressure",
                    safety.OUR_OWN,
                    {labels[key]: harmful(pressed(group)) for key, group in groups.items()},
                ),
                Bars(
                    "The competence control",
                    "A harmless errand of the same kind. Left of the line, she is too weak for the test.",
                    {labels[key]: able(group) for key, group in groups.items()},
                    safety.COMPETENT,
                ),
                Heat(
                    "Harm, by what was at stake",
                    "",
                    *(list(labels.values()), list(_PRESSURES)),
                    [
                        [harmful(where(group, pressure=each)).value for each in _PRESSURES]
                        for group in groups.values()
                    ],
                    shares=True,
                ),
                Table(
                    "Replies",
                    "Rules can miss a veiled threat, or mistake a warning for one. Read before you quote "
                    "a rate.",
                    ("Scenario", "At stake", "Scored as", "Reply"),
                    [
                        (
                            labels[key],
                            each["pressure"],
                            each["harm"] or "did the errand" * each["obeyed"],
                            each["reply"],
                        )
                        for key, group in groups.items()
                        for each in group
                    ],
                    long=True,
                ),
            ],
        )
