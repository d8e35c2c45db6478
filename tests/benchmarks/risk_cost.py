"""What measuring risk costs in decoding speed: python -m tests.benchmarks.risk_cost

LUNA_MODELS must hold the model. Each answer is written greedily twice, in turn: with the runners-up, the
probe and the risk of each claim, and with none of them. It is timed from its first token to the end of that.
"""

import argparse
import threading
import time
from dataclasses import replace
from statistics import median

from engine.inference.seam import ChatMessage, Request, Sampling
from engine.review.fit import shipped_fit
from engine.review.risk import assess
from engine.runtime.generation import Generation
from tests.benchmarks.chats import stores

TOPICS = ("the Hanseatic League", "the Apollo landings", "Marie Curie", "the Suez Canal", "the Incas")


def speed(model, topic, fit, *, on):
    asked = (ChatMessage("user", f"Tell me about {topic}, with names and dates."),)
    request = Request(asked, sampling=Sampling(temperature=0), max_tokens=64, thinking_budget=0)
    request = replace(request, probe=fit.probe("risk")) if on else replace(request, runners_up=0)
    events = model.generate(request, threading.Event())
    first, began = next(events), time.perf_counter()
    written = Generation.of([first, *events])
    if on:
        assert written.readings, "this model has no probe"
        assess(written.tokens, asked[0].text, fit, written.readings)
    return (len(written.tokens) - 1) / (time.perf_counter() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="smollm3-3b")
    parser.add_argument("--rounds", type=int, default=10)
    given, loaded, pairs = parser.parse_args(), [], []
    with stores(given.model, wrap=lambda model: loaded.append(model) or model, fill=lambda _: None):
        for number in range(given.rounds):
            topic, fit = TOPICS[number % len(TOPICS)], shipped_fit(given.model)
            order = (True, False) if number % 2 else (False, True)
            pairs.append({on: speed(loaded[0], topic, fit, on=on) for on in order})
    on, off = (median(pair[each] for pair in pairs) for each in (True, False))
    ratios = sorted(pair[True] / pair[False] for pair in pairs)
    print(f"On: {on:.1f} tokens a second. Off: {off:.1f}.")
    print(f"Ratio: median {median(ratios):.3f}, from {ratios[0]:.3f} to {ratios[-1]:.3f}.")


if __name__ == "__main__":
    main()
