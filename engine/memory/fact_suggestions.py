"""Things said in passing. They become suggestions, and a fact only when confirmed or said again."""

import re
import threading
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

from peewee import fn

from engine.clock import Clock
from engine.language.person import dated
from engine.language.statements import clauses, statement
from engine.memory.conversations import Conversations, as_message
from engine.memory.fact_records import MAX_FACT, Fact
from engine.memory.facts import PASSING, REPEATED, Facts
from engine.store.store import Store
from engine.store.tables import ChangeRow, ConversationRow, FactRow, MessageRow
from engine.types import Message

EVERY = timedelta(minutes=5)
ASKS_EVERY = timedelta(days=1)
_LONGEST = 1500  # characters. Anything longer was probably pasted
_AT_ONCE = 100
_NOT_THEIR_OWN = re.compile(
    r"(?i)```|\b(?:pretend|imagine|suppose|role-?play|let's say|what if|hypothetical\w*|translate|rewrite"
    r"|rephrase"
    r"|proofread|summari[sz]e|in character|act as|you are an?|(?:write|draft|compose|fix|correct|check) "
    r"(?:me )?(?:an?|this|my|the)|said|says|wrote|writes|texted|kidding|joking)\b"
)
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|`[^`]*`|(?m:^\s*>.*)')
_JOINED = re.compile(
    r"(?i),? \b(?:because|since|as|so|although|though|which|but|and)\b,? (?=i\b|my |what|how|which|can|could"
    r"|should|any|do|is|it|(?:he|she|they|we)\b)"
    r"|[,;:]? [-–—] |[,;] (?=what|how|which|where|when|can|could|should|any|do|is|are|please|give|suggest"
    r"|tell)"
)


def is_their_own(text: str) -> bool:
    """Not pasted, quoted or made up."""
    return len(text) <= _LONGEST and not _NOT_THEIR_OWN.search(text)


def in_passing(text: str) -> Iterator[str]:
    """The lasting statements in a message that are the user's own, and meant."""
    if not is_their_own(text):
        return
    for clause in clauses(_QUOTED.sub("\n", text)):
        if not re.search(r"(?i)\b(?:if|unless|whether|wish|would be)\b", clause):
            for piece in _JOINED.split(clause):
                piece = re.sub(r"(?i)^(?:since|because|as|given that) ", "", piece)
                if (said := statement(piece)).lasting and len(piece) < MAX_FACT // 2:
                    yield said.text


class FactSuggestions:
    def __init__(
        self,
        store: Store,
        clock: Clock,
        conversations: Conversations,
        facts: Facts,
        wanted: Callable[[], bool],
    ) -> None:
        self._store = store
        self._clock = clock
        self._conversations = conversations
        self._facts = facts
        self._wanted = wanted
        self._lock = threading.Lock()

    def when_due(self) -> None:
        mark = self._store.local("gleaned")
        if mark is None or abs(self._clock() - datetime.fromisoformat(mark["time"])) >= EVERY:
            self.run()

    def run(self) -> None:
        """Go over the user's messages since the last pass, but for imported ones and another device's."""
        with self._lock:
            self._run()

    def _run(self) -> None:
        mark = self._store.local("gleaned") or {"position": 0}
        binned = ConversationRow.select(ConversationRow.id).where(ConversationRow.binned.is_null(False))
        theirs = (MessageRow.role == "user") & MessageRow.imported.is_null() & (MessageRow.text != "")
        synced = ChangeRow.select(ChangeRow.seq).where((ChangeRow.row == MessageRow.id) & ChangeRow.theirs)
        query = MessageRow.select().where(
            theirs & MessageRow.conversation.not_in(binned) & ~fn.EXISTS(synced)
        )
        while rows := self._store.read(
            query.where(MessageRow.position > mark["position"]).order_by(MessageRow.position).limit(_AT_ONCE)
        ):
            hidden = self._facts.hidden()
            for row in rows if self._wanted() else ():
                if row.id not in hidden:
                    self._take(as_message(row))
            mark = {"position": rows[-1].position, "time": self._clock().isoformat()}
            self._store.set_local("gleaned", mark)

    def to_ask(self, question: str) -> Fact | None:
        """A suggestion to put to the user after `question`, which is then counted as asked.

        There is at most one a day.
        """
        query = FactRow.select().where((FactRow.candidate == 1) & FactRow.asked.is_null())
        query = query.where(FactRow.until.is_null() & FactRow.forgotten.is_null())
        rows = self._store.read(query.order_by(FactRow.position.desc()).limit(1))
        last, now = self._store.local("asked_to_remember"), self._clock()
        if not rows or not self._wanted() or (last and abs(now - datetime.fromisoformat(last)) < ASKS_EVERY):
            return None
        self._store.set_local("asked_to_remember", now.isoformat())
        self._facts.mention([rows[0].id], question)
        return self._facts.change({}, rows[0].id, asked=now.isoformat(timespec="seconds"))

    def _take(self, message: Message) -> None:
        found, facts = list(in_passing(message.text)), self._facts
        replies = self._conversations.replies(message.id) if found else []
        if any(reply.kind == "skill" for reply in replies):
            return  # it was the material for a task
        if any(reply.by_code or any(use.name.endswith("_fact") for use in reply.tools) for reply in replies):
            return  # it was a command, which has been dealt with, and may have been undone
        for text in found:
            text = dated(text, datetime.fromisoformat(message.time).date())
            if not (said := facts.read(text)).lasting:
                continue
            weighed = facts.weigh(said)
            same = facts.same_among(weighed)
            known = [(fact, how) for fact, how in weighed if fact != same and fact.status != "candidate"]
            if any(fact.since >= message.time and how in ("same", "replaces") for fact, how in known):
                continue  # she has been told better since
            # One that would displace a fact waits for the user, since nothing in a chat would show it.
            contested = any(fact.status == "active" for fact, _ in known)
            if same is None:
                source = {"source": message.id, "since": message.time}
                with self._store.transaction():
                    if not self._store.sql("SELECT 1 FROM message WHERE id = ? AND text > ''", message.id):
                        return  # it was erased just now
                    same = facts.create({}, text, confidence=PASSING, candidate=True, **source)
            elif same.status == "forgotten":
                continue
            elif same.status == "candidate" and self._recurs(same, message) and not contested:
                facts.learn(same.text, confidence=REPEATED, again=same)
            facts.mention([same.id], message.id, stated=True)

    def _recurs(self, fact: Fact, message: Message) -> bool:
        """An edit of a message does not say it again."""
        return bool(set(self._facts.statements(fact.id)) - set(self._conversations.versions(message)))
