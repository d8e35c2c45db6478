"""Learning a fact: it is weighed against what she knows, so that nothing is kept twice or both ways."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from engine.clock import Clock
from engine.errors import InputError
from engine.language.conflicts import ENDINGS, Relation, relation, remainder, revalued
from engine.language.person import dated
from engine.language.statements import Statement, statement
from engine.memory.conversations import Conversations
from engine.memory.fact_finder import FactFinder
from engine.memory.fact_records import MAX_PINNED, Fact, FactRecords, Undo, checked
from engine.search import hybrid
from engine.store.store import Store
from engine.types import Message

TOLD, STATED, REPEATED, PASSING = 1.0, 0.9, 0.75, 0.5
"""Confidence, by how she learned it: asked to remember, said outright, said twice in passing, said once."""
_SAME_SORT, _MAYBE_SAME_SORT = 0.6, 0.4  # cosines between two values
_A_PLACE, _NO_PLACE = 0.05, -0.02
_ALWAYS_PINNED = ("name", "allergy")
_CHANGE = re.compile(
    r"(?i)\b(?:moved|changed|switched|upgraded|downgraded|swapped|replaced|rescheduled|relocated)\b"
)


@dataclass
class Learned:
    fact: Fact
    new: bool
    """False if she already knew it."""
    retired: list[Fact] = field(default_factory=list)
    rivals: list[Fact] = field(default_factory=list)
    """It may contradict these. They are kept, and the user should be asked."""
    undo: Undo = field(default_factory=dict)


def _several(new: Statement, olds: list[Fact]) -> bool:
    """Whether they are about different things. An ending may end several facts about one."""
    return new.slot not in ENDINGS or len({statement(old.text).slot for old in olds}) < len(olds)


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
        return self.change({}, old.id, text=checked(dated(text, self._clock().date())), confidence=TOLD)

    def restore(self, fact: str) -> Fact:
        """Make it true again, or confirm a suggestion. One that was past when it was forgotten stays past."""
        return self.restoring(fact).fact

    def restoring(self, fact: str) -> Learned:
        old, undo = self.get(fact), Undo()
        row = self._store.find("fact", old.id)
        if row.forgotten and old.until and not row.candidate:
            return Learned(self.change(undo, old.id, forgotten=None), True, undo=undo)
        learned = self.learn(old.text, again=old)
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
    ) -> Learned:
        """`replacing` is a fact that the user is known to be correcting. `again` is this one's old record."""
        if not 0 <= confidence <= 1:
            raise InputError("A confidence is a number from 0 to 1.")
        when = datetime.fromisoformat(message.time) if message else self._clock()
        text = checked(dated(checked(text), when.date()))
        with self._learning:
            said = self.read(text)
            if message and said.slot:  # without its "actually" or "by the way"
                text = re.sub(r"(?i)^(?:you can |please )?call me\b", "I go by", said.text)
            weighed = self.weigh(said)
            same = again or self.same_among(weighed)
            others = [(fact, how) for fact, how in weighed if fact != same and fact.status == "active"]
            outdated = [fact for fact, how in others if how == "replaces" or (how == "same" and again)]
            if (
                len(outdated) > 1
                and said.holds == "usually one"
                and not said.negated
                and _several(said, outdated)
            ):
                others, outdated = [(fact, "unsure") for fact in outdated], []  # which of the two cars?
            outdated = [fact for fact in dict.fromkeys([replacing, *outdated]) if fact and fact != same]
            if len(outdated) == 1 and not same and not said.negated:
                text = self._in_old_words(text, said, statement(outdated[0].text))
            rivals = [fact for fact, how in others if how == "unsure" and fact not in outdated]
            with self._store.transaction():
                learned = self._keep(
                    text, same, confidence, message, pin=any(each.pinned for each in outdated)
                )
                learned.retired = [self.end(learned.undo, fact, learned.fact.id) for fact in outdated]
                for old in outdated:
                    if rest := remainder(statement(old.text), said):
                        self.create(
                            learned.undo,
                            rest,
                            confidence=old.confidence,
                            pinned=old.pinned,
                            source=old.source,
                        )
                learned.rivals = rivals if learned.new else []
                return learned

    def read(self, text: str) -> Statement:
        """As `statement`, but with the embedder's help: people move to York, and also to Gmail."""
        said = statement(text)
        if said.slot != "home" or not _CHANGE.search(text):
            return said
        place = self.finder.placeness(said.value)
        if place < _NO_PLACE:
            return replace(said, slot="?", lasting=False)
        return said if place >= _A_PLACE else replace(said, holds="usually one", changed=False)

    def weigh(self, said: Statement) -> list[tuple[Fact, Relation]]:
        """Each fact that a statement touches, and how."""
        found = [(fact, relation(said, statement(fact.text))) for fact in self.finder.like(said)]
        found = [(fact, how) for fact, how in found if how != "apart"]
        if said.slot == "?" and not found:  # it does not say what it is a new one of
            alike = [each for each in self.finder.alike_in_value(said) if each[1] >= _MAYBE_SAME_SORT]
            alike = [each for each in alike if statement(each[0].text).slot != "home"]
            sure = (
                len(alike) == 1 and alike[0][1] >= _SAME_SORT and statement(alike[0][0].text).holds != "many"
            )
            found = [(fact, "replaces" if sure else "unsure") for fact, _ in alike[:1]]
        return found

    @staticmethod
    def same_among(weighed: list[tuple[Fact, Relation]]) -> Fact | None:
        """A retired fact that comes true again gets a new record, so that its dates stay true."""
        same = [
            fact for fact, how in weighed if how == "same" and (not fact.until or fact.status == "forgotten")
        ]
        return min((fact for fact in same if not fact.successor), key=lambda fact: fact.status, default=None)

    @staticmethod
    def _in_old_words(text: str, new: Statement, old: Statement) -> str:
        """ "I upgraded to a 7900 XTX" is kept as "My graphics card is a 7900 XTX", which says what it is."""
        whole = new.text.endswith(new.value) or bool(new.former)
        vague = not new.value or re.search(r"(?i)\bnew\b", new.value)
        return (revalued(old, new.value) if _CHANGE.search(text) and whole and not vague else "") or text

    def _keep(
        self, text: str, same: Fact | None, confidence: float, message: Message | None, pin: bool
    ) -> Learned:
        said, undo = statement(text), Undo()
        pin = (pin or said.slot in _ALWAYS_PINNED) and not said.negated and len(self.pinned()) < MAX_PINNED
        if same:
            revived: dict[str, Any] = dict.fromkeys(("candidate", "forgotten", "until", "successor", "twin"))
            pinned = {"pinned": True} if pin and same.status != "active" else {}
            fact = self.change(
                undo, same.id, confidence=max(same.confidence, confidence), **revived, **pinned
            )
        else:
            source = {"source": message.id, "since": message.time} if message else {}
            fact = self.create(undo, text, confidence=confidence, pinned=pin or None, **source)
        if message:
            self.mention([fact.id], message.id, stated=True)
        return Learned(fact, not same or same.status != "active", undo=undo)
