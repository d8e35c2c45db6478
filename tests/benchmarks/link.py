"""Two processes on loopback: python -m tests.benchmarks.link [model|sync|histories]

LUNA_MODELS must hold the starter set.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median, quantiles

import psutil

from engine import Alternative, Companion, LinkError, Options, Token, Turn
from engine.store.change import new_id
from engine.sync.addresses import Address
from tests.conftest import ROOT, STARTER
from tests.devices import Cable, memory
from tests.histories import History

ROUNDS, TOKENS, CHANGES, TURNS, HISTORIES = 25, 96, 100_000, 10_000, 1000


@contextmanager
def paired(folder, *, cable):
    """A phone in this process, paired with `luna serve` in another."""
    command = [sys.executable, "-m", "app", "serve", "--port", "0", "--pair", "--json"]
    environment = os.environ | {"LUNA_HOME": str(folder / "desktop")}
    with subprocess.Popen(
        command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as server:
        try:
            served = json.loads(server.stdout.readline())
            port = Address.read(served["url"]).port
            with Companion(folder / "phone") as phone, closing(Cable(port)) as phone.cable:
                phone.cable.keeps, phone.server = False, psutil.Process(server.pid)
                phone.desktop.pair(
                    f"127.0.0.1:{phone.cable.port if cable else port}", served["code"]
                ).confirm()
                yield phone
        finally:
            server.terminate()


def quiet(phone):
    phone.settle()
    while phone.server.cpu_percent(0.25) > 10:
        continue


def model(folder):
    def timed(place, seed):
        options = Options(place, seed, max_tokens=TOKENS, second_look=False)
        phone.prepare(None, options)
        quiet(phone)
        turn = phone.send("Write a long story about a fox", None, options).wait()
        quiet(phone)
        return turn

    with paired(folder, cable=False) as phone:
        pairs = []
        for seed in range(ROUNDS + 1):
            turns = {place: timed(place, seed) for place in (STARTER, "desktop")[:: 1 if seed % 2 else -1]}
            assert turns[STARTER].reply == turns["desktop"].reply
            pairs += [(turns[STARTER].timing, turns["desktop"].timing)] * bool(seed)
    rates = [there.tokens_per_s / here.tokens_per_s for here, there in pairs]
    added = [1000 * (there.first_token_s - here.first_token_s) for here, there in pairs]
    print(
        f"Local: {median(each.tokens_per_s for each, _ in pairs):.0f} tokens/s, first in "
        f"{1000 * median(each.first_token_s for each, _ in pairs):.0f} ms"
    )
    print(
        "Tokens/s through the link, over local: {1:.3f} (quartiles {0:.2f} to {2:.2f})".format(
            *quantiles(rates)
        )
    )
    print("Added to the first token: {1:.0f} ms (quartiles {0:.0f} to {2:.0f})".format(*quantiles(added)))


def fill(luna, turns):
    """Replies of 100 tokens, half of them with runners-up, in conversations of 20 turns."""
    chance = random.Random(0)
    words = [" " + "".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 8))) for _ in range(3000)]

    def token():
        others = tuple(
            Alternative(chance.choice(words), chance.random() / 5) for _ in range(chance.choice([0, 4]))
        )
        return Token(chance.choice(words), chance.random(), others)

    for _ in range(turns // 20):
        with luna.links.replica.store.transaction():
            conversation = parent = None
            for _ in range(20):
                asked = luna.conversations.add(
                    "user", "".join(chance.choices(words, k=15)), conversation=conversation, parent=parent
                )
                tokens, conversation, parent = (
                    tuple(token() for _ in range(100)),
                    asked.conversation,
                    new_id(),
                )
                text = "".join(each.text for each in tokens)
                luna.history.record(
                    asked,
                    Turn(
                        parent, conversation, asked.time, asked.text, text, "complete", STARTER, tokens=tokens
                    ),
                )


@contextmanager
def growth(*processes):
    """Yields a list that ends up holding how far each one's memory rose, in MB."""
    start, done = [each.memory_info().rss for each in processes], threading.Event()
    risen = [0] * len(processes)

    def watch():
        while not done.wait(0.05):
            risen[:] = [
                max(most, round((each.memory_info().rss - was) / 1e6))
                for most, each, was in zip(risen, processes, start, strict=True)
            ]

    threading.Thread(target=watch, daemon=True).start()
    yield risen
    done.set()


def sync(folder):
    os.environ["LUNA_MODELS"] = str(folder / "none")  # so that neither side is busy embedding
    with Companion(folder / "desktop") as desktop:
        fill(desktop, TURNS)
        desktop.index.wait()
        total = desktop.links.replica.store.head
        with paired(folder, cable=True) as phone:
            steps, start = [], time.perf_counter()
            with growth(psutil.Process(), phone.server) as risen:
                done = phone.links.sync.now(steps.append)
            print(
                f"First sync of {TURNS:,} turns ({done.received:,} changes, {phone.cable.count / 1e6:.0f} "
                "MB): "
                f"{time.perf_counter() - start:.1f} s, {len(steps)} reports; memory rose {risen[0]} MB here, "
                f"{risen[1]} MB there"
            )
        shutil.rmtree(folder / "phone")
        with paired(folder, cable=True) as phone:
            phone.cable.cut_after = 15_000_000
            try:
                phone.links.sync.now()
            except LinkError:
                kept = phone.links.replica.store.head
                print(
                    f"Cut after {kept:,} of {total:,}; the next sync took in "
                    f"{phone.links.sync.now().received:,}"
                )
            assert memory(phone) == memory(desktop)
        desktop.conversations.begin_with(
            ("user", f"message {number}") for number in range(CHANGES - total - 1)
        )
        desktop.index.wait()
    shutil.copy(folder / "desktop" / "thoughts.db", folder / "phone")
    with paired(folder, cable=True) as phone, Companion(folder / "desktop") as desktop:
        for number in range(7):
            quiet(phone)
            (desktop if number % 2 else phone).projects.add(f"Project {number}")
            before, start = phone.cable.count, time.perf_counter()
            done = phone.links.sync.now()
            print(
                f"One change in {phone.links.replica.store.head:,}, {'sent' if done.sent else 'received'}"
                f"{', both just started' * (not number)}: {time.perf_counter() - start:.2f} s, "
                f"{(phone.cable.count - before) / 1e3:.0f} KB"
            )
            assert done.sent + done.received == 1


def histories(folder):
    failed = []
    for seed in range(HISTORIES):
        try:
            History(folder / str(seed), seed).run()
        except AssertionError:
            failed.append(seed)
        shutil.rmtree(folder / str(seed))
    print(
        f"{HISTORIES - len(failed):,} of {HISTORIES:,} histories converged with nothing lost. Failed: "
        f"{failed}"
    )


if __name__ == "__main__":
    parts = {each.__name__: each for each in (model, sync, histories)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=list(parts))
    chosen = parser.parse_args().part
    for name in [chosen] if chosen else parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
