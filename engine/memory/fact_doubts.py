"""Facts that may have stopped being true, and suggestions. She states neither, and asks about both."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from engine.clock import Clock, iso
from engine.errors import NotFoundError
from engine.language.statements import statement
from engine.language.words import only_asks
from engine.memory.conversations import Conversations
from engine.memory.fact_records import Fact, FactRecords
from engine.memory.unread import Unread, Waiting
from engine.store.store import Store
from engine.types import Message

ASKS_EVERY = timedelta(days=1)
_CLOSE, _RELATED = 0.55, 0.3  # cosines
_CORRECTION = 6  # words
_LAST_SAID = (
    "SELECT coalesce((SELECT max(position) FROM message WHERE id IN "
    "(SELECT message FROM mention WHERE fact = ?1 AND stated)), position) FROM fact WHERE id = ?1"
)
_LIVE = "until IS NULL AND forgotten IS NULL"


@dataclass(frozen=True)
class Doubt:
    fact: Fact
    later: Fact | Message
    """What may have made it untrue."""


@dataclass(frozen=True)
class FactDoubts:
    _store: Store
    _clock: Clock
    _conversations: Conversations
    _facts: FactRecords
    _unread: Unread

    def among(self, facts: Sequence[Fact], question: Message) -> list[Doubt]:
        """With what has not been read yet, which on a small model is all that was said in passing."""
        unread = self._unread.latest(question) if facts else []
        doubts = []
        for fact in facts:
            later = self.rival(fact)
            if unread and not later:
                later = next(self._overtaking(fact, self._said_since(fact, unread, question)), None)
            if later:
                doubts.append(Doubt(fact, later))
        return doubts

    def rival(self, fact: Fact) -> Fact | Message | None:
        """None once it has been forgotten, erased, binned or outdated itself."""
        if not fact.rival or fact.status != "active":
            return None
        for later in self._facts.among([fact.rival]):
            return later if later.status in ("active", "candidate") else None
        with suppress(NotFoundError):
            said = self._conversations.message(fact.rival)
            if said.text and said.id not in self._facts.hidden():
                return None if self._conversations.get(said.conversation).binned else said
        return None

    def to_ask(self, question: str) -> Doubt | Fact | None:
        """A doubt, or at most one suggestion a day, to put to the user after `question`. Each is put once."""
        now, last = self._clock(), self._store.local("asked_to_remember")
        rows = self._store.rows("fact", f"WHERE rival > '' AND asked IS NOT rival AND {_LIVE}")
        for fact in self._facts.among([row.id for row in rows]):
            if later := self.rival(fact):
                self._facts.change({}, fact.id, asked=later.id)
                return Doubt(fact, later)
        query = f"WHERE candidate = 1 AND asked IS NULL AND {_LIVE} ORDER BY position DESC LIMIT 1"
        rows = self._store.rows("fact", query)
        if not rows or (last and abs(now - datetime.fromisoformat(last)) < ASKS_EVERY):
            return None
        self._store.set_local("asked_to_remember", now.isoformat())
        self._facts.mention([rows[0].id], question)
        return self._facts.change({}, rows[0].id, asked=iso(now))

    def _said_since(self, fact: Fact, latest: list[Waiting], question: Message) -> list[Message]:
        """Unread messages that tell something, the latest first."""
        kept = self._store.sql(_LAST_SAID, fact.id)[0][0]
        return [
            each.message
            for each in reversed([*self._unread.about(fact.text), *latest])
            if each.mark[1] > kept and each.message.id != question.id and not only_asks(each.message.text)
        ]

    def _overtaking(self, fact: Fact, messages: list[Message]) -> Iterator[Message]:
        told = self._facts.statements(fact.id) if messages else []
        hits = self._unread.nearness(fact.text, messages)
        for each in (each for each in messages if not self._facts.is_settled(fact.id, each.id)):
            hit, before = hits.get(each.id), self._conversations.thread(each.parent, 2)
            follows = before and before[0].id in told and len(each.text.split()) <= _CORRECTION
            cosine, cover = (hit.cosine or 0, hit.cover) if hit else (0, 0)
            if cosine >= _CLOSE or (
                statement(each.text).changed and (follows or cosine >= _RELATED or cover)
            ):
                yield each
