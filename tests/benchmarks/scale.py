"""Ten times the usual size: python -m tests.benchmarks.scale DATA FOLDER [opening screens turns idle vectors]

FOLDER is filled the first time, which takes some minutes, and is kept. DATA holds passages.jsonl and
commands.jsonl. LUNA_MODELS must hold the starter set.
"""

import argparse
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from statistics import median, quantiles
from types import SimpleNamespace

import psutil

from app.services import running
from app.ui import insights, shell
from app.ui.memory.state import TABS
from engine import Companion, InputError, Options
from engine.models.twin import write_twin
from engine.paths import Paths
from engine.search.vectors import BACK_ENDS, packed
from tests.benchmarks.filling import FACTS, FILES, fill, live_in, vectors
from tests.benchmarks.routing import lines

TURNS, IDLE = 500, 60
OPENING = """
import time; start = time.perf_counter()
from engine import Companion
imported = time.perf_counter()
luna = Companion(); chats = luna.conversations; chats.recent(limit=31); luna.episodes.to_greet_with()
shown = [chats.versions(each) for each in chats.thread(chats.leaf(chats.latest().id), 30)]
print((imported - start) * 1000, (time.perf_counter() - imported) * 1000)
"""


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


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, check=True, text=True).stdout


def opening(folder, asked):
    imports, opens = zip(*(map(float, python("-c", OPENING).split()) for _ in range(5)), strict=True)
    report("Importing the engine", imports)
    report("Opening the store, and reading the last chat", opens)
    report("luna --help", timed(lambda _: python("-m", "app", "--help"), range(9)))
    report("Python alone", timed(lambda _: python("-c", ""), range(9)))


def screens(folder, asked):
    """Each screen's own reading, and the most rows that one of its queries returns."""
    with running(Paths.find()) as services:
        luna, most = services.luna, [0]
        state = shell.Screens(SimpleNamespace(width=1280, height=800), luna, services)
        for owner, name in ((luna._store, "read"), (luna._store, "sql"), (luna._data.index.db, "sql")):

            def counted(*arguments, real=getattr(owner, name)):  # noqa: B008
                most[0] = max(most[0], len(rows := real(*arguments)))
                return rows

            setattr(owner, name, counted)
        reads = {
            "Chat": lambda: (
                luna.conversations.recent(limit=31),
                state.chat._read(luna.conversations.latest().id, None),
            ),
            **{f"Memory, {tab}": lambda tab=tab: state.memory._read(tab, "") for tab in TABS},
            "Projects and reminders": lambda: (
                luna.projects.all(),
                luna.reminders.open(),
                luna.reminders.past(20),
            ),
            **{
                f"Insights, {days} days": lambda days=days: insights._read(luna, days, None, 15)
                for days in (7, 90)
            },
            "Devices": state.devices._read,
        }
        for title, read in reads.items():
            most[0], times = 0, []
            times += timed(lambda _, read=read: read(), range(3))
            report(f"{title}, at most {most[0]} rows", times)
        luna.archive.search("to load the vectors")
        report("Searching history", timed(luna.archive.search, asked[:21]))
        report(f"Rescanning {FILES:,} unchanged files", timed(luna.index.wait, [["note"]] * 5))
        report(
            "Erasing a chat",
            timed(luna.conversations.erase, [each.id for each in luna.conversations.recent(limit=3)]),
        )
        for file in (luna.paths.database, luna.paths.index):
            print(f"{file.name}: {file.stat().st_size / 1e6:.0f} MB")


def beyond_models():
    return sum(each.rss for each in psutil.Process().memory_maps() if not each.path.endswith(".gguf")) / 1e6


def turns(folder, asked):
    """With all that the app runs. The model is a small twin, which is treated as a capable one."""
    with running(Paths.find()) as services:
        luna, began, conversation, own, sizes = services.luna, [], None, [], []
        if not (twin := folder / "twin.gguf").exists():
            write_twin(twin, luna.models.find("starter").path, width=64, layers=4)
        options = Options(twin, max_tokens=16, second_look=False)
        luna.prepare(None, options)
        luna.settle()
        luna.index.wait()
        model = luna._runtime.loaded_model._loaded
        model.runtime.parameters, read = 2 * 10**9, model.cache.read
        model.cache.read = lambda *arguments, **more: (
            began.append(time.perf_counter()) or read(*arguments, **more)
        )
        for number, text in enumerate(asked[:TURNS], 1):
            began.clear()
            sent = time.perf_counter()
            turn = luna.send(text, conversation, options).wait()
            own += [(began[0] - sent) * 1000] if turn.timing.first_token_s else []
            conversation = turn.conversation if number % 50 else None
            if not conversation:
                luna.prepare(None, options)
            luna.settle()
            luna.index.wait(["fact", "message"])
            sizes += [beyond_models()] * (number % 100 == 0 or number == 20)
        report(f"From the send until the model starts to read, in {len(own)} turns", own)
        print("MB beyond the models' files, after 20 turns and each 100:", *(f"{each:.0f}" for each in sizes))


def idle(folder, asked):
    from playwright.sync_api import sync_playwright

    from tests.e2e.browser import DESKTOP, App

    with sync_playwright() as playwright:
        app = App(
            playwright.chromium.launch(executable_path=os.environ.get("LUNA_TEST_BROWSER")), DESKTOP
        ).start()
        try:
            app.button("Send").wait_for()
            process = psutil.Process(app.process.pid)
            while process.cpu_percent(5) > 10:  # it reads the chat, and looks over the notes
                continue
            share = process.cpu_percent(IDLE)
            print(
                f"The idle app, over {IDLE} s: {share:.2f}% of a core, {process.memory_info().rss / 1e6:.0f} "
                "MB in all"
            )
        finally:
            app.close()


def back_ends(folder, asked):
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


PARTS = {"opening": opening, "turns": turns, "screens": screens, "idle": idle, "vectors": back_ends}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    given, rng = parser.parse_args(), random.Random(1)
    rows, folder = lines(given.data / "passages.jsonl"), given.folder.absolute()
    questions = rng.sample([each["question"] for row in rows for each in row["questions"]], TURNS // 2)
    # Only what needs no approval is done, so no search leaves the machine.
    asked = questions + rng.sample([row["text"] for row in lines(given.data / "commands.jsonl")], TURNS // 2)
    rng.shuffle(asked)
    os.environ["LUNA_HOME"] = str(folder / "home")
    with Companion() as luna:
        if not luna.conversations.latest():
            fill(luna, folder, [row["text"] for row in rows])
        if not luna.settings.get("welcomed", False):
            live_in(luna)
    for part in given.parts:
        PARTS[part](folder, asked)


if __name__ == "__main__":
    main()
