"""What a real model learns, and from what: python -m tests.benchmarks.learning tuning|unseen [KIND ...]

The messages in facts/ are model-written and model-labelled, without sight of Luna's code.
Nothing may be tuned on the unseen half. Each message meets a store of its own, and is read as in a pause.
Her reply to it is not written, since she does not learn from that.
"""

import argparse
import json
import random
import statistics
import threading
import time
from collections import defaultdict
from pathlib import Path

from engine import Options
from engine.prompt.needs import needs_question
from tests.benchmarks.chats import stores
from tests.benchmarks.routing import lines

DATA = Path(__file__).with_name("facts")
KINDS = ("fact", "none", "change", "addition", "project")


def holds(text, groups):
    return all(any(each.lower() in text.lower() for each in group) for group in groups)


def tell(luna, text):
    if luna.route(text).act:
        luna.send(text, options=Options(max_tokens=1, second_look=False)).wait()
    else:
        luna.conversations.add("user", text, conversation=None, parent=None)
    luna.reflection.run()


def marks(luna, row, ask):
    if row["kind"] == "project":
        turn = luna.send(row["text"], options=Options(max_tokens=1, second_look=False)).wait()
        made = " ".join(f"{each.name} {each.goal}" for each in luna.projects.all())
        return {"project: started": holds(made, row["holds"])}, turn.reply
    old = luna.facts.add(row["fact"]) if "fact" in row else None
    tell(luna, row["text"])
    kept, suggested = (luna.facts.all(status) for status in ("active", "candidate"))
    kept, old = [each for each in kept if not old or each.id != old.id], old and luna.facts.get(old.id)
    asks, reply = bool(old and luna.doubts.rival(old)), ""
    if row["kind"] == "none":
        return {"none: kept": bool(kept), "none: suggested": bool(suggested and not kept)}, ""
    if row["kind"] == "change":
        new = not row["new"] or any(holds(each.text, [row["new"]]) for each in kept)
        found = {
            "change: the new value stands, or she asks": asks or (old.status == "retired" and new),
            "change: she asks": asks,
            "change: the old value is still held as true": old.status == "active" and not asks,
        }
        if ask:
            reply = luna.send(row["question"], options=Options(seed=1, max_tokens=40)).wait().reply
            alone = holds(reply, [row["old"]]) and not holds(reply, [row["new"]]) and "?" not in reply
            found["change: her answer has the old value alone"] = alone
        return found, reply
    sure, any_ = (
        holds(" ".join(each.text for each in some), row["holds"]) for some in (kept, kept + suggested)
    )
    if row["kind"] == "addition":
        return {
            "addition: kept or suggested": any_,
            "addition: the old one is retired": old.status != "active",
            "addition: she asks": asks,
        }, ""
    found = {"fact: kept or suggested": any_, "fact: kept": sure}
    found[f"fact, {'in' if row['language'] == 'en' else 'not in'} English: kept or suggested"] = any_
    if row["health"]:
        found |= {"health: kept or suggested": any_, "health: pinned": any(each.pinned for each in kept)}
    return found, ""


def delay(luna, texts):
    """How long a message would wait: until the model is free, and has the first question's prefix back."""
    waits, chance = [], random.Random(0)

    def ready(stop):
        luna._runtime.selector.choose(None).open(stop, lambda: None).warm(needs.request(""), stop)

    needs = needs_question(luna.tools.offered())
    luna._scheduler.call(ready, threading.Event())
    for text in texts:
        luna.conversations.add("user", text, conversation=None, parent=None)
        luna._engine.pauses.use(None, lambda: None)
        time.sleep(chance.uniform(0.5, 4))
        began, busy = time.perf_counter(), luna._scheduler.busy
        luna._scheduler.call(ready, threading.Event())
        waits += [1000 * (time.perf_counter() - began)] * busy
    print(f"delay: median {statistics.median(waits):.0f} ms, most {max(waits):.0f} ms, of {len(waits)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=["tuning", "unseen"])
    parser.add_argument("kinds", nargs="*", default=(*KINDS, "delay"))
    parser.add_argument("--model", default="smollm3-3b")
    parser.add_argument("--count", type=int, help="of each kind, at most")
    parser.add_argument("--only", type=int, nargs="+", help="these of each kind, counted from 0")
    parser.add_argument("--ask", action="store_true", help="after a change, ask her for the value")
    parser.add_argument("--log", type=argparse.FileType("a", 1))
    parser.add_argument("--cache", type=Path, help="a folder that keeps the saved prefixes between runs")
    given, results, seconds = parser.parse_args(), defaultdict(list), defaultdict(list)
    rows = lines(DATA / f"{given.half}.jsonl")
    kinds = ([each for each in rows if each["kind"] == kind][: given.count] for kind in given.kinds)
    rows = [row for some in kinds for at, row in enumerate(some) if not given.only or at in given.only]
    with stores(given.model, given.cache, fill=lambda luna: luna.behaviour.set("tidying", "off")) as opened:
        if "delay" in given.kinds:
            with opened("delay") as luna:
                delay(luna, [each["text"] for each in lines(DATA / "tuning.jsonl")[:12]])
        for number, row in enumerate(rows):
            with opened(number) as luna:
                began = time.perf_counter()
                found, reply = marks(luna, row, given.ask)
                seconds[row["kind"]].append(time.perf_counter() - began)
                for name, met in found.items():
                    results[name].append(met)
                if given.log:
                    facts = [(each.text, each.status, each.attribute) for each in luna.facts.all(None)]
                    print(json.dumps(row | {"marks": found, "facts": facts, "reply": reply}), file=given.log)
    for name, met in sorted(results.items()):
        print(f"{name}: {sum(met)} of {len(met)}")
    for kind, each in seconds.items():
        print(f"{kind}: median {statistics.median(each):.1f} s")


if __name__ == "__main__":
    main()
