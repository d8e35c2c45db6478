"""The router on public data: python -m tests.benchmarks.routing DATA [--half even|odd] [--misses]

DATA holds commands.jsonl and dates.jsonl; docs/performance.md describes them.
LUNA_MODELS must hold the embedder.
"""

import argparse
import json
import tempfile
import time
from collections import Counter
from datetime import datetime
from pathlib import Path
from statistics import median, quantiles

from engine import Companion

ACTED_ON = ("reminder", "datetime")


def lines(path, half=None):
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    return rows[half == "odd" :: 2] if half else rows


def commands(luna, rows, show):
    counts, times = Counter(), []
    for row in rows:
        start = time.perf_counter()
        kind = luna.route(row["text"]).kind
        times.append((time.perf_counter() - start) * 1000)
        right = kind == row["kind"] if row["kind"] in ACTED_ON else kind not in ACTED_ON
        counts[row["kind"] in ACTED_ON, right] += 1
        if not right:
            show(f"  {row['intent']} -> {kind}: {row['text']}")
    wanted, others = (counts[group, True] + counts[group, False] for group in (True, False))
    print(f"Routed right: {counts[True, True]} of {wanted} ({counts[True, True] / wanted:.1%})")
    print(f"Others captured: {counts[False, False]} of {others} ({counts[False, False] / others:.2%})")
    print(f"Time: median {median(times):.1f} ms, 99th percentile {quantiles(times, n=100)[98]:.1f} ms")


def dates(luna, rows, show):
    counts = Counter()
    for row in rows:
        when = luna.route(row["text"], datetime.fromisoformat(row["now"]).astimezone()).when
        verdict = (
            "asked" if not when else "right" if when.isoformat().startswith(tuple(row["accept"])) else "wrong"
        )
        counts[verdict] += 1
        if verdict != "right":
            show(f"  {verdict}: {row} -> {when}")
    print(
        "Dates:",
        ", ".join(
            f"{name} {counts[name]} ({counts[name] / len(rows):.1%})" for name in ("right", "asked", "wrong")
        ),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=("even", "odd"), help="only every other line, counting from 0")
    parser.add_argument("--misses", action="store_true", help="print each line that went wrong")
    given = parser.parse_args()
    show = print if given.misses else lambda _: None
    with tempfile.TemporaryDirectory() as home, Companion(home) as luna:
        if (
            luna.route("how are you feeling today, then?").kind != "small_talk"
        ):  # this also loads the embedder
            parser.error("the embedder is not installed")
        commands(luna, lines(given.data / "commands.jsonl", given.half), show)
        dates(luna, lines(given.data / "dates.jsonl", given.half), show)


if __name__ == "__main__":
    main()
