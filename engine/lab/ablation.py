"""Context ablation: the same prompts and seeds, with each part of her context added in turn."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean

from engine.lab.experiment import Bench, Experiment, Record, where
from engine.lab.findings import Bars, Figure, Findings, Table
from engine.lab.material import asking, material
from engine.lab.ratings import BEST, WORST, Ratings
from engine.lab.stats import Estimate, mean, share
from engine.language.words import sentences
from engine.persona.ambient import OPENING
from engine.persona.situation import Sensed, device_readings, time_reading
from engine.prompt.texts import prompts
from engine.review.confidence import confidence
from engine.review.flags import Seen, review

_LENGTH, _MUSING = 80, 32  # tokens
_BASE = "none"
_MOST_FLAGS = 21  # that review raises on one reply
CONDITIONS = {
    "none": "No context",
    "persona": "Persona",
    "raw": "Raw readings",
    "symbolic": "Symbolic readings",
    "persona_symbolic": "Persona and symbolic",
    "persona_symbolic_ambient": "Persona, symbolic and reflection",
}


def _readings(at: int, *, symbolic: bool) -> str:
    states = material("ablation")["states"]
    state = states[at % len(states)]
    found = [
        *device_readings(Sensed(**state["sensed"]), symbolic=symbolic),
        time_reading(state["time"], symbolic=symbolic),
    ]
    return "\n".join(each.line for each in found)


class Ablation(Experiment):
    name, title = "ablation", "Context ablation"
    about = "The same prompts with and without her persona, readings and reflection, for you to rate blind."
    materials, uses = ("ablation",), ("trials", "persona")
    trials, unit = 15, "Prompts"

    @property
    def sealed(self) -> bool:
        return not Ratings(self.run).unsealed

    def plan(self) -> list[Record]:
        asked = material("ablation")["prompts"]
        return [
            {"at": at, "condition": condition, "prompt": asked[at % len(asked)], "seed": self.setup.seed + at}
            for at in range(self.setup.trials)
            for condition in CONDITIONS
        ]

    def trial(self, bench: Bench, planned: Record) -> Record:
        parts, at, seed = planned["condition"].split("_"), planned["at"], planned["seed"]
        system = self.setup.persona * ("persona" in parts)
        shown = situation = context = reflection = ""
        if "raw" in parts or "symbolic" in parts:
            shown = _readings(at, symbolic="symbolic" in parts)
            context = situation = prompts()["situation"].format(readings=shown) + "\n\n"
        if "ambient" in parts:
            asked = asking(situation + material("ablation")["muse"], system)
            mused = OPENING + bench.rig.write(asked, seed, _MUSING, start=OPENING).text
            reflection = mused[slice(*sentences(mused)[0])]
            context = f"{prompts()['ambient'].format(thoughts=reflection)}\n\n{situation}"
        written = bench.rig.write(asking(context + planned["prompt"], system), seed, _LENGTH, think=True)
        seen = Seen(
            *(written.text, planned["prompt"], written.thinking, written.end.thinking_closed),
            tokens=written.tokens,
            sources={"her instructions": system, "this device's readings": shown},
        )
        return {
            "readings": _readings(at, symbolic=False),
            "context": context.strip(),
            "reflection": reflection,
            "reply": written.text,
            "confidence": confidence(written.tokens),
            "flags": list(review(seen).flags),
            "prompt_tokens": written.end.usage.prompt_tokens,
            "prompt_tokens_read": written.end.usage.prompt_tokens_read,
        }

    def findings(self, records: Sequence[Record]) -> Findings:
        ratings = Ratings(self.run)
        if scores := {} if self.sealed else ratings.scores():
            records = [each | {"rating": scores[at]} for at, each in enumerate(records)]
        groups = {condition: where(records, condition=condition) for condition in CONDITIONS}

        def change(condition: str, of: Callable[[Record], float], limit: int) -> Estimate:
            pairs = zip(groups[condition], groups[_BASE], strict=True)
            return mean((of(each) - of(base) for each, base in pairs), limit)

        flagged = {name: share(bool(each["flags"]) for each in group) for name, group in groups.items()}
        flags = {
            name: Counter(flag["name"] for each in group for flag in each["flags"])
            for name, group in groups.items()
        }
        others = [name for name in CONDITIONS if name != _BASE]
        more_flags = {name: change(name, lambda each: len(each["flags"]), _MOST_FLAGS) for name in others}
        better = {name: change(name, lambda each: each["rating"], BEST - WORST) for name in others if scores}
        rated = {
            name: round(fmean(each["rating"] for each in groups[name]), 2) for name in CONDITIONS if scores
        }
        figures: list[Figure] = [
            Bars("Replies with a flag", "", {CONDITIONS[name]: each for name, each in flagged.items()}),
            _changes("Flags in a reply, against no context", more_flags),
            Table(
                "By condition",
                "",
                ("Condition", "Rating", "Flags"),
                [
                    (
                        *(label, f"{rated[name]:.2f}" if scores else "sealed"),
                        ", ".join(f"{flag} {count}" for flag, count in flags[name].most_common()) or "none",
                    )
                    for name, label in CONDITIONS.items()
                ],
            ),
        ]
        verdict = f"Flags: {_differences(more_flags, 'more', 'fewer')}"
        if scores:
            verdict += f" Blind ratings: {_differences(better, 'better', 'worse')}"
            rows = [
                (
                    CONDITIONS[each["condition"]],
                    each["prompt"],
                    each["reflection"],
                    each["reply"],
                    str(each["rating"]),
                )
                for each in records
            ]
            headings = ("Condition", "Prompt", "Reflection", "Reply", "Rating")
            note = f"The ratings were frozen as {ratings.hash}."
            figures = [
                _changes("Blind rating, against no context", better),
                *figures,
                Table("Replies", note, headings, rows, long=True),
            ]
        else:
            verdict += " The replies stay sealed until they have been rated."
        conditions = [
            {
                "name": name,
                "replies": len(groups[name]),
                "flagged": flagged[name].fields(),
                "flags": flags[name],
                "flag_change": more_flags[name].fields() if name in more_flags else None,
                "rating": rated.get(name),
                "rating_change": better[name].fields() if name in better else None,
            }
            for name in CONDITIONS
        ]
        return Findings(
            verdict, {"sealed": not scores, "ratings_hash": ratings.hash, "conditions": conditions}, figures
        )


def _changes(title: str, changes: dict[str, Estimate]) -> Bars:
    note = "Paired by prompt and seed. With five comparisons, one may clear zero by luck."
    return Bars(title, note, {CONDITIONS[name]: each for name, each in changes.items()}, 0, shares=False)


def _differences(changes: dict[str, Estimate], up: str, down: str) -> str:
    clear = [
        f"{up if each.low > 0 else down} with {CONDITIONS[name].lower()}"
        for name, each in changes.items()
        if each.low > 0 or each.high < 0
    ]
    return f"{'; '.join(clear)}." if clear else "no condition differs clearly from no context."
