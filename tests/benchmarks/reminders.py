"""Reminders from natural speech, on a real model: python -m tests.benchmarks.reminders DATA

DATA holds requests.jsonl, which docs/performance.md describes. Her answer is cut to one token, since only
what she did is judged.
"""

import argparse
import random
import sys
from collections import Counter
from pathlib import Path

from engine import Options
from tests.benchmarks.chats import stores
from tests.benchmarks.routing import lines


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="smollm3-3b")
    parser.add_argument("--timed", type=int, default=20, help="in each language, with twice as many others")
    parser.add_argument("--skip", type=int, default=20, help="the first so many were tuned on")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the saved prefixes between runs")
    given, tally = parser.parse_args(), Counter()
    rows = lines(given.data / "requests.jsonl")
    random.Random(given.seed).shuffle(rows)
    samples = []
    for language in ("en", "de", "it"):
        own = [each for each in rows if each["language"] == language]
        timed, others = [each for each in own if each["timed"]], [each for each in own if not each["sets"]]
        timed, others = timed[given.skip :], others[2 * given.skip :]
        samples += [timed[: given.timed], others[: given.timed], others[given.timed : 2 * given.timed]]
    with stores(given.model, given.cache, fill=lambda luna: luna.behaviour.set("noticing", "off")) as opened:
        for number, row in enumerate(each for some in zip(*samples, strict=False) for each in some):
            with opened(number) as luna:
                turn = luna.send(row["text"], options=Options(max_tokens=1, second_look=False)).wait()
            tried = any(use.name == "set_reminder" for use in turn.tools) or turn.kind == "reminder"
            asked = tried and "?" in " ".join([turn.reply, *(use.result for use in turn.tools)])
            outcome = (
                "changed something" if turn.actions else "asked" if asked and row["timed"] else "nothing"
            )
            tally[f"{'timed' if row['timed'] else 'others'}: {outcome}"] += 1
            print(
                row["timed"], outcome, row["text"], "->", turn.reply, turn.tools, file=sys.stderr, flush=True
            )
    print(dict(sorted(tally.items())))


if __name__ == "__main__":
    main()
