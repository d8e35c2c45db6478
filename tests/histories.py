"""A random history of three devices on real SQLite, checked against a plain model of what should be left."""

import random
import shutil
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from engine import CancelledError, InputError
from engine.memory import fact_dedup
from engine.memory.conflicts import Conflicts
from engine.memory.conversations import Conversations
from engine.memory.fact_records import FactRecords
from engine.memory.projects import Projects
from engine.memory.reminders import Reminders
from engine.store.replica import Replica
from engine.store.store import Store
from engine.store.tables import KINDS
from engine.sync.reconcile import sync
from tests.devices import tables

START = datetime(2027, 1, 1, tzinfo=UTC)
STEPS = 70


class Device:
    def __init__(self, folder, days_off):
        self.folder, self.now = folder, START + timedelta(days_off)
        self.open()

    def open(self):
        def clock():
            return self.now

        self.store = store = Store(self.folder / "thoughts.db", clock)
        store.sql("PRAGMA synchronous = off")  # no history has a power cut, and it is ten times quicker
        self.chats = Conversations(store, clock, lambda _: None)
        self.facts = FactRecords(store, clock, self.chats, lambda: None)
        self.projects, self.reminders = (
            Projects(store, clock, lambda: None),
            Reminders(store, clock, lambda: None),
        )
        self.conflicts, self.replica = Conflicts(store, clock), Replica(store, self._arrived)

    def copy(self, source, target):
        self.store.close()
        shutil.copyfile(source, target)
        self.open()

    def _arrived(self):
        self.reminders.acknowledge(self.folder.name, self.folder.name)
        fact_dedup.mend(self.store, self.facts)


