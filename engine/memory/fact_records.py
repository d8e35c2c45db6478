"""What she knows about the user. A fact is retired when it stops being true, and only the user erases it."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from peewee import fn

from engine.clock import Clock, iso
from engine.errors import InputError
from engine.language.person import to_you
from engine.language.statements import Statement, statement
from engine.memory.conversations import Conversations, plain_text
from engine.store.change import id_of, new_id
from engine.store.store import Store
from engine.store.tables import FactRow, MentionRow, MessageRow
from engine.types import Message

MAX_FACT = 500
"""Characters."""
MAX_PINNED = 20
TOLD, STATED, HEARD, PASSING = 1.0, 0.9, 0.8, 0.5
"""Confidence: she was asked to remember it, told it outright, read it in a message, or only suggests it."""
Status = Literal["active", "candidate", "retired", "forgotten"]
Undo = dict[str, dict[str, Any]]
"""For each fact that was changed, the fields as they were."""

_MOST_WEIGHED = 30
_KEPT = FactRow.forgotten.is_null()
_CANDIDATE = FactRow.candidate == 1
_CONFIRMED = FactRow.candidate.is_null() | (FactRow.candidate == 0)
_SHOWN = FactRow.twin.is_null() | (FactRow.twin != "exact")
_STATUSES: dict[Status, Any] = {
    "active": _KEPT & _CONFIRMED & FactRow.until.is_null(),
    "candidate": _KEPT & _CANDIDATE & FactRow.until.is_null(),
    "retired": _KEPT & _CONFIRMED & FactRow.until.is_null(False) & _SHOWN,
    "forgotten": (~_KEPT | (_CANDIDATE & FactRow.until.is_null(False))) & _SHOWN,
}


@dataclass(frozen=True)
class Fact:
    id: str
    text: str
    status: Status
    confidence: float
    pinned: bool
    since: str
    until: str | None
    """When it stopped being true."""
    source: str | None
    """The message in which it was first said."""
    successor: str | None
    subject: str = ""
    attribute: str = ""
    value: str = ""
    """These three are empty until it has been read."""
    rival: str | None = None
    """A later fact or message that may have made it untrue."""

    @property
    def withdrawn(self) -> bool:
        """A suggestion that something later overtook. Unlike one that was turned down, it may come again."""
        return bool(self.confidence == PASSING and self.until and self.rival)

    def said(self) -> Statement:
        """As code reads it, or else as the model did."""
        read = statement(self.text)
        kept = Statement(read.text, self.subject, self.attribute, self.value, changed=read.changed)
        return read if read.sure or self.attribute in ("", read.attribute) else kept


def parts_of(said: Statement) -> dict[str, Any]:
    return {name: getattr(said, name) or None for name in ("subject", "attribute", "value")}


def _fact(row: Any) -> Fact:
    status: Status = "retired" if row.until else "active"
    if row.forgotten or row.candidate:  # a suggestion that was turned down is forgotten, but hides nothing
        status = "forgotten" if row.forgotten or row.until else "candidate"
    return Fact(
        row.id,
        row.text,
        status,
        row.confidence,
        bool(row.pinned),
        row.since,
        row.until,
        row.source,
        row.successor,
        row.subject or "",
        row.attribute or "",
        row.value or "",
        row.rival,
    )


def checked(text: str) -> str:
    text = " ".join(plain_text(text[: 10 * MAX_FACT]).split())
    if len(text) > MAX_FACT:
        raise InputError(f"A fact can be {MAX_FACT} characters long. Keep anything longer in a note.")
    if not re.search(r"\w", text):
        raise InputError("The fact is empty.")
    return text


class FactRecords:
    """The records. `Facts` adds what needs search: weighing a new fact against the old."""

    def __init__(
        self, store: Store, clock: Clock, conversations: Conversations, on_erase: Callable[[], None]
    ) -> None:
        self._store = store
        self._clock = clock
        self._conversations = conversations
        self._on_erase = on_erase

    def get(self, fact: str) -> Fact:
        """By its id, or the start of it."""
        return _fact(self._store.find("fact", fact))

    def among(self, ids: Sequence[str]) -> list[Fact]:
        """In that order, leaving out any that have been erased."""
        rows = self._store.rows("fact", "WHERE id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))
        found = {row.id: _fact(row) for row in rows}
        return [found[id_] for id_ in ids if id_ in found]

    def all(self, status: Status | None = "active", limit: int | None = None) -> list[Fact]:
        """The latest first. With no status, every one."""
        if status not in (None, *get_args(Status)):
            raise InputError(f"A fact can be {', '.join(get_args(Status))}, but not {status!r}.")
        return self._select(_STATUSES[status] if status else FactRow.text.is_null(False) & _SHOWN, limit)

    def count(self, status: Status = "active") -> int:
        return int(
            self._store.read(FactRow.select(fn.COUNT(FactRow.id)).where(_STATUSES[status]).tuples())[0][0]
        )

    def pinned(self) -> list[Fact]:
        """The oldest first, so that a new one changes only the end of her instructions."""
        found = map(_fact, self._store.rows("fact", "WHERE pinned = 1 ORDER BY position"))
        return [fact for fact in found if fact.status == "active"]

    def before(self, fact: str) -> list[Fact]:
        """Those that it took the place of, its twins included."""
        return self._select(FactRow.successor == fact)

    def once_true(self, facts: Sequence[Fact]) -> list[Fact]:
        """Those of them that have stopped being true, and did not merely give way to a twin."""
        query = FactRow.id.in_([each.id for each in facts]) & FactRow.twin.is_null(False)
        twins = self._select(query)
        return [each for each in facts if each.status == "retired" and each not in twins]

    def worded(self, text: str) -> list[Fact]:
        return self._select(FactRow.text == text)

    def pin(self, fact: str, pinned: bool = True) -> Fact:
        with self._store.transaction():
            if pinned and not self.get(fact).pinned and len(self.pinned()) >= MAX_PINNED:
                raise InputError(f"At most {MAX_PINNED} facts can be pinned. Unpin another first.")
            vouched = {"confidence": TOLD} if pinned and self.get(fact).confidence == HEARD else {}
            return self._set(fact, pinned=pinned, **vouched)

    def retire(self, fact: str) -> Fact:
        """It is no longer true. Of a suggestion: it is turned down."""
        return self.end({}, self.get(fact), None)

    def end(self, undo: Undo, fact: Fact, successor: str | None) -> Fact:
        return self.change(
            undo, fact.id, until=fact.until or iso(self._clock()), successor=successor or fact.successor
        )

    def settle(self, fact: str, later: str) -> Fact:
        """It has been judged against that later fact or message, and is not to be again."""
        with self._store.transaction():
            row = self._store.find("fact", fact)
            weighed = [each for each in row.weighed or () if each != later][-_MOST_WEIGHED:]
            return self._set(fact, weighed=[*weighed, later], rival=None if row.rival == later else row.rival)

    def is_settled(self, fact: str, later: str) -> bool:
        return later in (self._store.find("fact", fact).weighed or ())

    def forget(self, fact: str) -> Fact:
        """Hide it from her, with what it replaced and the turns that hold them."""
        self.forgetting(fact)
        return self.get(fact)

    def forgetting(self, fact: str) -> Undo:
        undo: Undo = {}
        with self._store.transaction():
            chain = [self.get(fact)]
            for each in chain:
                chain += [old for old in self.before(each.id) if old not in chain]
                self._link_quotes(each)
                self.change(undo, each.id, forgotten=iso(self._clock()))
        return undo

    def holding(self, fact: str) -> list[Message]:
        """The user's messages whose turns hold it."""
        with self._store.transaction():
            rows = self._mentions(self.get(fact))
            return list(map(self._conversations.message, dict.fromkeys(row.message for row in rows)))

    def erase(self, fact: str, *, turns: bool = False) -> None:
        """Remove it from the disk, and with `turns` the turns that hold it. This cannot be undone.

        A turn that holds it, and that another device has yet to send, goes either way.
        """
        with self._store.transaction():
            found = self.get(fact)
            if turns:
                self._conversations.blank(each.id for each in self.holding(found.id))
            for row in () if turns else self._mentions(found):
                self._store.erase("mention", row.id)
            self._store.erase("fact", found.id)
        self._on_erase()

    def hidden(self) -> set[str]:
        """The messages that she may not see. Nor may she see her replies to them."""
        query = "SELECT message FROM mention WHERE fact IN (SELECT id FROM fact WHERE forgotten > '')"
        return {message for (message,) in self._store.sql(query)}

    def outdated(self, messages: Sequence[str]) -> set[str]:
        """Those of the messages that stated a fact which has changed since, or may have."""
        query = (
            "SELECT message FROM mention JOIN fact ON fact.id = mention.fact WHERE stated AND twin IS NULL "
            "AND coalesce(until, rival) > '' AND message IN (SELECT value FROM json_each(?))"
        )
        return {message for (message,) in self._store.sql(query, json.dumps(list(messages)))}

    def mention(self, facts: Iterable[str], message: str, *, stated: bool = False) -> None:
        with self._store.transaction():
            for fact in facts:
                row, fields = id_of(fact, message), {"fact": fact, "message": message, "stated": stated}
                # It outlives the fact, so that an erasure can be followed to its turn.
                if not self._store.changes(row) and not self._store.is_erased(
                    *self._store.lineage([message])
                ):
                    self._store.write("mention", row, fields, derived_from=[message])

    def statements(self, fact: str) -> list[str]:
        """The ids of the messages in which it was said."""
        query = MentionRow.select().where((MentionRow.fact == fact) & (MentionRow.stated == 1))
        return [row.message for row in self._store.read(query)]

    def create(self, undo: Undo, text: str, **fields: Any) -> Fact:
        row = new_id()
        made = {"text": text, "position": self._store.next_position("fact"), "since": iso(self._clock())}
        self._store.write(
            "fact", row, made | {name: value for name, value in fields.items() if value is not None}
        )
        undo[row] = {"forgotten": iso(self._clock())}
        return self.get(row)

    def change(self, undo: Undo, fact: str, **fields: Any) -> Fact:
        """What it overwrites is noted in `undo`."""
        with self._store.transaction():
            row = self._store.find("fact", fact)
            if fields := {name: value for name, value in fields.items() if getattr(row, name) != value}:
                undo[row.id] = {name: getattr(row, name) for name in fields} | undo.get(row.id, {})
                self._store.write("fact", row.id, fields)
            return self.get(row.id)

    def undo(self, undo: Mapping[str, Mapping[str, Any]]) -> None:
        with self._store.transaction():
            for fact in self.among(list(undo)):
                if undo[fact.id].get("forgotten") and fact.successor:
                    raise InputError("That fact has been replaced since. Undo the later change first.")
                self._set(fact.id, **undo[fact.id])

    def _set(self, fact: str, **fields: Any) -> Fact:
        return self.change({}, fact, **fields)

    def _select(self, condition: Any, limit: int | None = None) -> list[Fact]:
        query = FactRow.select().where(condition).order_by(FactRow.position.desc()).limit(limit)
        return list(map(_fact, self._store.read(query)))

    def _mentions(self, fact: Fact) -> list[Any]:
        """Of it and of its twins."""
        same = [fact]
        for each in same:
            self._link_quotes(each)
            twins = self._select((FactRow.successor == each.id) & FactRow.twin.is_null(False))
            same += [twin for twin in twins if twin not in same]
        return self._store.read(MentionRow.select().where(MentionRow.fact.in_([each.id for each in same])))

    def _link_quotes(self, fact: Fact) -> None:
        """Messages that repeat it word for word, such as imported ones."""
        if len(fact.text.split()) < 2 and fact.text.isascii():
            return
        forms = {fact.text.rstrip("."), to_you(fact.text)}
        quoted = re.compile(
            "|".join(rf"(?<![a-z\d]){re.escape(form)}(?![a-z\d])" for form in forms), re.IGNORECASE
        )
        for form in forms:
            for row in self._store.read(MessageRow.select().where(MessageRow.text.contains(form))):
                if quoted.search(row.text):
                    self.mention([fact.id], row.parent if row.role == "assistant" and row.parent else row.id)
