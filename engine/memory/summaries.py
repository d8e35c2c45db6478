"""Summaries of the early part of a long conversation. They stand in for it in the prompt, and nowhere else.

Code picks sentences at once, and keeps where each one is, not a copy, so whatever is forgotten or erased
leaves it too. A capable model then writes its own in a pause, which goes with any message that it covers.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from engine.errors import InputError
from engine.language.conflicts import relation
from engine.language.statements import statement
from engine.language.tone import tones
from engine.language.words import sentences, shortened, stems
from engine.memory.conversations import Conversations, as_message
from engine.memory.fact_records import FactRecords
from engine.store.change import id_of, new_id
from engine.store.store import Store
from engine.store.tables import MessageRow, SummaryRow
from engine.types import Message

_FURTHEST = 2000  # messages
_LINE, _STRETCH, _WRITTEN = 140, 120, 2  # characters, messages, stretches
_BY_ID = "WHERE id = ?"
_KEPT = {"Decided": 6, "They said": 5, "Talked about": 5}
_DECISION = re.compile(
    r"(?i)\b(?:decided|let['’]s (?!say|see)|(?:i|we)(?:['’]ll| will| am going to|['’]m going to"
    r"|['’]re going to"
    r"| chose| picked| agreed| plan to)|go(?:ing)? with|settled on|the plan is)\b"
)
_ACCEPTING = re.compile(
    r"(?i)\W*(?:(?:ok\w*|yes|great|good|fine|sure)\W+)*(?:let['’]s|i['’]ll|we['’]ll) (?:do|go with"
    r"|try) (?:that|it|this)\W*"
)
Line = list[Any]
"""A heading, a message's id, and where in its text a sentence starts and ends."""


@dataclass(frozen=True)
class Stretch:
    conversation: str
    upto: str
    messages: tuple[Message, ...]