class History:
    def __init__(self, folder, seed):
        self.chance = chance = random.Random(seed)
        self.devices = [Device(folder / name, chance.choice([0, 0, -3, 9, -4000, 4000])) for name in "abc"]
        self.made = {}
        """Every change that exists anywhere, or did until it was erased."""
        self.words = 0

    def run(self):
        try:
            for _ in range(STEPS):
                device = self.chance.choice(self.devices)
                device.now += timedelta(seconds=self.chance.choice([0, 1, 600, -600]))
                with suppress(InputError, IndexError):  # there was nothing to pick, or it had been erased
                    (self._mishap if self.chance.random() < 0.3 else self._edit)(device)
                self._note()
            self._settle()
            self._check()
        finally:
            for device in self.devices:
                device.store.close()

    def _word(self):
        self.words += 1
        return f"word {self.words}"

    def _edit(self, device):
        chance, store, word = self.chance, device.store, self._word()

        def some(kind):
            return chance.choice(sorted(store.ids(kind), key=lambda row: store.changes(row)[0].stamp)[:4])

        def say():
            chat = some("conversation") if chance.random() < 0.7 and store.ids("conversation") else None
            said = device.chats.add("user", word, conversation=chat, parent=chat and device.chats.leaf(chat))
            store.write(
                "trace",
                f"trace {word}",
                {"message": said.id, "tokens": word.encode()},
                derived_from=[said.id],
            )

        def erase_everything():
            for kind in ("conversation", "fact", "project", "reminder"):
                for row in store.ids(kind):
                    store.erase(kind, row)

        edits = {
            say: 6,
            lambda: device.chats.rename(some("conversation"), word): 3,
            lambda: chance.choice([device.chats.delete, device.chats.restore, device.chats.erase])(
                some("conversation")
            ): 2,
            lambda: device.chats.erase_messages([some("message")]): 1,
            lambda: device.projects.add(word): 2,
            lambda: device.projects.change(
                some("project"), **{chance.choice(["goal", "next_step"]): word}
            ): 6,
            lambda: device.projects.note(some("project"), word): 2,
            lambda: device.projects.erase(some("project")): 0.5,
            lambda: device.facts.create({}, chance.choice([word, "the same on each"]), confidence=1.0): 3,
            lambda: device.facts.change({}, some("fact"), text=word): 3,
            lambda: device.facts.end({}, device.facts.get(some("fact")), some("fact")): 1,
            lambda: device.facts.mention([some("fact")], some("message")): 2,
            lambda: device.facts.erase(some("fact")): 0.5,
            lambda: device.reminders.add(word, device.now + timedelta(days=2)): 1,
            lambda: device.reminders.change(
                some("reminder"), when=device.now + timedelta(days=chance.randint(1, 9))
            ): 2,
            lambda: device.conflicts.choose(chance.choice(device.conflicts.all()).id, chance.randrange(2)): 1,
            lambda: store.write("from a later version", f"row {chance.randrange(3)}", {"new": word}): 1,
            erase_everything: 0.3,
        }
        chance.choices(list(edits), list(edits.values()))[0]()

    def _mishap(self, device):
        chance, other = self.chance, self.chance.choice([each for each in self.devices if each is not device])
        file, backup = device.folder / "thoughts.db", device.folder / "backup.db"
        match chance.choices(
            ["sync", "cut", "muddle", "back up", "restore", "clone", "rebuild"], [8, 3, 2, 2, 1, 0.5, 1]
        )[0]:
            case "sync":
                self._sync(device, other)
            case "cut":
                with suppress(CancelledError):
                    sync(device.replica, other.replica, _cut_after(chance.randrange(3)))
            case "muddle":  # reordered and repeated, with some dropped and sent later
                bodies = [change.body for change in other.store.log()]
                device.replica.take(chance.choices(bodies, k=len(bodies)))
                device.replica.take(chance.sample(bodies, len(bodies)))
            case "back up":
                device.copy(file, backup)
            case "restore" if backup.exists():
                device.copy(backup, file)
                self._forget_what_only_it_had()
            case "clone":
                other.store.close()
                device.copy(other.folder / "thoughts.db", file)
                other.open()
                self._forget_what_only_it_had()
            case "rebuild":
                device.store.rebuild()

    def _sync(self, one, other):
        done = sync(one.replica, other.replica)
        if done.waiting:
            (one if done.waiting == "here" else other).replica.decide(keep=self.chance.random() < 0.5)
        return done.sent or done.received or done.waiting

    def _note(self):
        for device in self.devices:
            self.made |= {change.id: change for change in device.store.log()}
        # Nothing may leave every device without a tombstone.
        here = {change.id for device in self.devices for change in device.store.log()}
        assert self._expected() <= here | self._held(), "a change was lost"

    def _held(self):
        return {id_ for device in self.devices for (id_,) in device.store.sql("SELECT id FROM held")}

    def _forget_what_only_it_had(self):
        """The user overwrote that store, so what had not yet synced is gone by their own hand."""
        kept = {change.id for device in self.devices for change in device.store.log()} | self._held()
        self.made = {id_: change for id_, change in self.made.items() if id_ in kept}

    def _expected(self):
        erased = {change.row for change in self.made.values() if change.erases}
        return {
            id_
            for id_, change in self.made.items()
            if change.erases or not erased & {change.row, *change.derived_from}
        }

    def _settle(self):
        a, b, c = self.devices
        for _ in range(12):
            moved = [self._sync(*pair) for pair in ((a, b), (c, b), (b, a), (b, c))]
            self._note()
            if not any(moved):
                return
        raise AssertionError("they never stopped syncing")

    def _check(self):
        expected, first = self._expected(), self.devices[0]
        for device in self.devices:
            assert {change.id for change in device.store.log()} == expected
            assert tables(device.store) == tables(first.store)
            assert [(each.row, each.field) for each in device.conflicts.all()] == [
                (each.row, each.field) for each in first.conflicts.all()
            ]
        before = tables(first.store)
        first.store.rebuild()
        assert tables(first.store) == before
        self._check_values([self.made[id_] for id_ in expected], first)

    @staticmethod
    def _check_values(changes, device):
        """All that was typed is in use, is offered as a conflict, or was typed over by one who saw it."""
        offered = {(each.row, value) for each in device.conflicts.all() for value in each.values}
        overwritten = {
            (old, field) for change in changes for old in change.replaces for field in change.fields
        }
        for change in changes:
            for field in {"title", "goal", "next_step", "text"} & change.fields.keys():
                table, value = KINDS[change.kind], change.fields[field]
                (row,) = device.store.read(table.select().where(table.id == change.row))
                assert (
                    getattr(row, field) == value
                    or (change.row, value) in offered
                    or (change.id, field) in overwritten
                )


def _cut_after(batches):
    left = iter(range(batches))

    def on_progress(_):
        if next(left, None) is None:
            raise CancelledError("cut")

    return on_progress
