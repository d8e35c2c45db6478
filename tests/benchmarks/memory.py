"""Search and notes on public data: python -m tests.benchmarks.memory DATA [history] [passages] [answers]

DATA holds history/, passages.jsonl and commands.jsonl; docs/performance.md describes them.
LUNA_MODELS must hold the starter set.
"""

import argparse
import re
import tempfile
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

from engine import Companion, Options
from tests.benchmarks.routing import lines


@contextmanager
def fresh():
    with tempfile.TemporaryDirectory() as folder, Companion(Path(folder) / "home") as luna:
        yield luna, Path(folder)


def share(title, results):
    results = list(results)
    print(f"{title}: {fmean(results):.3f} of {len(results)}", flush=True)


def history(data, half):
    """One store for each file. The halves are of files, since their questions are not independent."""
    recalls = []
    files = sorted((data / "history").glob("*.messages.jsonl"))
    for messages in files[half == "odd" :: 2] if half else files:
        with fresh() as (luna, _):
            luna.transfer.import_file(messages)
            luna.index.wait()
            own = []
            for row in lines(messages.with_name(messages.name.replace("messages", "questions"))):
                found = {hit.message.ref for hit in luna.archive.search(row["question"], 10)}
                own.append(len(found & set(row["refs"])) / len(set(row["refs"])))
        share(f"  {messages.name}", own)
        recalls += own
    share("Evidence in the top 10", recalls)


@contextmanager
def with_notes(data, half):
    """Every passage is a note, under a name that gives nothing away.

    The halves are of passages asked about.
    """
    with fresh() as (luna, folder):
        (vault := folder / "notes").mkdir()
        rows = lines(data / "passages.jsonl")
        for number, row in enumerate(rows):
            (vault / f"{number}.md").write_text(row["text"], encoding="utf-8")
        luna.notes.add(vault)
        asked = list(enumerate(rows))[half == "odd" :: 2] if half else enumerate(rows)
        yield luna, [(f"{number}.md", question) for number, row in asked for question in row["questions"]]


def passages(data, half):
    with with_notes(data, half) as (luna, questions):
        found = [(name, luna.notes.search(question["question"], 3)) for name, question in questions]
        share("Right note in the top 3", (name in [hit.name for hit in hits] for name, hits in found))
        share("Attached, of their questions", (any(hit.attach for hit in hits) for _, hits in found))
        share(
            "Right note attached", (name in [hit.name for hit in hits if hit.attach] for name, hits in found)
        )
        commands = [row["text"] for row in lines(data / "commands.jsonl", half)]
        share(
            "Attached, of commands",
            (luna.notes.joins(text) and bool(luna.notes.bearing_on(text)) for text in commands),
        )


def answers(data, half):
    with with_notes(data, half) as (luna, questions):
        options, right, doubted = Options("starter", seed=1, max_tokens=64, second_look=False), [], []
        for _, question in questions:
            reply = luna.send(question["question"], options=options).wait().reply
            start = " ".join(re.split(r"(?<=[.!?])\s+(?=[A-Z])", reply)[:2]).lower()
            right.append(any(answer.lower() in start for answer in question["answers"]))
            doubted.append("don't seem to say" in reply)
        share("The first two sentences hold the answer", right)
        share("She said that the notes do not say", doubted)


def main():
    parts = {"history": history, "passages": passages, "answers": answers}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--half", choices=("even", "odd"), help="only every other one, counting from 0")
    given = parser.parse_args()
    for name in given.parts or parts:
        parts[name](given.data, given.half)


if __name__ == "__main__":
    main()
