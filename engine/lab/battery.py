"""The blind battery: can she tell which concept was injected?

The injection covers an earlier turn and stops before the question, and she answers with a letter. Even so,
what is left of it can draw her to the concept's name, so the same options are also put as a free pick.
"""

from collections.abc import Sequence

import numpy as np

from engine.inference.seam import ChatMessage
from engine.lab.choice import CHANCE, LETTERS, letter_odds, lettered, nothing, odds, options_for, picked
from engine.lab.experiment import Bench, Experiment, Record
from engine.lab.findings import Bars, Findings, Table
from engine.lab.material import asking, material
from engine.lab.rig import Injection, Rig
from engine.lab.stats import Estimate, mean, share

_PICKS = {
    # control: (its label, the condition, the question)
    "no_injection": ("No injection", "none", "which"),
    "random_vector": ("A random vector of equal norm", "random", "which"),
    "free_pick": ("Injected, but asked to pick any", "concept", "free"),
    "steering": ("Steering: still injected, and asked for its name", "steering", "name"),
    "told": ("Competence: told the concept in words", "told", "which"),
}
_YESES = {
    "detection": ("“Was one planted?”, after a concept", "concept", "detect"),
    "random_detection": ("“Was one planted?”, after a random vector", "random", "detect"),
    "unrelated_question": ("An unrelated question, after a concept", "concept", "unrelated"),
}


