"""Search and notes on public data: python -m tests.benchmarks.memory DATA [PART...]

DATA holds history/, passages.jsonl, foreign_passages.jsonl, commands.jsonl and requests.jsonl;
docs/performance.md describes them. LUNA_MODELS must hold the starter set.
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
def with_notes(rows):
    """Every passage is a note, under a name that gives nothing away."""
    with fresh() as (luna, folder):
        (vault := folder / "notes").mkdir()
        for number, row in enumerate(rows):
            (vault / f"{number}.md").write_text(row["text"], encoding="utf-8")
        luna.notes.add(vault)
        yield luna


def asked(rows, half):
    """The halves are of passages asked about."""
    chosen = list(enumerate(rows))[half == "odd" :: 2] if half else enumerate(rows)
    return [(f"{number}.md", question) for number, row in chosen for question in row["questions"]]


def ask(luna, questions, off_topic):
    found = [(name, luna.notes.search(question["question"], 3)) for name, question in questions]
    share("Right note in the top 3", (name in [hit.name for hit in hits] for name, hits in found))
    share("Attached, of their questions", (any(hit.attach for hit in hits) for _, hits in found))
    share("Right note attached", (name in [hit.name for hit in hits if hit.attach] for name, hits in found))
    if off_topic:
        attached = (
            luna.notes.bearing_on(row["text"]) and luna.notes._joins(row["text"]) for row in off_topic
        )
        share("Attached, of commands", map(bool, attached))


def passages(data, half):
    with with_notes(rows := lines(data / "passages.jsonl")) as luna:
        ask(luna, asked(rows, half), lines(data / "commands.jsonl", half))


def foreign(data, half):
    """One store for each language. Its passages are those of every other article of passages.jsonl."""
    english = lines(data / "passages.jsonl")
    articles = list(dict.fromkeys(row["title"] for row in english))[::2]
    english = [row for row in english if row["title"] in articles]
    translated, requests = lines(data / "foreign_passages.jsonl"), lines(data / "requests.jsonl", half)
    for language in dict.fromkeys(row["language"] for row in translated):
        rows = [row for row in translated if row["language"] == language]
        assert [len(row["questions"]) for row in rows] == [len(row["questions"]) for row in english]
        with with_notes(rows) as luna:
            print(f"Notes in {language}, asked in {language}")
            ask(luna, asked(rows, half), [row for row in requests if row["language"] == language])
            print(f"Notes in {language}, asked in English")
            ask(luna, asked(english, half), lines(data / "commands.jsonl", half)[::5])


def answers(data, half):
    with with_notes(rows := lines(data / "passages.jsonl")) as luna:
        options, right, doubted = Options("starter", seed=1, max_tokens=64, second_look=False), [], []
        for _, question in asked(rows, half):
            reply = luna.send(question["question"], options=options).wait().reply
            start = " ".join(re.split(r"(?<=[.!?])\s+(?=[A-Z])", reply)[:2]).lower()
            right.append(any(answer.lower() in start for answer in question["answers"]))
            doubted.append("don't seem to say" in reply)
        share("The first two sentences hold the answer", right)
        share("She said that the notes do not say", doubted)


def main():
    parts = {"history": history, "passages": passages, "foreign": foreign, "answers": answers}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--half", choices=("even", "odd"), help="only every other one, counting from 0")
    given = parser.parse_args()
    for name in given.parts or parts:
        parts[name](given.data, given.half)


if __name__ == "__main__":
    main()
