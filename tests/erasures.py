"""Plant a word, use two devices at random, erase it, sync, and search every file of both."""

import json
import random
import zlib
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta

import apsw

from engine import Companion, InputError
from engine.store.change import Change
from engine.sync.reconcile import sync
from tests.documents import files_holding
from tests.function_model import FunctionModel

NAMES = ("Zorblax", "Quenwick", "Vexmoor")
ASKED = (
    "What is my cat called?",
    "What do you know about me?",
    "What did I say about my cat?",
    "What did we talk about last time?",
    "List my reminders",
    "List my projects",
    "What's the next step on the cat flap project?",
    "What do my notes say about the cat?",
    "Where does the cat sleep?",
    "I'm worried about my cat and the vet",
    "My cat has been so sweet today",
    "Tell me more about that",
    "Hello",
    "What is 6 times 7?",
)


def parrot(word, parameters, sure=0.32):
    """The worst model for this: it says back, and keeps, all that it was told of the planted word."""

    def reading(label, line):
        return lambda text: ({label: sure, "nothing": 1 - sure}, line) if word in text else {}

    def write(request):
        told = [line for each in request.messages for line in each.text.splitlines() if word in line]
        return f"I see. {told[-1] if told else 'That is nice.'}"

    reads = {
        "facts": reading("real", f"My cat is called {word} | cat | name | {word}"),
        "episode": reading("personal", f"Happened: They spoke of {word}."),
    }
    return FunctionModel(write, parameters=parameters, calls_tools=False, reads=reads)


