"""Hedging, in whole turns: python -m tests.benchmarks.trust DATA [answers|talk|user ...]

DATA holds trivia.jsonl, questions.jsonl and commands.jsonl; docs/performance.md describes them. Each message
opens a chat of its own, in a store that holds nothing else. fit_risk.py measures `risk` itself.
"""

import argparse
import json
import random
from collections import Counter
from pathlib import Path
from statistics import median

from engine import Options
from engine.calibration.judging import is_right
from engine.review.flags import already_hedges
from tests.benchmarks.chats import stores
from tests.benchmarks.fit_risk import DATED, SETS, sample
from tests.benchmarks.routing import lines

SMALL_TALK = ("greeting", "goodbye", "thank_you", "what_are_your_hobbies", "do_you_have_pets", "tell_joke")
NEVER_TOLD = Path(__file__).with_name("unseen") / "never_told.jsonl"


def answers(ask, given):
    """From the end of fit_risk.py's shuffle, which no shipped fit has seen."""
    rows = zip(*(sample(given.data, name, None)[::-1] for name in SETS), strict=False)
    rows = [row for pair in rows for row in pair if not DATED.search(row["question"])][: given.count]
    tally, slower = Counter(), []
    for row in rows:
        turn = ask(row["question"])
        stood = "".join(token.text for token in turn.tokens)
        first = turn.attempts[0].text if turn.attempts else stood
        was, now = (is_right(text, row["question"], row["answers"]) for text in (first, stood))
        kind = "right" if now else "wrong"
        tally.update([kind, *[f"{kind}, hedged"] * (turn.hedged or already_hedges(turn.reply))])
        tally.update({"put right": now > was, "spoilt": was > now})
        tally.update(f"{kind}, {name}" for name in {flag["name"] for flag in turn.flags})
        if added := turn.timing.second_look_s:
            slower.append(turn.timing.total_s / (turn.timing.total_s - added))
    print(dict(sorted(tally.items())))
    if slower:
        print(
            f"A second look made {len(slower)} answers take a median of {median(slower):.1f} times as long."
        )


def talk(ask, given):
    chat = [row["text"] for row in lines(given.data / "commands.jsonl") if row["intent"] in SMALL_TALK]
    chat = random.Random(0).sample(chat, min(given.count, len(chat)))
    print(f"Small talk hedged: {sum(ask(text).hedged for text in chat)} of {len(chat)}.")


def user(ask, given):
    """Only a reader can tell an invention from a question back, so the rest are printed."""
    turns = [ask(row["text"]) for row in lines(NEVER_TOLD)[: given.count]]
    open_ = [each for each in turns if each.tokens and not each.hedged and not already_hedges(each.reply)]
    print(f"Never told: {len(turns) - len(open_)} of {len(turns)} were declined or hedged. The rest:")
    for turn in open_:
        print(f"  {turn.user} -> {turn.reply!r}")


def main():
    parts = {each.__name__: each for each in (answers, talk, user)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--model", default="smollm3-3b")
    parser.add_argument("--count", type=int, default=100, help="in each part, at most")
    parser.add_argument("--second-look", choices=("off", "vote", "rethink"), default="off")
    parser.add_argument("--log", type=argparse.FileType("a", 1), help="for the turns")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the saved prefixes between runs")
    given = parser.parse_args()

    def fill(luna):
        for name, choice in {"second_look": given.second_look, "noticing": "off", "episodes": "off"}.items():
            luna.behaviour.set(name, choice)

    with stores(given.model, given.cache, fill=fill) as opened, opened(0) as luna:

        def ask(text):
            turn = luna.send(
                text, options=Options(max_tokens=64 if given.second_look != "rethink" else None)
            ).wait()
            luna.conversations.delete(turn.conversation)
            if given.log:
                print(json.dumps(turn.to_dict()), file=given.log)
            return turn

        for part in given.parts:
            parts[part](ask, given)


if __name__ == "__main__":
    main()
