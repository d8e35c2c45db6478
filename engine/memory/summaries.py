"""Summaries of the early part of a long conversation. They stand in for it in the prompt, and nowhere else.

Code picks the sentences, so a summary holds nothing that was not said. It keeps where each one is, not a
copy, so whatever is forgotten or erased leaves it too.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from engine.language.conflicts import relation
from engine.language.statements import statement
from engine.language.tone import tones
from engine.language.words import sentences, shortened, stems
from engine.memory.conversations import Conversations, as_message
from engine.memory.fact_records import FactRecords
from engine.memory.fact_suggestions import in_passing
from engine.store.change import new_id
from engine.store.store import Store
from engine.store.tables import MessageRow, SummaryRow
from engine.types import Message

_FURTHEST = 2000  # messages
_LINE = 140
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

    def text(self, conversation: str, upto: str, most: int) -> str:
        """In at most `most` characters. Topics go first, then the oldest of the rest."""
        row, hidden = self._row(conversation, upto), self._facts.hidden()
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
        return "\n".join(
            [*(f"{heading}: {text}" for heading, text in groups.items() if text), f"Tone: {row.tone}."]
        )

    def _row(self, conversation: str, upto: str) -> Any:
        query = SummaryRow.select().where(
            (SummaryRow.conversation == conversation) & (SummaryRow.upto == upto)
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
        lasting = list(in_passing(message.text))
        for number, (start, end) in enumerate(sentences(message.text[:2000])):
            text = message.text[start:end]
            if _DECISION.search(text) and not text.endswith("?"):
                yield ["Decided", message.id, start, end]
            elif any(each.lower() in text.lower() for each in lasting):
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