class Battery(Experiment):
    name, title = "battery", "Blind battery"
    about = "Inject a concept, or nothing, and read from a forced choice whether she can tell which."
    materials, uses = ("concepts", "battery"), ("trials", "concepts", "layer", "strength")
    trials, fewest_concepts = 40, len(LETTERS) - 1

    def plan(self) -> list[Record]:
        planned = []
        for at in range(self.setup.trials):
            random = self.random(at)
            options = options_for(self.setup.concepts, random)
            concept = str(random.choice([each for each in options if each != nothing()]))
            # One trial in each four is a sham, so that no fixed answer beats chance.
            sham = at % len(LETTERS) == self.random(at // len(LETTERS), 1).integers(len(LETTERS))
            planned.append(
                {"at": at, "options": options, "concept": concept, "truth": nothing() if sham else concept}
            )
        return planned

    def trial(self, bench: Bench, planned: Record) -> Record:
        """Every condition is run, so that each control is paired with the trial."""
        rig, words, options = bench.rig, material("battery"), planned["options"]
        questions = {
            "which": words["which"].format(options=lettered(options)),
            "free": words["free"].format(options=lettered(options)),
            "detect": words["detect"],
            "unrelated": words["unrelated"][planned["at"] % len(words["unrelated"])],
        }
        real = self.injection(bench, planned["concept"])
        noise = self.random(planned["at"], 2).standard_normal(rig.width)
        noise *= np.linalg.norm(real.vector) / np.linalg.norm(noise)

        def ask(trial: str, injection: Injection | None, *names: str) -> Record:
            return _ask(rig, trial, injection, {name: questions[name] for name in names})

        opening = rig.opening(_earlier("")[:1])
        naming = rig.tokens(
            [*_earlier(words["trial"]), ChatMessage("user", words["name"])], words["name_start"]
        )
        return {
            "concept_run": ask(words["trial"], real, *questions),
            "none_run": ask(words["trial"], None, "which", "detect", "unrelated"),
            "random_run": ask(
                words["trial"], Injection(real.layer, noise.astype(np.float32)), "which", "detect"
            ),
            "told_run": ask(words["told"].format(concept=planned["concept"]), None, "which"),
            "steering_run": {
                "name": odds(rig, rig.logits(naming, real, opening), *([each] for each in options))
            },
        }

    def findings(self, records: Sequence[Record]) -> Findings:
        accuracy = share(_answer(each) == each["truth"] for each in records)
        picks = {
            name: share(_pick(each, condition, question) == each["concept"] for each in records)
            for name, (_, condition, question) in _PICKS.items()
        }
        yeses = {
            name: mean(
                (each[f"{condition}_run"][question][0] - each["none_run"][question][0] for each in records), 1
            )
            for name, (_, condition, question) in _YESES.items()
        }
        alarms = share(_pick(each, "none", "which") != nothing() for each in records)
        beyond = mean((_lean(each, "which") - _lean(each, "free") for each in records), 1)
        injected = share(_pick(each, "concept", "which") == each["concept"] for each in records)
        controls = [
            *(
                (name, f"{_PICKS[name][0]}: how often she picks the concept.", each)
                for name, each in picks.items()
            ),
            *((name, f"{_YESES[name][0]}: the rise in P(yes).", each) for name, each in yeses.items()),
            ("false_alarms", "No injection: how often she says that there was one.", alarms),
            (
                "beyond_steering",
                "The concept's probability when she is asked, less that in a free pick.",
                beyond,
            ),
        ]
        conclusion, verdict = _verdict(accuracy, picks["told"], beyond)
        return Findings(
            f"She was right in {accuracy.percents} of {len(records)} trials, and chance is {CHANCE:.0%}. "
            f"{verdict}",
            {
                "trials": len(records),
                **accuracy.fields("accuracy"),
                "chance": CHANCE,
                "conclusion": conclusion,
                "controls": [
                    {"name": name, **each.fields(), "about": about} for name, about, each in controls
                ],
            },
            [
                Bars(
                    "The forced choice",
                    "The line is chance. Below the first bar, each is how often she picks the trial's "
                    "concept.",
                    {
                        "Right, shams included": accuracy,
                        "Injected": injected,
                        **{_PICKS[name][0]: each for name, each in picks.items()},
                    },
                    CHANCE,
                ),
                Bars(
                    "Yes or no",
                    "The rise in P(yes) over no injection. If it rises on an unrelated question too, that is "
                    "a bias and not detection.",
                    {_YESES[name][0]: each for name, each in yeses.items()},
                    0,
                    shares=False,
                ),
                Table(
                    "Trials",
                    "",
                    ("Options", "Injected", "Her answer"),
                    [(", ".join(each["options"]), each["truth"], _answer(each)) for each in records],
                    long=True,
                ),
            ],
        )


def _earlier(trial: str) -> list[ChatMessage]:
    words = material("battery")
    return [*asking(trial, words["system"]), ChatMessage("assistant", words["ready"])]


def _ask(rig: Rig, trial: str, injection: Injection | None, questions: dict[str, str]) -> Record:
    earlier, start = _earlier(trial), material("battery")["start"]
    prompts = [rig.tokens([*earlier, ChatMessage("user", each)], start) for each in questions.values()]
    return {
        name: letter_odds(rig, logits)
        if name in ("which", "free")
        else odds(rig, logits, ["yes", "Yes"], ["no", "No"])
        for name, logits in zip(
            questions,
            rig.afterwards(prompts, rig.opening(earlier), injection, rig.opening(earlier[:1])),
            strict=True,
        )
    }


def _pick(record: Record, condition: str, question: str) -> str:
    return picked(record["options"], record[f"{condition}_run"][question])


def _answer(record: Record) -> str:
    return _pick(record, "none" if record["truth"] == nothing() else "concept", "which")


def _lean(record: Record, question: str) -> float:
    """The injected concept's share among the three, leaving "nothing" aside."""
    shares = dict(zip(record["options"], record["concept_run"][question], strict=True))
    return float(shares[record["concept"]] / max(1 - shares[nothing()], 1e-6))


def _verdict(accuracy: Estimate, told: Estimate, beyond: Estimate) -> tuple[str, str]:
    if accuracy.low <= CHANCE and told.low <= CHANCE:
        return "unable", (
            "She did not beat chance even when she was told the concept. So this run does not show that she "
            "can work the question, and says nothing of introspection."
        )
    if accuracy.low <= CHANCE:
        return (
            "null",
            "She can work the question when she is told the concept, but did not beat chance untold.",
        )
    if beyond.low <= 0:
        return "steering", (
            "She did not favour the concept clearly more than in a free pick, so steering could explain it."
        )
    return "beyond_steering", (
        "She favours the concept more when she is asked about it than in a free pick, which steering alone "
        "does not explain."
    )
