"""The model reads a message for facts, and judges what they change. Code checks that, and stores it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from engine.behaviour import Behaviour
from engine.errors import InputError
from engine.language.overlap import names_it
from engine.language.phrases import language_of, phrase
from engine.language.statements import ME, Statement, statement
from engine.language.words import sentences, shortened, stems
from engine.memory.actions import Actions
from engine.memory.conversations import Conversations
from engine.memory.fact_records import HEARD, MAX_PINNED, PASSING, Fact, Undo
from engine.memory.facts import Facts, always_pinned, is_allergy, is_before
from engine.memory.unread import Unread, Waiting
from engine.prompt.questions import Odds, question
from engine.reflection.private_questions import Questioner
from engine.reflection.proposed_facts import proposed
from engine.review.accounts import figures
from engine.store.store import Store
from engine.types import Message

# These odds were set on the tuning half of tests/benchmarks/learning.py.
_WORTH_READING, _SURE = 0.2, 0.3  # that a message holds a fact
_MAY_BE_PRETENDED, _PRETENDED = 0.16, 0.35
_VITAL, _LASTING, _MAY_LAST = 0.5, 0.75, 0.35  # of what kind of fact it is
_REPEATED = 0.8
_BY_A_MESSAGE, _BY_A_FACT = (
    (0.2, 0.5),
    (0.35, 0.9),
)  # that a fact is outdated: enough to ask, and to retire it
_LINES, _COMPARED, _LATEST, _AN_ANSWER, _LEAD = 120, 3, 50, 7, 160  # tokens, facts, facts, words, characters
_LIVE = ("active", "candidate")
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
        earlier = self._lead_in(message, ask)
        heard = f"(Before: {earlier})\n{message.text}" if earlier else message.text
        odds = ask.odds(question("facts"), heard)
        real, pretend = odds.get("real", 0), odds.get("pretend", 0)
        if real < _WORTH_READING or pretend >= _PRETENDED:
            return
        drafting = waiting.reply and waiting.reply.context.get("need") == "write"
        sure = real >= _SURE and pretend < _MAY_BE_PRETENDED and not drafting
        found = proposed(ask.lines(question("facts"), heard, "real", _LINES), message.text, earlier)
        found = [each for said in found if (each := _sorted(said, ask, sure=sure))]
        if earlier and not found:
            return  # it was the message before that held one
        near = self._facts.finder.near(f"{earlier} {message.text}", found)
        near = [
            each for each in near if each.status != "retired" or is_before(message.time, each.until or "")
        ]
        judged: dict[Fact, Odds] = {}
        for known in [each for each in near if each.status in _LIVE][:_COMPARED]:
            if is_before(message.time, known.since):  # as when an import is read
                found = [
                    each for each in found if _outdated(_judge(ask, each, known.text)) < _BY_A_MESSAGE[0]
                ]
            else:
                judged[known] = _judge(ask, known, heard)
        undo = Undo()
        kept = {
            said: self._keep(said, _same(said, message, near, judged), message, undo, made) for said in found
        }
        for old, verdict in judged.items():
            said = max(found, key=lambda each: _likeness(each, old), default=None)
            new = kept[said] if said else None
            to_ask, to_retire = _BY_A_MESSAGE
            outdated = max(_outdated(verdict), to_ask * bool(said and _another_amount(said, old)))
            certain = sure and (not new or new.status == "active")
            self._apply(
                old, new or message, outdated >= to_ask, certain and outdated >= to_retire, undo, made
            )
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
        if unsorted and (vital := _vital(ask.odds(question("kind"), fact.text))):
            room = self._store.find("fact", fact.id).pinned is None and len(facts.pinned()) < MAX_PINNED
            pin = {"pinned": True} if room else {}
            fact = facts.change({}, fact.id, subject=fact.subject or ME, attribute=vital, **pin)
        near = facts.finder.near(fact.text, [fact.said()])
        for other in [each for each in near if each.id != fact.id and each.status in _LIVE][:_COMPARED]:
            old, new = (fact, other) if self._is_earlier(fact, other) else (other, fact)
            if new.status == "active" and not facts.is_settled(old.id, new.id):
                outdated, (to_ask, to_retire) = _outdated(_judge(ask, old, new.text)), _BY_A_FACT
                self._apply(old, new, outdated >= to_ask, outdated >= to_retire, undo, made)
        if undo and fact.source and (told := self._conversations.message(fact.source)).text:
            self._show(told, next(reversed(self._conversations.replies(told.id)), None), undo, made)

    def _is_earlier(self, first: Fact, second: Fact) -> bool:
        if first.since != second.since:
            return is_before(first.since, second.since)
        return bool(
            self._store.find("fact", first.id).position < self._store.find("fact", second.id).position
        )

    def _apply(
        self, old: Fact, later: Fact | Message, doubted: bool, outdated: bool, undo: Undo, made: Changes
    ) -> None:
        """An allergy is retired only on the user's word."""
        facts = self._facts
        if (old := facts.get(old.id)).until or old.id == later.id:
            return
        facts.settle(old.id, later.id)
        if old.status == "candidate" and (outdated if always_pinned(old.said()) else doubted):
            facts.withdraw(old, later.id)
        elif old.status == "active" and outdated and not is_allergy(old.said()):
            made.retired.append(facts.end(undo, old, later.id if isinstance(later, Fact) else None))
        elif old.status == "active" and doubted:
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
        hers = reply.text[sentences(reply.text)[-1][0] :]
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


