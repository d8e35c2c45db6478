"""Sends, erasures, backups, syncs and closing, all at once. None may wait for ever on another."""

import faulthandler
import random
import threading
from contextlib import suppress

import pytest

from engine import LunaError
from tests.erasures import parrot

PATIENCE = 120
SAID = ("Remember that my cat is called Miso", "Tell me about my cat", "Reflect now", "List my reminders")


@pytest.mark.parametrize("seed", range(4))
def test_nothing_hangs(house, starter, tmp_path, clock, quick_age, seed):
    (models := tmp_path / "one-model").mkdir()
    (models / starter.name).symlink_to(starter)
    (tmp_path / "shared").mkdir()
    tower = house.desktop(clock=clock)
    luna = house.phone(tower, models=models, clock=clock, load=lambda *_: parrot("Miso", 10**9))
    luna.desktop.think("device")
    luna.behaviour.set("traces", "30")
    luna.links.exchange.use(tmp_path / "shared", "a long passphrase")
    luna.links.sync.keep_up()
    faults, rounds = [], threading.Semaphore(0)

    def decline_recipe(chance):
        """Her answer erases it, from within a turn."""
        asked = luna.conversations.add("user", f"Steps {chance.random()}", conversation=None, parent=None)
        recipe = luna.recipes._create(asked.id[::-1], asked.text, [asked.id], messages=[asked.id], steps=[])
        details = {"finish": "complete", "context": {"recipe": recipe.id}}
        luna.conversations.add(
            "assistant", "?", conversation=asked.conversation, parent=asked.id, details=details
        )
        luna.send("no", asked.conversation).wait()

    def erase(chance):
        for each in luna.conversations.recent(limit=3)[2:]:
            chance.choice([luna, tower]).conversations.erase(each.id)
        for each in luna.facts.all():
            luna.facts.erase(each.id, turns=True)

    def back_up(_):
        clock.advance(days=1)
        luna._data.upkeep.when_due(luna.index.give_way)

    def send(chance):
        latest = luna.conversations.latest()
        luna.send(chance.choice(SAID), chance.choice([None, latest and latest.id])).wait()

    def repeat(act, chance):
        for _ in range(12):
            try:
                with suppress(LunaError):
                    act(chance)
            except Exception as error:
                faults.append(error)
            rounds.release()

    def close():
        for _ in range(random.Random(seed).randrange(30, 70)):
            rounds.acquire()
        luna.close()

    acts = [send, send, decline_recipe, erase, back_up, lambda _: luna.links.sync.now()]
    threads = [
        threading.Thread(target=repeat, args=(act, random.Random(10 * seed + number)), daemon=True)
        for number, act in enumerate(acts)
    ] + [threading.Thread(target=close, daemon=True)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(PATIENCE)
        if thread.is_alive():
            faulthandler.dump_traceback()
            pytest.exit("A thread hung, and closing would hang too.", 1)
    assert faults == [] and house.device("Pixel")._store.check() is None
