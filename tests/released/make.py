"""Keep what this version stores, for later ones to open: python -m tests.released.make

Run it when a format number has risen, and commit the new folder. The old ones are never changed.
LUNA_MODELS must hold the starter set.
"""

import json
import shutil
import tempfile
from contextlib import ExitStack
from dataclasses import asdict
from datetime import datetime, timedelta
from pathlib import Path

from engine import Options
from engine.paths import Paths
from engine.store.migrations import MIGRATIONS
from engine.store.thinning import drop_traces
from tests.devices import House

PASSPHRASE = "a released snapshot"
NOW = datetime.fromisoformat("2027-03-10T10:00-05:00")
KEPT = ("thoughts.db", "settings.json", "keys/keys.json")
SAID = (
    "I have a violin exam on Friday. What should I practise?",
    "Remember that my cat is called Miso",
    "Remember that I live in York",
    "I moved to Leeds",
    "Remind me to water the plants every Monday at 9am",
    "Start a project called Shed",
    "What is 12 * 12?",
    "Say hello in Japanese: こんにちは 🦩",
)


def contents(luna):
    """All that the user can see of a store, as JSON."""
    lists = {
        "conversations": luna.conversations.recent() + luna.conversations.recent(binned=True),
        "facts": luna.facts.all(None),
        "projects": luna.projects.all(),
        "trials": [each for project in luna.projects.all() for each in luna.projects.trials(project.id)],
        "reminders": luna.reminders.open(),
        "lessons": luna.lessons.all(),
        "episodes": luna.episodes.all(),
        "traits": luna.personality.traits().values(),
        "personas": [luna.personas.get("pirate")],
    }
    shown = {name: list(map(asdict, each)) for name, each in lists.items()}
    return json.loads(
        json.dumps(shown | {"turns": [each.to_dict() for each in luna.history.turns()]}, default=str)
    )


def live(luna, later):
    conversation, short = None, Options(seed=1, max_tokens=12, second_look=False)
    for text in SAID:
        turn = luna.send(text, conversation, short).wait()
        conversation = turn.conversation
        later(minutes=1)
    first = next(luna.history.turns())
    luna.history.mark(first.id, "wrong")
    drop_traces(luna._store, luna._store.find("message", first.id).position + 1)
    luna.retry(turn.id, short).wait()
    luna.projects.note(luna.projects.all()[0].id, "Felt for the roof", "It leaks")
    luna.facts.pin(luna.facts.all()[0].id, True)
    luna.personas.add({"title": "Pirate", "prompt": "You are a pirate."})
    luna.personality.set({"humour": 0.9}, {"humour": True})
    luna.conversations.erase(luna.send("What is 2 + 2?").wait().conversation)
    luna.conversations.delete(luna.send("What is 3 + 3?").wait().conversation)
    later(hours=2)
    luna.reflection.run()
    luna.behaviour.set("hedging", "fixed")
    luna.models.tune(luna.models.find("starter"), {"temperature": 0.35})


def main():
    folder, now = Path(__file__).with_name(f"format-{len(MIGRATIONS)}"), [NOW]
    (folder / "keys").mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as cleanup:
        house = House(Path(scratch), cleanup)
        luna = house.phone(house.desktop(), models=Paths.find().models, clock=lambda: now[0])
        luna.desktop.think("device")
        live(luna, lambda **length: now.append(now.pop() + timedelta(**length)))
        luna.links.snapshots.export_file(folder / "snapshot.age", PASSPHRASE)
        now[0] = NOW
        (folder / "contents.json").write_text(json.dumps(contents(luna), indent=0) + "\n", encoding="utf-8")
        luna._store.sql("VACUUM")
        luna.close()
        for name in KEPT:
            shutil.copyfile(luna.paths.home / name, folder / name)


if __name__ == "__main__":
    main()
