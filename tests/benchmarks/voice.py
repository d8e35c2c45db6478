"""Hearing, tone and speaking: python -m tests.benchmarks.voice DATA [--model NAME]

DATA holds speech/ and tone/, which docs/performance.md describes. LUNA_MODELS must hold the models for voice.
With --model, she also speaks a few replies while that model writes them.
"""

import argparse
import re
import tempfile
import time
from itertools import product
from pathlib import Path
from statistics import median

import soundfile

from engine import Companion, Options
from engine.voice.figures import in_words
from engine.voice.narration import Narration
from engine.voice.tone import Usual
from tests.benchmarks.routing import lines
from tests.sounds import without_speech

ASKED = ("Why is the sea salty?", "How do I make a good cup of tea?", "Tell me a short story about a fox.")


def bare(text):
    return f" {' '.join(re.findall('[a-z]+', in_words(text).lower()))} "


def hearing(voice, folder):
    found, shares = [], []
    voice.prepare(hearing=True)
    for label in lines(folder / "labels.jsonl"):
        samples, rate = soundfile.read(folder / label["file"])
        began, text = time.perf_counter(), voice.hear(samples, rate).text
        shares.append((time.perf_counter() - began, len(samples) / rate))
        found += [bare(each) in bare(text) for each in label["phrases"]]
    near = [took for took, length in shares if 4 <= length <= 6]
    print(f"Phrases heard: {sum(found)} of {len(found)}. A 5 s clip: {median(near):.2f} s, of {len(near)}.")
    noises = [voice.hear(each).text for seed in (1, 2) for each in without_speech(seed).values()]
    print(f"Clips without speech that gave words: {sum(map(bool, noises))} of {len(noises)}.")


def tone(voice, folder):
    speakers, pairs = {}, []
    for label in lines(folder / "labels.jsonl"):
        manner = voice.hear(*soundfile.read(folder / label["file"])).manner
        speakers.setdefault(label["speaker"], []).append((label["emotion"] in ("angry", "happy"), manner))
    for clips in speakers.values():
        usual = Usual.of([manner for _, manner in clips if manner])
        calm, stirred = ([usual.arousal(m) if m else 0.5 for s, m in clips if s == each] for each in (0, 1))
        pairs += [(high > low) + (high == low) / 2 for low, high in product(calm, stirred)]
    print(f"Stirred against calm: AUROC {sum(pairs) / len(pairs):.3f} over {len(pairs)} pairs.")


def speaking(luna, model):
    """A clock stands in for the loudspeaker."""
    luna.voice.prepare(speaking=True)
    for text in ASKED:
        reply, narration = luna.send(text, options=Options(model, max_tokens=120)), Narration()
        waits, ends, whole, silences = [], 0.0, False, []
        while not whole:
            time.sleep(0.03)
            whole = reply.done
            pieces, written = narration.more(reply.text, "en", whole=whole), time.perf_counter()
            for piece in pieces:
                samples, rate = luna.voice.say(piece)
                now = time.perf_counter()
                waits.append(now - written)
                silences += [max(now - ends, 0)] * bool(ends)
                ends = max(ends, now) + len(samples) / rate
        print(
            f"First sound {waits[0]:.2f} s after its sentence. Silence between the {len(waits)} pieces: "
            f"{sum(silences):.2f} s. She wrote {reply.wait().timing.tokens_per_s} tokens a second."
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, Companion(home) as luna:
        hearing(luna.voice, given.data / "speech")
        tone(luna.voice, given.data / "tone")
        if given.model:
            luna.models.tune(luna.models.find(given.model), {"tools": "off", "thinking_budget": 0})
            speaking(luna, given.model)


if __name__ == "__main__":
    main()