class Erasure:
    def __init__(self, folder, models, seed):
        """`models` holds a chat model's file, which is never loaded."""
        self.folder, self.models, self.chance = folder, models, random.Random(seed)
        self.word, self.now = self.chance.choice(NAMES), datetime(2027, 3, 10, 10, tzinfo=UTC)
        self.model = parrot(
            self.word, self.chance.choice([10**8, 3 * 10**9, 8 * 10**9]), 0.32 + seed % 2 * 0.6
        )
        self.devices, self.steps = [self._opened(name) for name in "ab"], []

    def run(self):
        """Returns the files that still hold the word. It must have been in some, and the rest must stay."""
        chance = self.chance
        try:
            kept = self._say(self.devices[0], "What is 11 times 11?", None)
            plant = chance.choice([self._told, self._added, self._in_passing, self._imported])
            plant = chance.choice([plant, plant, plant, self._reminder, self._project, self._note])
            self.steps.append(plant.__name__)
            erase = plant(first := chance.choice(self.devices))
            assert files_holding(first.paths.home, self.word)
            self._use(chance.randrange(4, 14), self.devices)
            self._sync()
            eraser = first if plant == self._note else chance.choice(self.devices)
            self.steps.append(f"erase on {eraser.paths.home.name}")
            erase(eraser)
            self._use(chance.randrange(5), [each for each in self.devices if each is not eraser], apart=True)
            self._sync()
            assert all(each.history.turn(kept.id).reply == kept.reply for each in self.devices)
            for each in self.devices:
                each.settle()
            while_open = [file for each in self.devices for file in files_holding(each.paths.home, self.word)]
        finally:
            for each in self.devices:
                each.close()
        return while_open or self._holding()

    def _opened(self, name):
        luna = Companion(self.folder / name, self.models, clock=lambda: self.now, load=lambda *_: self.model)
        luna._store.sql("PRAGMA synchronous = off")
        return luna

    def _say(self, luna, text, conversation):
        self.now += timedelta(seconds=30)
        return luna.send(text, conversation).wait()

    def _told(self, luna):
        self._say(luna, f"Remember that my cat is called {self.word}", None)
        return self._erase_fact

    def _added(self, luna):
        for each in self.devices if self.chance.random() < 0.5 else [luna]:
            each.facts.pin(each.facts.add(f"My cat is called {self.word}").id, self.chance.random() < 0.5)
        return self._erase_fact

    def _erase_fact(self, luna):
        (fact,) = [each for each in luna.facts.all(None) if self.word in each.text]
        if self.chance.random() < 0.3:
            luna.facts.forget(fact.id)
        luna.facts.erase(fact.id, turns=True)

    def _in_passing(self, luna):
        text = f"My cat is called {self.word}, and I'm taking her to the vet tomorrow. What should I pack?"
        return self._erasing(self._say(luna, text, None))

    def _imported(self, luna):
        said = [("user", f"My cat {self.word} hates the vet"), ("assistant", f"Poor {self.word}.")]
        lines = [{"conversation": "1", "title": f"About {self.word}", "role": r, "text": t} for r, t in said]
        (file := self.folder / "chats.jsonl").write_text("\n".join(map(json.dumps, lines)))
        luna.transfer.import_file(file)
        return self._erasing(next(each for each in luna.history.turns() if self.word in each.user))

    def _erasing(self, turn):
        def by_turn(luna):
            asked = luna.conversations.message(turn.id).parent
            luna.conversations.erase_messages([asked, turn.id])

        return self.chance.choice([by_turn, lambda luna: luna.conversations.erase(turn.conversation)])

    def _reminder(self, luna):
        made = luna.reminders.add(f"take {self.word} to the vet", "every day at 9am")
        return lambda luna: luna.reminders.erase(made.id)

    def _project(self, luna):
        made = luna.projects.add("Cat flap", next_step=f"measure {self.word} for it")
        luna.projects.note(made.id, f"tempting {self.word} with fish")
        return lambda luna: luna.projects.erase(made.id)

    def _note(self, luna):
        (notes := self.folder / "notes").mkdir()
        (notes / "Cat.md").write_text(f"The cat does sleep in the {self.word} basket by the boiler.")
        luna.notes.add(notes)
        return lambda luna: luna.notes.folders.remove(notes)

    def _use(self, count, devices, *, apart=False):
        chance = self.chance

        def ask(luna):
            self.steps.append(text := chance.choice(ASKED))
            self._say(
                luna, text, chance.choice([None, *(each.id for each in luna.conversations.recent(limit=2))])
            )

        def retry(luna):
            if (last := luna.conversations.last_reply()) and last.text and "11" not in last.text:
                luna.retry(last.id).wait()

        def pause(luna):
            self.now += timedelta(hours=chance.choice([1, 5, 24 * 8]))
            luna.settle()
            luna.reflection.run()

        uses = {
            ask: 10,
            retry: 1,
            pause: 3,
            lambda luna: luna.greet(): 1,
            lambda luna: luna.reflection.ping(): 1,
            lambda luna: luna.backup.update(): 1.5,
            lambda luna: luna.index.wait(): 1.5,
            lambda _: self._sync(): 2 * (not apart),
        }
        for _ in range(count):
            luna, use = chance.choice(devices), chance.choices(list(uses), list(uses.values()))[0]
            self.steps.append(f"{use.__name__} on {luna.paths.home.name}")
            with suppress(InputError):
                use(luna)

    def _sync(self):
        a, b = (each.links.replica for each in self.chance.sample(self.devices, 2))
        for _ in range(2):
            if waiting := sync(a, b).waiting:
                (a if waiting == "here" else b).decide(keep=False)

    def _holding(self):
        homes = [each.paths.home for each in self.devices]
        traced = [file for home in homes for file in home.rglob("thoughts*.db") if self._in_traces(file)]
        return [*traced, *(file for home in homes for file in files_holding(home, self.word))]

    def _in_traces(self, file):
        """They are compressed."""
        with closing(apsw.Connection(str(file))) as db:
            packed = [
                Change.parse(body).fields.get("tokens") for (body,) in db.execute("SELECT body FROM change")
            ]
        return any(self.word.encode() in zlib.decompress(each) for each in packed if each)