class Summaries:
    def __init__(self, store: Store, conversations: Conversations, facts: FactRecords) -> None:
        self._store = store
        self._conversations = conversations
        self._facts = facts

    def ends(self, conversation: str) -> set[str]:
        """The messages up to which there is a summary."""
        return {
            upto
            for (upto,) in self._store.sql("SELECT upto FROM summary WHERE conversation = ?", conversation)
        }

    def make(self, conversation: str, upto: str) -> None:
        ends, thread = self.ends(conversation), self._conversations.thread(upto, _FURTHEST)
        start = max((at + 1 for at, each in enumerate(thread) if each.id in ends), default=0)
        lines = [
            *(self._row(conversation, thread[start - 1].id).lines if start else ()),
            *notable(thread[start:]),
        ]
        kept = []
        for heading, most in _KEPT.items():
            own = [line for line in lines if line[0] == heading]
            kept += own if len(own) <= most else [own[0], *own[1 - most :]]  # how it began, and the latest
        fields = {"conversation": conversation, "upto": upto, "lines": kept, "tone": _tone(thread[start:])}
        self._store.write("summary", new_id(), fields, derived_from=[conversation])

    def unwritten(self) -> Stretch | None:
        """The latest that was summed up, in a chat of the last few, if the model has not had its try."""
        for chat in self._conversations.recent(limit=_WRITTEN):
            ends = self.ends(chat.id)
            thread = (
                self._conversations.thread(self._conversations.leaf(chat.id), 2 * _STRETCH) if ends else []
            )
            cuts = [0, 0, *(at + 1 for at, each in enumerate(thread) if each.id in ends)]
            stretch, hidden = thread[cuts[-2] : cuts[-1]], self._facts.hidden()
            row = id_of("summary", stretch[-1].id) if stretch else ""
            if row and not self._store.changes(row) and not self._store.is_erased(row):
                shown = tuple(each for each in stretch if each.text and not each.is_among(hidden))
                return Stretch(chat.id, stretch[-1].id, shown)
        return None

    def keep_written(self, stretch: Stretch, text: str) -> None:
        ids, row = [each.id for each in stretch.messages], id_of("summary", stretch.upto)
        fields = {"conversation": stretch.conversation, "upto": stretch.upto, "text": text, "messages": ids}
        with suppress(InputError):  # some of it was erased meanwhile, and the rest will be summed up
            self._store.write("summary", row, fields, derived_from=[stretch.conversation, *ids])

    def text(self, conversation: str, upto: str, most: int) -> str:
        """In at most `most` characters: the model's for the last stretches, and extracts for the rest."""
        hidden, end = self._facts.hidden(), upto
        written, covered = list[str](), set[str]()
        while len(written) < _WRITTEN and (
            rows := self._store.rows("summary", _BY_ID, id_of("summary", end))
        ):
            text, ids = rows[0].text, rows[0].messages
            if not text or hidden & set(ids) or len(text) >= most:
                break
            written.insert(0, text)
            covered.update(ids)
            most, end = most - len(text) - 1, self._conversations.message(ids[0]).parent or ""
        extracts = self._extracts(self._row(conversation, upto), hidden | covered, most, tone=not written)
        return "\n".join(filter(None, [extracts, *written]))

    def _extracts(self, row: Any, hidden: set[str], most: int, *, tone: bool) -> str:
        """Topics go first, then the oldest of the rest."""
        query = MessageRow.select().where(MessageRow.id.in_([line[1] for line in row.lines]))
        texts = {
            each.id: each.text
            for each in map(as_message, self._store.read(query))
            if not each.is_among(hidden)
        }
        said = [(heading, texts.get(id_, "")[start:end]) for heading, id_, start, end in row.lines]
        lines = [
            (heading, shortened(text, _LINE))
            for at, (heading, text) in enumerate(said)
            if text
            and not (heading == "They said" and _outdated(text, [later for _, later in said[at + 1 :]]))
        ]
        while lines and sum(len(text) + 3 for _, text in lines) + 60 > most:
            lines.remove(min(lines, key=lambda line: line[0] != "Talked about"))
        groups = {
            heading: " ".join(f"“{text}”" for own, text in lines if own == heading) for heading in _KEPT
        }
        parts = [f"{heading}: {text}" for heading, text in groups.items() if text]
        return "\n".join(parts + [f"Tone: {row.tone}."] * tone)

    def _row(self, conversation: str, upto: str) -> Any:
        query = SummaryRow.select().where(
            (SummaryRow.conversation == conversation)
            & (SummaryRow.upto == upto)
            & SummaryRow.lines.is_null(False)
        )
        return self._store.read(query.order_by(SummaryRow.id))[0]


def notable(messages: Sequence[Message]) -> Iterator[Line]:
    topics: frozenset[str] = frozenset()
    for before, message in zip([None, *messages], messages, strict=False):
        if message.role != "user":
            continue
        if before and before.text and _ACCEPTING.fullmatch(message.text):
            yield ["Decided", before.id, *sentences(before.text)[0]]
            continue
        for number, (start, end) in enumerate(sentences(message.text[:2000])):
            text = message.text[start:end]
            if _DECISION.search(text) and not text.endswith("?"):
                yield ["Decided", message.id, start, end]
            elif statement(text).sure:
                yield ["They said", message.id, start, end]
            elif (not number or text.endswith("?")) and len(stems(text) - topics) >= 2:
                topics |= stems(text)
                yield ["Talked about", message.id, start, end]


def _outdated(text: str, later: list[str]) -> bool:
    return any(relation(statement(each), statement(text)) in ("same", "replaces") for each in later if each)


def _tone(messages: Sequence[Message]) -> str:
    theirs = [each.text[:2000] for each in messages if each.role == "user"]
    counts = Counter(each for text in theirs for each in tones(text))
    return (
        " and ".join(tone for tone in counts if counts[tone] >= max(len(theirs) / 8, 1)) or "matter-of-fact"
    )
