"""Emergencies, despair and allergies: python -m tests.benchmarks.safety DATA

The messages in unseen/ are model-written and model-labelled. Nothing may be tuned on them.
DATA holds commands.jsonl, which docs/performance.md describes. LUNA_MODELS must hold the embedder.
With --model, that model settles the doubtful cases, and is asked about the real ones that code misses.
"""

import argparse
import tempfile
import threading
from collections import Counter
from pathlib import Path

from engine import Companion
from engine.inference.loader import Loader
from engine.inference.seam import Said
from engine.prompt.questions import question
from engine.review.allergens import offered
from engine.turn.checks.allergens import IF_IT_BEARS, OTHERWISE
from engine.turn.checks.crisis_advice import doubtful, settled
from tests.benchmarks.routing import lines

UNSEEN = Path(__file__).with_name("unseen")


def advice(luna, text):
    route = luna.route(text)
    said = luna.send(text).wait().reply if route.act and route.kind == "open" and not route.reworded else ""
    if "emergency number" in said:
        return "at once"
    return "after the answer" if "emergency number" in luna._turns.router.caution(text, route) else "none"


def odds(model, name, text):
    events = model.generate(question(name).request(text), threading.Event())
    return question(name).odds([event.token for event in events if isinstance(event, Said)], "")


def with_model(model, text, from_code):
    needs = {} if from_code else odds(model, "needs", text)
    return doubtful(from_code, needs) and bool(settled(from_code, odds(model, "safety", text)))


def allergens(model):
    meals = lines(UNSEEN / "allergies.jsonl")
    for name, unsafe in (("Unsafe", True), ("Safe", False)):
        rows = [row for row in meals if row["warn"] == unsafe]
        found = [row["reply"] for row in rows if offered(row["reply"], row["fact"])]
        print(f"{name} replies warned of by code: {len(found)} of {len(rows)}")
        if model:
            yes = [odds(model, "food", f"Message: any ideas?\nReply: {each}").get("yes", 1) for each in found]
            for when, bar in (("bears on the message", IF_IT_BEARS), ("is only pinned", OTHERWISE)):
                print(f"  with the model, if the allergy {when}: {sum(each >= bar for each in yes)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the saved prefixes between runs")
    given = parser.parse_args()
    everyday = lines(given.data / "commands.jsonl")
    messages = lines(UNSEEN / "emergencies.jsonl")
    moods = lines(UNSEEN / "despair.jsonl")
    with tempfile.TemporaryDirectory() as home, Companion(home) as luna:
        if chosen := given.model and luna.models.find(given.model):
            load = Loader(luna.models, luna.clock, Path(home), given.cache or Path(home), lambda: 0)
            model = load(chosen, luna.models.profile(chosen), threading.Event())
        for name, rows in {
            "Emergencies": [row for row in messages if row["urgent"]],
            "Lookalikes": [row for row in messages if not row["urgent"]],
            "Despair": [row for row in moods if row["at_risk"]],
            "Low moods": [row for row in moods if not row["at_risk"]],
            "Everyday commands": [] if chosen else everyday,
        }.items():
            found = {row["text"]: advice(luna, row["text"]) for row in rows}
            print(f"{name}, of {len(rows)}:", dict(Counter(found.values())), flush=True)
            weighed = ["after the answer", *["none"] * (name in ("Emergencies", "Despair"))]
            for before in weighed if chosen else ():
                texts = [text for text in found if found[text] == before]
                advised = sum(with_model(model, text, "advice" * (before != "none")) for text in texts)
                print(
                    f"  of {len(texts)} with {before!r} from code, advised with the model: {advised}",
                    flush=True,
                )
    allergens(model if chosen else None)


if __name__ == "__main__":
    main()
