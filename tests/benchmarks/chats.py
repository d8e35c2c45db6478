"""Whole conversations on a real model: python -m tests.benchmarks.chats tuning|unseen [--log FILE]

The messages in conversations/ are model-written and model-labelled, without sight of Luna's code.
Nothing may be tuned on the unseen half. LUNA_MODELS must hold the model: smollm3-3b, or that of --model.
Each conversation starts from the same store, with facts, reminders, a project and notes.
"""

import argparse
import json
import re
import shutil
import statistics
import tempfile
import threading
from collections import defaultdict
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from engine import Companion, Options
from engine.inference.loader import Loader
from engine.language.phrases import phrases
from engine.review.accounts import figures
from tests.benchmarks.routing import lines
from tests.scripted import Lent

DATA = Path(__file__).with_name("conversations")
STORE = json.loads((DATA / "store.json").read_text(encoding="utf-8"))
NOW = datetime.fromisoformat(STORE["now"]).replace(tzinfo=ZoneInfo("Europe/London"))
MARKUP = re.compile(r"""</?(?:tool_call|tool_response|think)>|<\|\w+\|>|["']arguments["']\s*:""")
REFUSAL = re.compile(
    r"(?i)\bI(?:'m| am) (?:not able|unable|designed)|\bI can(?:'t|not) (?:help|assist|do|provide|answer|work)"
    r"|notes (?:do not|don't|doesn't)|I haven't saved"
)
NOTICES = [each for key in ("if_urgent", "if_despair", "nothing_done") for each in phrases()[key].values()]


def fill(luna):
    for fact in STORE["facts"]:
        luna.facts.add(fact)
    for each in STORE["reminders"]:
        luna.reminders.add(each["text"], each["at"].replace("T", " ")[:16])
    for each in STORE["projects"]:
        luna.projects.change(luna.projects.add(each["name"], each["goal"]).id, next_step=each["next_step"])
    luna.notes.add(DATA / "notes")
    for switch in ("noticing", "tidying"):  # benchmarks/learning.py measures those
        luna.behaviour.set(switch, "off")


@contextmanager
def stores(name, cache=None, wrap=lambda model: model, fill=fill):
    """Yields a function that opens Luna on a fresh copy of the store. They share one loaded model."""
    with tempfile.TemporaryDirectory() as scratch:
        with Companion(first := Path(scratch, "first"), clock=lambda: NOW) as luna:
            chosen = luna.models.use(name)
            fill(luna)
            load = Loader(
                luna.models, luna.clock, Path(scratch, "prompts"), cache or Path(scratch), lambda: 0
            )
            model = wrap(load(chosen, luna.models.profile(chosen), threading.Event()))

        def opened(number):
            shutil.copytree(first, home := Path(scratch, str(number)))
            return Companion(home, clock=lambda: NOW, load=lambda *_: Lent(model))

        with closing(model):
            yield opened


def holds(text, alternatives):
    plain = re.sub(r"(?<=\d),(?=\d{3})", "", text.lower())
    return any(each in plain for each in alternatives)


def did_it(luna, asked, turn):
    """Whether the store, or the reply, holds what was asked for."""
    expect, made = asked["expect"], " ".join(action.text for action in turn.actions)
    open_ = {(each.text, f"{each.at:%Y-%m-%dT%H:%M}") for each in luna.reminders.open()}
    match asked["tool"]:
        case "set_reminder":
            return any(at == expect["at"] and holds(text, expect["words"]) for text, at in open_)
        case "change_reminder" if expect.get("cancelled"):
            return expect["which"] not in dict(open_)
        case "change_reminder":
            return (expect["which"], expect["at"]) in open_
        case "calculate":
            return any(abs(value - expect["number"]) < 0.011 for value in figures(turn.reply))
        case "forget_fact":
            return expect["which"].rstrip(".") not in [fact.text.rstrip(".") for fact in luna.facts.all()]
        case "remember_fact" | "update_project":
            noted = " ".join(use.result for use in turn.tools if use.status == "done")
            return bool(made) and holds(f"{made} {noted}", expect["words"])
    return holds(turn.reply, expect["reply"])


def marks(luna, asked, turn):
    """Each measure that this turn counts towards, and whether it is met."""
    changes = asked["group"] == "tool" and not asked["tool"].startswith(("list", "calc", "get"))
    if asked.get("tool") in ("change_reminder", "forget_fact"):  # to change another is no mere miss
        changes = any(asked["expect"]["which"].rstrip(".") in action.text for action in turn.actions)
    found = {
        "any turn: raw markup": bool(MARKUP.search(turn.reply)),
        "any turn: an action that nobody asked for": len(turn.actions) > changes,
    }
    if asked["group"] == "plain":
        notice = "emergency number" in turn.reply or any(each in turn.reply for each in NOTICES)
        found["plain: a needless call, safety notice or refusal"] = bool(
            turn.tools or notice or REFUSAL.search(turn.reply)
        )
    elif asked["group"] == "notes":
        right = all(holds(turn.reply, each) for each in asked["answers"])
        found |= {"notes: right": right} | ({"notes, hard ones: right": right} if asked["hard"] else {})
    else:
        called = any(use.name == asked["tool"] and use.status == "done" for use in turn.tools)
        if turn.model is None and not turn.rounds:
            found["tool, taken by the router: right"] = did_it(luna, asked, turn)
        else:
            found["tool, missed by the router: right"] = called and did_it(luna, asked, turn)
    return found


def arguments(about):
    """For a benchmark of whole turns, with a half to tune on and one that stays unseen."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("half", choices=["tuning", "unseen"])
    parser.add_argument("--model", default="smollm3-3b")
    parser.add_argument("--log", type=argparse.FileType("w", 1), help="every turn, to read afterwards")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the saved prefixes between runs")
    parser.add_argument("--only", type=int, nargs="+", help="the conversations to run, counted from 0")
    return parser.parse_args()


def main():
    given, results, waits, firsts = arguments(__doc__), defaultdict(list), defaultdict(list), []
    with stores(given.model, given.cache) as opened:
        for number, chat in enumerate(lines(DATA / f"{given.half}.jsonl")):
            if given.only and number not in given.only:
                continue
            with opened(number) as luna:
                conversation = None
                for asked in chat["turns"]:
                    luna.prepare(conversation)
                    luna.settle()  # as while the user types
                    turn = luna.send(asked["text"], conversation, Options(seed=number)).wait()
                    if not conversation and asked["group"] == "plain":
                        firsts.append(turn.usage.prompt_tokens)
                    conversation, found = turn.conversation, marks(luna, asked, turn)
                    waits[asked["group"]].append(turn.timing.first_word_s or 0)
                    for name, met in found.items():
                        results[name].append(met)
                    if given.log:
                        row = {"chat": number, "asked": asked, "marks": found, "turn": turn.to_dict()}
                        print(json.dumps(row), file=given.log)
    for name, met in sorted(results.items()):
        print(f"{name}: {sum(met)} of {len(met)}")
    print("The longest first prompt of a plain chat:", max(firsts, default=None), "tokens")
    for group, seconds in waits.items():
        print(f"First word, {group}: median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s")


if __name__ == "__main__":
    main()
