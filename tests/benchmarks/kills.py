"""Kill Luna at random points, and see what is left: python -m tests.benchmarks.kills [COUNT]

A victim writes down each message once Luna has said that it is saved. LUNA_MODELS must hold the starter set.
"""

import argparse
import json
import multiprocessing
import os
import random
import shutil
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress
from itertools import count
from pathlib import Path

from engine import Companion, Options
from engine.clock import default_clock
from engine.paths import Paths
from engine.store.migrations import APPLICATION_ID, MIGRATIONS
from engine.store.store import Store
from tests.devices import House, memory, tables

SAID = (
    "Tell me about {}.",
    "Remember that I like {}",
    "Remind me to buy {} tomorrow at 9",
    "I have a {} exam on Friday.",
)


def word():
    return "".join(random.choices("bcdfghklmnprstvz", k=9))


def fill(luna, chats):
    """Returns the messages' ids."""
    with luna._store.transaction():
        return [
            luna.conversations.add("user", f"About {word()}. " * 9, conversation=None, parent=None).id
            for _ in range(chats)
        ]


class Turns:
    """With the reflection and the backup that follow them."""

    seconds = 2.0

    def __init__(self, house):
        with house.device("turns", Paths.find().models) as luna:
            self.home, self.saved = (
                luna.paths.home,
                {luna.send("Hi", options=Options(max_tokens=1)).wait().id},
            )

    def ready(self):
        pass

    @staticmethod
    def work(home, begin, saved):
        luna = Companion(home)
        begin()
        for at in count(random.randrange(len(SAID))):
            reply = luna.send(SAID[at % len(SAID)].format(word()), options=Options(max_tokens=6))
            saved(reply.message.id)
            saved((turn := reply.wait()).id)
            luna.history.mark(turn.id, "wrong")
            luna.reflection.run()
            luna.backup.update()

    def check(self, luna):
        luna.backup.update()
        with closing(Store(luna.backup.path, luna.clock)) as copy:
            assert copy.check() is None and tables(copy) == memory(luna)


class Indexing:
    seconds = 0.5

    def __init__(self, house):
        self.home, self.saved, self.notes = house.folder / "indexing", set(), house.folder / "notes"

    def ready(self):
        for folder in (self.home, self.notes):
            shutil.rmtree(folder, ignore_errors=True)
        self.notes.mkdir()
        self.words = [word() for _ in range(40)]
        for each in self.words:
            (self.notes / f"{each}.md").write_text(f"The word is {each}.", encoding="utf-8")
        with Companion(self.home) as luna:
            self.saved = set(fill(luna, 40))
            luna.notes.folders.add(self.notes)

    @staticmethod
    def work(home, begin, saved):
        luna = Companion(home)
        begin()
        luna.index.wait()

    def check(self, luna):
        index = luna._data.index
        for shelf in ("note", "message"):
            list(luna.index.sources[shelf]())
        assert index.db.sql("PRAGMA integrity_check") == [("ok",)] and index.size("message") == len(
            self.saved
        )
        assert index.size("note") == len(self.words) and all(
            index.spread("note", each) == 1 for each in self.words
        )


class Sync:
    """The phone is killed, over TLS on loopback, while both sides have changes to send."""

    seconds = 0.8

    def __init__(self, house):
        self.house, self.numbers = house, count()

    def ready(self):
        self.tower = self.house.serve(self.house.device(f"tower{(number := next(self.numbers))}"))
        with self.house.phone(self.tower, f"phone{number}") as phone:
            self.home, self.saved = phone.paths.home, set(fill(phone, 150))
        self.theirs = fill(self.tower, 150)

    @staticmethod
    def work(home, begin, saved):
        import engine.sync.reconcile

        engine.sync.reconcile.BATCH = 40  # so that a small store has several
        luna = Companion(home)
        begin()
        luna.links.sync.now()

    def check(self, luna):
        luna.links.sync.now()
        assert memory(luna) == memory(self.tower) and self.tower._store.check() is None
        assert luna._store.ids("message") == self.saved | set(self.theirs)
        self.tower.server.close()


class Migration:
    seconds = 0.5

    def __init__(self, house):
        self.home, self.old = house.folder / "migration", house.folder / "old.db"
        with house.device("source") as luna:
            self.saved, changes = set(fill(luna, 1500)), list(luna._store.log())
        with closing(sqlite3.connect(self.old)) as db, db:
            db.executescript(
                f"{MIGRATIONS[5]} PRAGMA user_version = 6; PRAGMA application_id = {APPLICATION_ID};"
            )
            db.executemany(
                "INSERT INTO change VALUES (NULL, ?, ?, ?, NULL)",
                [(each.id, each.row, each.body) for each in changes],
            )

    def ready(self):
        shutil.rmtree(self.home, ignore_errors=True)
        self.home.mkdir()
        shutil.copy(self.old, self.home / "thoughts.db")

    @staticmethod
    def work(home, begin, saved):
        begin()
        Store(home / "thoughts.db", default_clock())

    def check(self, luna):
        assert luna._store.sql("PRAGMA user_version") == [(len(MIGRATIONS),)]


def victim(work, home, pipe):
    random.seed()
    work(home, lambda: pipe.send("begun"), pipe.send)
    pipe.send("finished")
    os._exit(0)


def kill_once(scene, processes):
    """Whether the kill came before the work was done."""
    scene.ready()
    reader, writer = processes.Pipe(False)
    (process := processes.Process(target=victim, args=(scene.work, scene.home, writer))).start()
    writer.close()
    assert reader.recv() == "begun"
    time.sleep(random.uniform(0, scene.seconds))
    process.kill()
    process.join()
    told = []
    with reader, suppress(EOFError):
        while True:
            told.append(reader.recv())
    assert process.exitcode in (0, -9), "it failed by itself"
    scene.saved |= set(told) - {"finished"}
    with Companion(scene.home) as luna:
        assert luna._store.check() is None and scene.saved <= luna._store.ids("message")
        scene.check(luna)
        before = memory(luna)
        luna._store.rebuild()
        assert memory(luna) == before
    return "finished" not in told


def kills(each):
    """That many kills in the middle of each kind of work.

    Returns how many came too late, and were tried again.
    """
    processes, late = multiprocessing.get_context("forkserver"), Counter()
    processes.set_forkserver_preload(["tests.devices", "engine.inference.local"])
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        for kind in (Turns, Indexing, Sync, Migration):
            scene = kind(House(Path(folder), cleanup))
            for _ in range(each):
                while not kill_once(scene, processes):
                    late[kind.__name__] += 1
                    scene.seconds *= 0.9
            print(f"{kind.__name__}: {each} kills, with nothing lost", flush=True)
    return late


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=200)
    print("Too late, and not counted:", json.dumps(kills(parser.parse_args().count // 4)))