def _vital(kind: Odds) -> str:
    """An allergy or a medicine."""
    likelier = max(("allergy", "medicine"), key=lambda word: kind.get(word, 0))
    return likelier if kind.get("allergy", 0) + kind.get("medicine", 0) >= _VITAL else ""


def _sorted(said: Statement, ask: Questioner, *, sure: bool) -> Statement | None:
    """None if it is not worth even a suggestion. A model that gives no kind is taken at its word."""
    kind = ask.odds(question("kind"), said.text)
    lasts, sure = 1 - kind.get("passing", 0), sure and said.sure
    if vital := _vital(kind):
        return replace(said, attribute=vital, sure=sure)
    return replace(said, sure=sure and lasts >= _LASTING) if lasts >= _MAY_LAST else None


def _judge(ask: Questioner, old: Fact | Statement, later: str) -> Odds:
    return ask.odds(question("change"), f"Fact: {old.text}\nNow: {later}")


def _outdated(verdict: Odds) -> float:
    return verdict.get("outdated", 0)


def _another_amount(said: Statement, old: Fact) -> bool:
    """The model is poor at seeing that a number has changed."""
    new, was = figures(said.text), figures(old.text)
    return bool(new - was and was - new) and names_it(said.text, old.text)


def _version(fact: Fact) -> str:
    return f"{fact.id} {len(fact.text)}"


def _likeness(said: Statement, old: Fact) -> int:
    same_kind = (said.subject, said.attribute) == (old.said().subject, old.said().attribute)
    return 3 * same_kind + len(stems(said.text) & stems(old.text))


def _same(
    said: Statement, message: Message, near: Sequence[Fact], judged: Mapping[Fact, Odds]
) -> Fact | None:
    """The fact that it repeats in other words. The model's word alone would lose a second allergy."""
    for old in near:
        odds, was, value = judged.get(old, {}), old.said(), stems(said.value)
        same_kind = (said.subject, said.attribute) == (was.subject, was.attribute)
        alike = odds.get("repeated", 0) >= _REPEATED or (same_kind and _outdated(odds) < _BY_A_MESSAGE[0])
        alike = alike or old.status == "retired" or old.source == message.id
        if alike and value and value <= stems(old.text) and figures(said.text) <= figures(old.text):
            return old
    return None
