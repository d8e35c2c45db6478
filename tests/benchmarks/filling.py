"""Ten times the usual size: 100,000 turns, 10,000 facts, and 50,000 passages in 5,000 notes.

The text is shuffled from the passages that it is given. The vectors are random, but for one real copy of each
passage, so that questions attach.
"""

import random
import time
from datetime import timedelta

import numpy as np

from engine import Alternative, Token
from engine.clock import iso, microseconds
from engine.language.words import sentences
from engine.search.database import SHELVES
from engine.search.models import Encoded
from engine.store import trace
from engine.store.change import Change, new_id

TURNS, IN_A_CHAT, FACTS, FILES, IN_A_FILE, WIDTH = 100_000, 25, 10_000, 5_000, 10, 384
FRAMES = (
    "I like {} {}",
    "My {} is called {}",
    "My {} class is on Tuesdays at {}",
    "I collect {} {}",
    "The {} is in the {}",
)


def vectors(count):
    rows = np.random.default_rng(count).standard_normal((count, WIDTH), np.float32)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def chats(now, said, words, rng):
    """Each chat's changes, as a year of turns would leave them. A reply has a trace of 60 tokens."""

    def token():
        others = tuple(Alternative(f" {rng.choice(words)}", rng.random() / 9) for _ in range(4))
        return Token(f" {rng.choice(words)}", rng.random(), others * (rng.random() < 0.6))

    traces = [trace.pack([token() for _ in range(60)]) for _ in range(200)]
    for first in range(0, TURNS, IN_A_CHAT):
        at, chat, parent = now - timedelta(days=365 * (1 - first / TURNS), hours=1), new_id(), None
        changes = [Change.make("conversation", chat, microseconds(at), {"created": iso(at)})]
        for role in ("user", "assistant") * IN_A_CHAT:
            at, row = at + timedelta(seconds=20), new_id()
            fields = {"conversation": chat, "parent": parent, "position": microseconds(at), "time": iso(at)}
            fields |= {"role": role, "text": rng.choice(said)}
            if role == "assistant":
                fields |= {"finish": "complete", "model": "smollm2-135m", "kind": "open", "hedged": False}
                fields |= {"confidence": rng.uniform(0.4, 0.9), "risk": rng.random()}
                fields |= {"rounds": [{"thinking": "", "then": "answer"}], "timing": {"total_s": 2.0}}
                fields |= (
                    {"flags": [{"name": "ungrounded", "evidence": "1999"}]} if rng.random() < 0.2 else {}
                )
            changes.append(Change.make("message", row, microseconds(at), fields, derived_from=[chat]))
            if role == "assistant":
                packed = {"message": row, "tokens": rng.choice(traces)}
                changes.append(
                    Change.make("trace", new_id(), microseconds(at), packed, derived_from=[row, chat])
                )
            parent = row
        yield changes


def fill(luna, folder, texts):
    rng, index, start = random.Random(0), luna._data.index, time.monotonic()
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
    with luna._store.transaction():
        for changes in chats(luna.clock(), said, words, rng):
            luna._store.merge(changes)
        for _ in range(FACTS):
            luna.facts.create({}, rng.choice(FRAMES).format(*rng.sample(words, 2)), confidence=1.0)
    for shelf in SHELVES:
        print(f"{time.monotonic() - start:.0f} s: indexing {shelf}s", flush=True)
        list(luna.index.sources[shelf]())
        numbers = [n for (n,) in index.db.sql("SELECT n FROM item WHERE shelf = ? AND NOT embedder", shelf)]
        tokens = vectors(32)
        with index.db.transaction():
            for n, vector in zip(numbers, vectors(len(numbers)), strict=True):
                index.english.set(shelf, n, Encoded(vector, tokens), tokens=shelf == "message")
    print("Indexed:", ", ".join(f"{index.size(shelf):,} {shelf}s" for shelf in SHELVES))


def live_in(luna):
    """As if her daily work had kept up with all of that."""
    store, now = luna._store, iso(luna.clock())
    marks = {"position": microseconds(luna.clock()), "time": now}
    for name, mark in (("gleaned", marks), ("reflected", marks), ("tidied", store.head)):
        store.set_local(name, mark)
    luna.settings.set("welcomed", True)
    list(luna.episodes.catch_up())
    luna.index.wait()
    start = time.monotonic()
    luna.backup.update()
    print(f"The first backup: {time.monotonic() - start:.0f} s")
