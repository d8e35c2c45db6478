"""Storing what the model reads in each new message, and what it makes of each new fact."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from engine.behaviour import Behaviour
from engine.errors import InputError
from engine.language.phrases import language_of, phrase
from engine.language.statements import ME, Statement, statement
from engine.language.words import sentences, shortened
from engine.memory.actions import Actions
from engine.memory.conversations import Conversations
from engine.memory.fact_records import HEARD, MAX_PINNED, PASSING, Fact, Undo
from engine.memory.facts import Facts, always_pinned, is_allergy, is_before
from engine.memory.unread import Unread, Waiting
from engine.reflection.private_questions import Questioner
from engine.reflection.read_message import COMPARED, Fate, fate_of, kind_of, read_message, vital
from engine.store.store import Store
from engine.types import Message

_LATEST, _AN_ANSWER, _LEAD = 50, 7, 160  # facts, words, characters
_WEIGHED = "weighed_facts"


@dataclass
class Changes:
    kept: list[Fact] = field(default_factory=list)
    """Suggestions too."""
    retired: list[Fact] = field(default_factory=list)


@dataclass(frozen=True)
class FactLearner:
    _store: Store
    _behaviour: Behaviour
    _conversations: Conversations
    _facts: Facts
    _unread: Unread
    _actions: Actions

    def left(self) -> int:
        """About how many steps there are."""
        return self._unread.count() + len(self._unweighed())

    def steps(self, ask: Questioner) -> Iterator[Changes]:
        """One message or fact at a time. Each is saved whole, so it can be left off at any moment."""
        while (work := self._unread.next() or next(iter(self._unweighed()), None)) and ask.capable:
            if isinstance(work, Fact) and not ask.may_see([]):
                return
            made = Changes()
            with suppress(InputError):  # it was erased meanwhile
                self._weigh(work, ask, made) if isinstance(work, Fact) else self._read(work, ask, made)
            self._mark_weighed([work] if isinstance(work, Fact) else made.kept)
            if isinstance(work, Waiting):
                self._unread.done(work)
            yield made

    def _read(self, waiting: Waiting, ask: Questioner, made: Changes) -> None:
        message = waiting.message
        if not ask.may_see(filter(None, [waiting.reply])):
            return
        need = waiting.reply.context.get("need", "") if waiting.reply else ""
        reading = read_message(
            message, self._lead_in(message, ask), self._facts.finder, ask, drafting=need == "write"
        )
        undo, errand = Undo(), bool(waiting.reply and waiting.reply.tools)
        found = {said: same for said, same in reading.found.items() if _told(said, need, errand=errand)}
        if need == "personal" and not found:
            return  # to ask about a fact does not put it in doubt
        kept = {said: self._keep(said, same, message, undo, made) for said, same in found.items()}
        for old, (fate, said) in reading.fates.items():
            if (later := (said and kept.get(said)) or message).id != old.id:
                self._apply(old, later, fate, undo, made)
        self._show(message, waiting.reply, undo, made)

    def _keep(
        self, said: Statement, same: Fact | None, message: Message, undo: Undo, made: Changes
    ) -> Fact | None:
        """None if she knew it already, or was told to forget it."""
        facts = self._facts
        same = same or facts.same_among(facts.weigh(statement(said.text)))
        told = set(facts.statements(same.id) if same else ())
        others = told - set(self._conversations.versions(message))
        # An edit takes back what its first version taught her, and may then teach it again.
        taken_back = same and same.status == "forgotten" and told and not others and message.id not in told
        if same and same.status != "candidate" and not taken_back:
            facts.mention([same.id], message.id, stated=True)
            return None
        confidence = HEARD if said.sure or others else PASSING
        learned = facts.learn(said.text, message, confidence=confidence, again=same, parts=said)
        made.kept.append(learned.fact)
        made.retired += learned.retired
        undo |= learned.undo if learned.fact.status == "active" else {}
        return learned.fact

    def _weigh(self, fact: Fact, ask: Questioner, made: Changes) -> None:
        """One that she was told outright, or that came from another device."""
        facts, undo = self._facts, Undo()
        unsorted = fact.confidence != HEARD and not statement(fact.text).sure
        if unsorted and (kind := vital(kind_of(fact.text, ask))):
            room = self._store.find("fact", fact.id).pinned is None and len(facts.pinned()) < MAX_PINNED
            pin = {"pinned": True} if room else {}
            fact = facts.change({}, fact.id, subject=fact.subject or ME, attribute=kind, **pin)
        near = facts.finder.near(fact.text, [fact.said()])
        live = [each for each in near if each.id != fact.id and each.status in ("active", "candidate")]
        for other in live[:COMPARED]:
            old, new = (fact, other) if self._is_earlier(fact, other) else (other, fact)
            if new.status == "active" and not facts.is_settled(old.id, new.id):
                self._apply(
                    old,
                    new,
                    fate_of(old, new, ask),
                    undo,
                    made,
                    may_clear=new is fact and not is_allergy(old.said()),
                )
        if undo and fact.source and (told := self._conversations.message(fact.source)).text:
            self._show(told, next(reversed(self._conversations.replies(told.id)), None), undo, made)

    def _is_earlier(self, first: Fact, second: Fact) -> bool:
        if first.since != second.since:
            return is_before(first.since, second.since)
        return bool(
            self._store.find("fact", first.id).position < self._store.find("fact", second.id).position
        )

    def _apply(
        self,
        old: Fact,
        later: Fact | Message,
        fate: Fate,
        undo: Undo,
        made: Changes,
        *,
        may_clear: bool = False,
    ) -> None:
        """An allergy is retired only on the user's word. `may_clear` lets the model lift code's doubt."""
        facts = self._facts
        if (old := facts.get(old.id)).until or (fate == "stands" and old.rival == later.id and not may_clear):
            return
        facts.settle(old.id, later.id)
        overtaken = fate == "outdated" or (fate == "doubted" and not always_pinned(old.said()))
        if old.status == "candidate" and overtaken:
            facts.withdraw(old, later.id)
        elif old.status == "active" and fate == "outdated" and not is_allergy(old.said()):
            made.retired.append(facts.end(undo, old, later.id if isinstance(later, Fact) else None))
        elif old.status == "active" and fate != "stands":
            facts.change({}, old.id, rival=later.id)

    def _show(self, message: Message, reply: Message | None, undo: Undo, made: Changes) -> None:
        """Under her reply, with Undo."""
        kept = [each.text for each in made.kept if each.status == "active"]
        if undo and reply and (kept or made.retired):
            language = language_of(message.text)
            lines = [phrase("remembered", language, fact=text) for text in kept]
            lines += [phrase("no_longer_true", language, fact=each.text) for each in made.retired]
            self._facts.mention(undo, message.id)
            self._actions.add(message, reply.id, "\n".join(lines), "fact", undo, undo)

    def _lead_in(self, message: Message, ask: Questioner) -> str:
        """What a few words may answer or correct: her question, or else the message before."""
        before = self._conversations.thread(message.parent, 2)
        if len(message.text.split()) > _AN_ANSWER or len(before) < 2 or not ask.may_see(before):
            return ""
        asked, reply = before
        if asked.id in self._facts.hidden() or not reply.text:
            return ""
        said = reply.answer.strip() or reply.text  # an answer to code's question on a fact is a command
        hers = said[sentences(said)[-1][0] :]
        return f"{shortened(asked.text, _LEAD)} {shortened(hers, _LEAD) * hers.endswith('?')}".strip()

    def _unweighed(self) -> list[Fact]:
        """Only the latest are looked at, so that a long list does not keep the model busy for days."""
        done = self._store.local(_WEIGHED) or ()
        latest = self._facts.all(limit=_LATEST) if self._behaviour.on("tidying") else []
        return [each for each in latest if _version(each) not in done]

    def _mark_weighed(self, facts: Sequence[Fact]) -> None:
        if facts:
            with self._store.transaction():
                done = [*(self._store.local(_WEIGHED) or ()), *map(_version, facts)]
                self._store.set_local(_WEIGHED, done[-4 * _LATEST :])


def _version(fact: Fact) -> str:
    return f"{fact.id} {len(fact.text)}"


def _told(said: Statement, need: str, *, errand: bool) -> bool:
    """The model makes a fact with no value of a question, and of an errand it makes the errand itself."""
    if need == "personal":
        return bool(said.value)
    return not errand or always_pinned(said) or (said.sure and need not in ("alert", "move", "project"))
