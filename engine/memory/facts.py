"""Learning a fact: it is weighed against what she knows, so that nothing is kept twice or both ways."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from engine.clock import Clock, iso
from engine.errors import InputError
from engine.language.conflicts import Relation, relation, remainder, revalued
from engine.language.person import dated
from engine.language.statements import ME, Statement, statement
from engine.memory.conversations import Conversations
from engine.memory.fact_finder import FactFinder
from engine.memory.fact_records import (
    MAX_PINNED,
    PASSING,
    STATED,
    TOLD,
    Fact,
    FactRecords,
    Undo,
    checked,
    parts_of,
)
from engine.search import hybrid
from engine.store.store import Store
from engine.types import Message

_ALLERGY = re.compile(r"(?i)\ball?[eé]rg|\bana(?:ph|f)[yi]la")


@dataclass
class Learned:
    fact: Fact
    new: bool
    """False if she already knew it."""
    retired: list[Fact] = field(default_factory=list)
    rivals: list[Fact] = field(default_factory=list)
    """It may contradict these. They are kept, and the user should be asked."""
    undo: Undo = field(default_factory=dict)


def is_allergy(said: Statement) -> bool:
    return not said.negated and (said.attribute == "allergy" or bool(_ALLERGY.search(said.text)))


def always_pinned(said: Statement) -> bool:
    named = (said.subject, said.attribute) == (ME, "name")
    return is_allergy(said) or (not said.negated and (named or said.attribute == "medicine"))


def is_before(first: str, second: str) -> bool:
    return datetime.fromisoformat(first) < datetime.fromisoformat(second)


class Facts(FactRecords):
    def __init__(
        self,
        store: Store,
        clock: Clock,
        conversations: Conversations,
        search: hybrid.Search,
        on_erase: Callable[[], None],
    ) -> None:
        super().__init__(store, clock, conversations, on_erase)
        self.finder = FactFinder(store, self, search)
        self._learning = threading.RLock()

    def add(self, text: str, confidence: float = TOLD) -> Fact:
        """Returns the fact that she already had, if it says the same. One that it outdates is retired."""
        return self.learn(text, confidence=confidence).fact

    def search(self, query: str, limit: int = 10) -> list[Fact]:
        """Active facts, best first. There may be none."""
        return [fact for fact, _ in self.finder.search(hybrid.checked(query, limit), ["active"], limit)]

    def edit(self, fact: str, text: str) -> Fact:
        """Mend its wording. For something that has changed, add the new fact instead."""
        old, text = self.get(fact), checked(text)
        for other, how in self.weigh(statement(text)):
            if how == "same" and other.id != old.id and other.status == old.status == "active":
                raise InputError(f"She already has that, as “{other.text}”.")
        text = checked(dated(text, self._clock().date()))
        return self.change({}, old.id, text=text, confidence=TOLD, rival=None, **parts_of(statement(text)))

    def restore(self, fact: str) -> Fact:
        """Make it true again, or confirm a suggestion. One that was past when it was forgotten stays past."""
        return self.restoring(fact).fact

    def restoring(self, fact: str) -> Learned:
        old, undo = self.get(fact), Undo()
        row = self._store.find("fact", old.id)
        if row.forgotten and old.until and not row.candidate:
            return Learned(self.change(undo, old.id, forgotten=None), True, undo=undo)
        learned = self.learn(old.text, again=old, parts=old.said())
        for earlier in self.before(old.id) if row.forgotten else ():
            if earlier.status == "forgotten":
                learned.undo |= self.restoring(earlier.id).undo
        return learned

    def learn(
        self,
        text: str,
        message: Message | None = None,
        *,
        confidence: float = TOLD,
        replacing: Fact | None = None,
        again: Fact | None = None,
        parts: Statement | None = None,
    ) -> Learned:
        """`replacing` is a fact that the user is known to be correcting. `again` is this one's old record.

        `parts` are the model's reading of it. With a confidence of PASSING, a `message` only suggests it.
        """
        if not 0 <= confidence <= 1:
            raise InputError("A confidence is a number from 0 to 1.")
        when = datetime.fromisoformat(message.time) if message else self._clock()
        text = checked(dated(checked(text), when.date()))
        with self._learning:
            said = self.read(text)
            if message and (said.subject or said.changed):  # without its "actually" or "by the way"
                text = re.sub(r"(?i)^call me\b", "I go by", said.text)
            weighed = self.weigh(said)
            same = again or self.same_among(weighed)
            others = {fact: how for fact, how in weighed if fact != same and not fact.until}
            outdated = [
                fact for fact, how in others.items() if how == "replaces" or (how == "same" and again)
            ]
            outdated = [fact for fact in dict.fromkeys([replacing, *outdated]) if fact and fact != same]
            outdated = [fact for fact in outdated if fact.status != "forgotten"]
            moved = said.attribute == "successor" or (said.attribute == "home" and " moved " in text)
            if moved and outdated and outdated[0].status == "active":  # in words that say what it is
                text = revalued(outdated[0].said(), said.value) or text
            rivals = [fact for fact, how in others.items() if how == "unsure" and fact.status == "active"]
            pin = any(each.pinned for each in outdated) and not said.negated
            with self._store.transaction():
                learned = self._keep(text, parts or self.read(text), same, confidence, message, pin)
                for old in outdated:
                    self._outdate(old, learned, said, message)
                learned.rivals = [each for each in rivals if learned.new and each not in outdated]
                for old in learned.rivals:
                    self.change(learned.undo, old.id, rival=learned.fact.id)
                return learned

    def withdraw(self, suggestion: Fact, later: str) -> None:
        self.change({}, suggestion.id, until=iso(self._clock()), rival=later)

    def read(self, text: str) -> Statement:
        """As `statement`, but with the embedder's help: people move to York, and also to Gmail."""
        said = statement(text)
        if said.attribute == "home" and " moved to " in said.text and not self.finder.is_place(said.value):
            return Statement(said.text, changed=True)
        return said

    def weigh(self, said: Statement) -> list[tuple[Fact, Relation]]:
        """Each fact that a statement touches, and how."""
        found = [(fact, relation(said, self._as_read(fact, said))) for fact in self.finder.like(said)]
        if said.attribute == "successor":  # it does not say what it is a new one of
            found += [(fact, "replaces") for fact in self.finder.of_the_same_sort(said.value)]
        if said.attribute == "sold" and all(how == "apart" for _, how in found):
            found += [(fact, "replaces") for fact in self.finder.the_one_about(said.subject)]
        return [(fact, how) for fact, how in found if how != "apart"]

    @staticmethod
    def same_among(weighed: list[tuple[Fact, Relation]]) -> Fact | None:
        """A retired fact that comes true again gets a new record, so that its dates stay true."""
        same = [
            fact for fact, how in weighed if how == "same" and (not fact.until or fact.status == "forgotten")
        ]
        return min(
            (fact for fact in same if not (fact.successor or fact.withdrawn)),
            key=lambda fact: fact.status,
            default=None,
        )

    def _as_read(self, fact: Fact, new: Statement) -> Statement:
        """Code acts on its own reading alone. But "I drive a Honda" is of a car, and goes with the car."""
        if new.attribute == "sold" and new.subject in (fact.subject, fact.attribute):
            return replace(statement(fact.text), subject=new.subject)
        return self.read(fact.text)

    def _outdate(self, old: Fact, learned: Learned, said: Statement, message: Message | None) -> None:
        new, undo = learned.fact, learned.undo
        if message and old.status == "active" and is_before(message.time, old.since):
            learned.fact = self.end(undo, new, old.id)  # she has been told better since
        elif old.status == "candidate":
            self.withdraw(old, new.id)
        elif new.confidence < STATED and message:  # the model wrote it, and it may come from a what-if
            self.change(undo, old.id, rival=new.id)
        else:
            learned.retired.append(self.end(undo, old, new.id))
            if rest := remainder(statement(old.text), said):
                kept: dict[str, Any] = {
                    "confidence": old.confidence,
                    "pinned": old.pinned,
                    "source": old.source,
                }
                self.create(undo, rest, **kept, **parts_of(statement(rest)))

    def _keep(
        self,
        text: str,
        said: Statement,
        same: Fact | None,
        confidence: float,
        message: Message | None,
        pin: bool,
    ) -> Learned:
        if message and confidence < STATED and not self._conversations.message(message.id).text:
            raise InputError("That message has been erased.")
        suggested, undo = bool(message) and confidence == PASSING, Undo()
        pin = (pin or always_pinned(said)) and not (suggested or statement(text).negated)
        pin = pin and len(self.pinned()) < MAX_PINNED
        if same:
            cleared = ("candidate", "forgotten", "until", "successor", "twin", "rival")
            revived: dict[str, Any] = {} if suggested else dict.fromkeys(cleared)
            revived |= {"pinned": True} if pin and same.status != "active" else {}
            fact = self.change(undo, same.id, confidence=max(same.confidence, confidence), **revived)
        else:
            fields = parts_of(said) | ({"source": message.id, "since": message.time} if message else {})
            fact = self.create(
                undo, text, confidence=confidence, pinned=pin or None, candidate=suggested or None, **fields
            )
        if message:
            self.mention([fact.id], message.id, stated=True)
        return Learned(fact, not same or same.status != fact.status, undo=undo)
