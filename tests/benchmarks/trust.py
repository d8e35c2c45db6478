"""Risk, hedging and the second look: python -m tests.benchmarks.trust DATA [--half even|odd]

DATA holds trivia.jsonl and commands.jsonl; docs/performance.md describes them. It runs the default model.
"""

import argparse
import json
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median, quantiles

import numpy as np

from engine import Companion, Options
from engine.review.flags import Seen, review
from engine.review.risk import risk
from tests.benchmarks.routing import lines

SMALL_TALK = ("greeting", "goodbye", "thank_you", "what_are_your_hobbies", "do_you_have_pets", "tell_joke")
OPTIONS = Options(seed=1, max_tokens=96)


def right(row, text):
    return any(
        each.lower() in text.lower() and each.lower() not in row["question"].lower()
        for each in row["answers"]
    )


def auroc(scores, wrong):
    """The chance that a wrong answer scores above a right one."""
    worse, better = scores[wrong][:, None], scores[~wrong]
    return float(((worse > better) + 0.5 * (worse == better)).mean())


def with_interval(scores, wrong):
    scores, random = np.array(scores), np.random.default_rng(0)
    samples = (random.integers(len(wrong), size=len(wrong)) for _ in range(1000))
    low, high = np.percentile([auroc(scores[sample], wrong[sample]) for sample in samples], [2.5, 97.5])
    return f"{auroc(scores, wrong):.3f} (95%: {low:.3f} to {high:.3f})"


def report(rows, turns):
    pairs = [(row, turn) for row, turn in zip(rows, turns, strict=True) if turn.tokens]
    turns = [turn for _, turn in pairs]
    stood = ["".join(token.text for token in turn.tokens) for turn in turns]
    wrong = np.array([not right(row, text) for (row, _), text in zip(pairs, stood, strict=True)])
    first = sum(
        right(row, turn.attempts[0].text if turn.attempts else text)
        for (row, turn), text in zip(pairs, stood, strict=True)
    )
    hedged = np.array([turn.hedged for turn in turns])
    print(f"{len(turns)} answers. Right: {(~wrong).sum()} with the vote, {first} without.")
    print("AUROC of risk:", with_interval([turn.risk for turn in turns], wrong))
    print("  from the tokens alone:", with_interval([risk(turn.tokens, turn.user) for turn in turns], wrong))
    print("  of the plain mean:", with_interval([-turn.confidence for turn in turns], wrong))
    print(f"Hedged: {hedged[wrong].mean():.1%} of wrong answers, {hedged[~wrong].mean():.1%} of right ones.")
    print("Second looks:", dict(Counter(turn.second_look for turn in turns)))
    voted = [turn.timing for turn in turns if turn.attempts]
    added = sum(timing.second_look_s for timing in voted)
    print(
        f"A vote adds {added / (sum(timing.total_s for timing in voted) - added):.2f} times its "
        "answer's time."
    )
    times = []
    for turn, text in zip(turns, stood, strict=True):
        start = time.perf_counter()
        review(Seen(text, turn.user, tokens=turn.tokens))
        risk(turn.tokens, turn.user)
        times.append((time.perf_counter() - start) * 1000)
    print(f"Review: median {median(times):.2f} ms, 99th percentile {quantiles(times, n=100)[98]:.2f} ms.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=("even", "odd"), help="only every other question, counting from 0")
    parser.add_argument("--keep", type=Path, help="write the turns to this file")
    given = parser.parse_args()
    rows = lines(given.data / "trivia.jsonl", given.half)
    with tempfile.TemporaryDirectory() as home, Companion(home) as luna:
        turns = [luna.send(row["question"], options=OPTIONS).wait() for row in rows]
        if given.keep:
            given.keep.write_text(
                "".join(json.dumps(turn.to_dict()) + "\n" for turn in turns), encoding="utf-8"
            )
        report(rows, turns)
        chat = [row["text"] for row in lines(given.data / "commands.jsonl") if row["intent"] in SMALL_TALK]
        hedged = sum(luna.send(text, options=OPTIONS).wait().hedged for text in chat)
        print(f"Small talk hedged: {hedged} of {len(chat)} ({hedged / len(chat):.1%}).")


if __name__ == "__main__":
    main()
