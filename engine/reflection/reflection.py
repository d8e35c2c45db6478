"""When idle work is due, and the pass that does it.

Each step is saved as it is made, and finds its own work in the store, so a pass that is killed loses nothing.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from engine.behaviour import Behaviour
from engine.clock import Clock
from engine.errors import CancelledError, LunaError, NoModelError
from engine.files import disk_errors
from engine.language.numbers import counted
from engine.memory.episodes import Episode, Episodes
from engine.memory.fact_dedup import tidy
from engine.memory.fact_records import Fact
from engine.memory.facts import Facts
from engine.memory.lessons import Lesson, Lessons
from engine.persona.personality import Personality
from engine.reflection import recaps
from engine.reflection.draw_lessons import draw_lessons
from engine.reflection.outreach import Outreach, Ping
from engine.reflection.pauses import Pauses
from engine.reflection.private_questions import PrivateQuestions, Questioner
from engine.search.indexer import Progress
from engine.store.store import Store
from engine.tools.tool import Caller

DAILY, QUIET, LOOKS_EVERY = timedelta(days=1), timedelta(minutes=10), timedelta(minutes=5)
_REFLECTED = "reflected"
_PATIENCE = 60  # seconds that a pass on demand waits for another


@dataclass
class Reflected:
    """What one pass made."""

    lessons: list[Lesson] = field(default_factory=list)
    episodes: list[Episode] = field(default_factory=list)
    retired: list[Fact] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    """Those that she kept or suggests."""

    def words(self) -> str:
        lines = [
            *(
                f"{'Remembered' if each.status == 'active' else 'Suggested'}: {each.text}"
                for each in self.facts
            ),
            *(f"Lesson: {each.text}" for each in self.lessons),
            f"I made notes on {counted(len(self.episodes), 'past chat')}." * bool(self.episodes),
            *(f"Retired, as repeated or outdated: {each.text}" for each in self.retired),
        ]
        return "\n".join(filter(None, lines)) or "I went over our chats, and found nothing new to learn."


class Reflection:
    def __init__(
        self,
        store: Store,
        clock: Clock,
        lock: Path,
        behaviour: Behaviour,
        paired: Callable[[], bool],
        asking: PrivateQuestions,
        facts: Facts,
        lessons: Lessons,
        episodes: Episodes,
        personality: Personality,
        outreach: Outreach,
        pauses: Pauses,
    ) -> None:
        self.outreach = outreach
        self._pauses = pauses
        self._store = store
        self._clock = clock
        self._lock = lock
        self._behaviour = behaviour
        self._paired = paired
        self._asking = asking
        self._facts = facts
        self._lessons = lessons
        self._episodes = episodes
        self._personality = personality
        self._looked: datetime | None = None

    @property
    def here(self) -> bool:
        """Whether this is the device that does it unasked."""
        chosen = self._behaviour.get("reflecting")
        return chosen == "here" or (chosen == "auto" and not self._paired())

    def run(
        self, stop: threading.Event | None = None, on_progress: Callable[[Progress], None] = lambda _: None
    ) -> Reflected:
        """All learning that is waiting, and then the whole pass, now."""
        made = Reflected()
        with self._alone(stop or threading.Event()) as ask:
            with suppress(NoModelError):
                total = self._pauses.left()
                for done, step in enumerate(self._pauses.steps(ask), 1):
                    made.facts += step.kept
                    made.retired += step.retired
                    on_progress(Progress("Reading for facts", done, max(total, done)))
            return self._pass(ask, made, daily=True)

    def ping(self) -> Ping:
        """One deliberation, now, whether or not reaching out is switched on."""
        with self._alone(threading.Event()) as ask:
            return self.outreach.deliberate(ask)

    def reflect_now(self, caller: Caller) -> str:
        """Go over recent chats and learn from your mistakes. Only for when the user asks."""
        return self.run(caller.stop).words()

    def when_due(self) -> None:
        """For an idle moment. What is cut short is tried again at the next."""
        now = self._clock()
        if (self._looked and abs(now - self._looked) < LOOKS_EVERY) or not self.here:
            return
        latest = self._store.sql("SELECT time FROM message ORDER BY position DESC LIMIT 1")
        quiet = all(abs(now - datetime.fromisoformat(time)) >= QUIET for (time,) in latest)
        with suppress(CancelledError), self._alone(None) as ask:
            last = (self._store.local(_REFLECTED) or {}).get("time")
            overdue = abs(now - datetime.fromisoformat(last)) >= DAILY if last else bool(latest)
            self._pass(ask, Reflected(), daily=quiet and overdue)
            if self.outreach.due:
                self.outreach.deliberate(ask)
            self._looked = now

    def _pass(self, ask: Questioner, made: Reflected, *, daily: bool) -> Reflected:
        on = self._behaviour.on
        for episode in self._episodes.catch_up(partial(recaps.episode, ask=ask)) if on("episodes") else ():
            ask.carry_on()
            made.episodes += [episode] if episode else []
        if made.episodes:
            self._episodes.feed.catch_up()
        if daily:
            made.lessons += draw_lessons(self._lessons, ask) if on("lessons") else ()
            for fact in tidy(self._store, self._facts) if on("tidying") else ():
                ask.carry_on()
                made.retired += [fact] if fact else []
            self._drift()
        return made

    def _drift(self) -> None:
        query = (
            "SELECT position, substr(said.text, 1, 2000), CAST(context ->> 'arousal' AS REAL) "
            "FROM message AS said WHERE position > ? AND +role = 'user' "
            "AND text > '' AND imported IS NULL AND NOT EXISTS (SELECT 1 FROM message AS reply WHERE "
            "reply.parent = said.id AND reply.kind = 'skill') ORDER BY position DESC LIMIT 500"
        )
        with self._store.transaction():
            seen = (self._store.local(_REFLECTED) or {}).get("position", 0)
            said = self._store.sql(query, seen)
            if self._behaviour.on("personality"):
                self._personality.drift((text, arousal) for _, text, arousal in said)
            mark = {"time": self._clock().isoformat(), "position": said[0][0] if said else seen}
            self._store.set_local(_REFLECTED, mark)

    @contextmanager
    def _alone(self, stop: threading.Event | None) -> Iterator[Questioner]:
        lock = FileLock(self._lock)
        if stop:
            self._asking.give_way()
        with disk_errors("lock the data folder"):
            try:
                lock.acquire(timeout=_PATIENCE if stop else 0)
            except Timeout:
                busy = LunaError if stop else CancelledError
                raise busy("Another Luna is reflecting on this data folder. Try again shortly.") from None
        try:
            with self._asking(stop) as ask:
                yield ask
        finally:
            lock.release()
