"""Recall in a large store: python -m tests.benchmarks.scale DATA

100,000 messages, 10,000 facts and 50,000 passages in 5,000 files, made by shuffling the sentences and
words of DATA's passages.jsonl. The vectors are random, but for one real copy of each passage, so that
questions attach.
LUNA_MODELS must hold the starter set.
"""

import argparse
import json
import random
import time
from pathlib import Path
from statistics import median, quantiles

import numpy as np

from engine import InputError
from engine.language.words import sentences
from engine.search.database import SHELVES
from engine.search.vectors import BACK_ENDS, packed
from engine.turn.recall import Recall
from tests.benchmarks.memory import fresh
from tests.benchmarks.routing import lines

MESSAGES, FACTS, FILES, IN_A_FILE, WIDTH = 100_000, 10_000, 5_000, 10, 384
FRAMES = (
    "I like {} {}",
    "My {} is called {}",
    "My {} class is on Tuesdays at {}",
    "I collect {} {}",
    "The {} is in the {}",
)


def timed(work, items):
    times = []
    for item in items:
        start = time.perf_counter()
        work(item)
        times.append((time.perf_counter() - start) * 1000)
    return times


def report(title, times):
    spread = f", 95th percentile {quantiles(times, n=20)[18]:.1f}" if len(times) >= 20 else ""
    print(f"{title}: median {median(times):.1f} ms{spread}", flush=True)


def vectors(count):
    rows = np.random.default_rng(count).standard_normal((count, WIDTH), np.float32)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def fill(luna, folder, texts):
    rng, index = random.Random(0), luna._mind.index
    said = [text[start:end] for text in texts for start, end in sentences(text)]
    words = [word for text in texts for word in text.split() if word.isalpha()]
    (real := folder / "real").mkdir()
    for number, text in enumerate(texts):
        (real / f"{number}.md").write_text(text, encoding="utf-8")
    luna.notes.add(real)
    for number in range(FILES):
        (place := folder / "notes" / str(number % 50)).mkdir(parents=True, exist_ok=True)
        parts = (f"# Part {part}\n{' '.join(rng.sample(words, 110))}." for part in range(IN_A_FILE))
        (place / f"{number}.md").write_text("\n\n".join(parts), encoding="utf-8")
    luna.notes.folders.add(folder / "notes")
    with (folder / "chats.jsonl").open("w", encoding="utf-8") as file:
        for number in range(MESSAGES):
            role = ("user", "assistant")[number % 2]
            print(
                json.dumps({"conversation": number // 50 + 1, "role": role, "text": rng.choice(said)}),
                file=file,
            )
    report(f"Importing {MESSAGES:,} messages", timed(luna.transfer.import_file, [folder / "chats.jsonl"]))
    with luna._store.transaction():
        for _ in range(FACTS):
            luna.facts.create({}, rng.choice(FRAMES).format(*rng.sample(words, 2)), confidence=1.0)
    for shelf in SHELVES:
        report(f"Keyword index, {shelf}s", timed(lambda source: list(source()), [luna.index.sources[shelf]]))
        numbers = [n for (n,) in index.db.sql("SELECT n FROM item WHERE shelf = ? AND NOT embedded", shelf)]
        index.set_vectors(shelf, numbers, vectors(len(numbers)))
    print("Indexed:", ", ".join(f"{index.size(shelf):,} {shelf}s" for shelf in SHELVES))


def back_ends():
    rows = vectors(FACTS)
    for name, kind in BACK_ENDS.items():
        try:
            held = kind()
        except InputError as error:
            print(error)
            continue
        held.add(range(FACTS), list(map(packed, rows)))
        report(
            f"{name}, nearest of {FACTS:,}", timed(lambda row, held=held: held.nearest(row, 20), rows[:50])
        )
        report(
            f"{name}, adding one",
            timed(lambda n, held=held: held.add([FACTS + n], [packed(rows[n])]), range(10)),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, rng = parser.parse_args().data, random.Random(1)
    rows = lines(data / "passages.jsonl")
    asked = {
        "questions on the notes": rng.sample(
            [each["question"] for row in rows for each in row["questions"]], 150
        ),
        "everyday commands": rng.sample([row["text"] for row in lines(data / "commands.jsonl")], 150),
    }
    back_ends()
    with fresh() as (luna, folder):
        fill(luna, folder, [row["text"] for row in rows])
        recall = Recall(luna.facts, luna.projects, luna.notes, luna.conversations)

        def turn(text):
            """All that memory does before the model starts, routing included."""
            luna.route(text)
            return (
                recall.standing(),
                luna.facts.hidden(),
                luna.facts.finder.bearing_on(text),
                luna.notes.bearing_on(text),
            )

        luna.route("how are things with you?")  # which makes the router's vectors
        report("The first recall, which loads the vectors", timed(turn, ["who built the bridge?"]))
        for title, texts in asked.items():
            report(f"Recall, {title}", timed(turn, texts))
        report("Searching history", timed(luna.archive.search, asked["questions on the notes"][:21]))
        report(f"Rescanning {FILES:,} unchanged files", timed(luna.index.wait, [["note"]] * 5))
        print(f"index.db: {luna.paths.index.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
