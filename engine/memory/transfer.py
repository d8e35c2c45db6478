"""Importing and exporting history."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from engine.clock import Clock, microseconds
from engine.errors import InputError
from engine.files import typed_path, write_private
from engine.language.words import shortened
from engine.memory import history_files
from engine.memory.conversations import MAX_TITLE, Conversations, as_message, plain_text
from engine.memory.fact_records import FactRecords
from engine.memory.transcript import Transcript
from engine.search.indexer import Progress
from engine.store.change import id_of
from engine.store.store import Store
from engine.store.tables import MessageRow
from engine.types import Conversation

Form = Literal["md", "json", "jsonl"]
_FORMS: dict[str, Form] = {
    ".md": "md",
    ".markdown": "md",
    ".txt": "md",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
}
_AT_ONCE = 1000  # messages in one transaction, so that a chat never waits long to be saved
_ALL = 10**9


@dataclass(frozen=True)
class Imported:
    conversations: int
    messages: int
    skipped: int
    """Messages that she already had."""


def export_path(typed: str | Path, home: Path) -> Path:
    if (file := typed_path(typed)).parent.resolve() == home.resolve():
        raise InputError("That is Luna's own data folder. Export to another.")
    return file


class Transfer:
    def __init__(
        self, store: Store, clock: Clock, conversations: Conversations, facts: FactRecords, home: Path
    ) -> None:
        self._facts = facts
        self._store = store
        self._clock = clock
        self._conversations = conversations
        self._home = home

    def import_file(
        self, path: str | Path, on_progress: Callable[[Progress], None] = lambda _: None
    ) -> Imported:
        """A file with a fault imports nothing.

        Importing one again, or a later copy, adds only what is new.
        """
        return self.take(history_files.read(typed_path(path)), on_progress)

    def take(
        self, found: Sequence[Transcript], on_progress: Callable[[Progress], None] = lambda _: None
    ) -> Imported:
        total, added, touched = sum(len(each.messages) for each in found), 0, set()
        rows = (row for transcript in found for row in self._rows(transcript))
        for done in range(0, total, _AT_ONCE):
            on_progress(Progress("Importing", done, total))
            with self._store.transaction():
                for _, (row, fields, about) in zip(range(_AT_ONCE), rows, strict=False):
                    conversation = fields["conversation"]
                    if not self._store.changes(row):
                        if not self._store.changes(conversation):
                            self._begin(conversation, row, **about)
                        self._store.write("message", row, fields, derived_from=[conversation])
                        added += 1
                        touched.add(conversation)
        return Imported(len(touched), added, total - added)

    def export_file(
        self, path: str | Path, conversation: str | None = None, *, forgotten: bool = False
    ) -> Path:
        """As Markdown, a JSON array or JSON lines, by the name's ending.

        The bin is left out, and so, without `forgotten`, are the turns of forgotten facts.
        """
        file = export_path(path, self._home)
        if file.suffix.lower() not in _FORMS:
            raise InputError(f"End the name with .md, .json or .jsonl, to say what {file.name} should hold.")
        pieces = self.exported(_FORMS[file.suffix.lower()], conversation, forgotten=forgotten)
        write_private(file, (piece.encode() for piece in pieces))
        return file

    def exported(
        self, form: Form, conversation: str | None = None, *, forgotten: bool = False
    ) -> Iterator[str]:
        """Markdown has the branch on show. JSON has every branch, and can be imported again."""
        store = self._conversations
        chosen = [store.get(conversation)] if conversation else store.recent(limit=_ALL)[::-1]
        hidden = set() if forgotten else self._facts.hidden()
        chosen = [self._titled(each, hidden) for each in chosen]
        if form == "md":
            yield from (piece for each in chosen for piece in self._markdown(each, hidden))
            return
        lines = (
            json.dumps(line, ensure_ascii=False) for each in chosen for line in self._lines(each, hidden)
        )
        lines = (line.translate({0x85: r"\u0085", 0x2028: r"\u2028", 0x2029: r"\u2029"}) for line in lines)
        if form == "jsonl":
            yield from (f"{line}\n" for line in lines)
        else:
            yield "["
            yield from (f"{',' * bool(number)}\n{line}" for number, line in enumerate(lines))
            yield "\n]\n"

    def _begin(self, conversation: str, first: str, created: str, title: str = "") -> None:
        self._store.write("conversation", conversation, {"created": created})
        if title:
            fields = {"conversation": conversation, "text": title}
            self._store.write("title", id_of(first, "title"), fields, derived_from=[conversation, first])

    def _titled(self, conversation: Conversation, hidden: set[str]) -> Conversation:
        """A chat that the user has not named goes by its first words, which may be forgotten."""
        query = (
            "SELECT message.id, parent FROM message JOIN conversation ON conversation.id = conversation "
            "WHERE conversation = ? AND title IS NULL AND text != '' "
            "AND context ->> 'greeting' IS NULL ORDER BY position LIMIT 1"
        )
        first = self._store.sql(query, conversation.id) if hidden else []
        return replace(conversation, title="Untitled") if first and hidden & set(first[0]) else conversation

    def _markdown(self, conversation: Conversation, hidden: set[str]) -> Iterator[str]:
        yield f"# {conversation.title}\n\n"
        for each in self._conversations.thread(self._conversations.leaf(conversation.id), _ALL):
            who, text = "You" if each.role == "user" else "Luna", each.text * (not each.is_among(hidden))
            text += "\n```" * (text.count("```") % 2)  # a reply that was cut off would swallow the rest
            yield f"**{who}**, {each.time[:16].replace('T', ' ')}\n\n{text}\n\n" if text else ""

    def _lines(self, conversation: Conversation, hidden: set[str]) -> Iterator[dict[str, Any]]:
        query = MessageRow.select().where(MessageRow.conversation == conversation.id)
        for row in self._store.read(query.order_by(MessageRow.position, MessageRow.id)):
            said = {
                "conversation": conversation.id,
                "role": row.role,
                "text": "" if as_message(row).is_among(hidden) else row.text or "",
                "time": row.time,
            }
            ref = {} if row.ref is None else {"ref": row.ref}
            yield said | ref | {"id": row.id, "parent": row.parent, "title": conversation.title}

    def _rows(self, transcript: Transcript) -> Iterator[tuple[str, dict[str, Any], dict[str, Any]]]:
        """For each message: its id, its fields, and those of its conversation."""
        store, first, now = self._store, transcript.messages[0], self._clock()
        ours = first.key is not None and self._holds("conversation", transcript.name)
        # Many files call a chat "1", so its opening tells them apart.
        opening = first.key or (first.text, first.time and first.time.timestamp())
        conversation = transcript.name if ours else id_of(transcript.name, opening)
        while store.is_erased(conversation):  # the user is asking for it back
            conversation = id_of(conversation)
        time: datetime = next((each.time for each in transcript.messages if each.time), now)
        about = {"created": time.isoformat(timespec="seconds")}
        if title := shortened(plain_text(transcript.title), MAX_TITLE - 1):
            about["title"] = title
        ids: dict[str | None, str] = {}
        repeats: Counter[object] = Counter()
        last, position = None, 0
        for said in transcript.messages:
            time = said.time or time
            content = (said.role, said.text, said.ref, said.time and said.time.timestamp())
            repeats[content] += 1
            row = id_of(conversation, said.key or (content, repeats[content]))
            if ours and said.key and self._holds("message", said.key):
                row = said.key
            # A date in the future would stay above every later chat.
            position = max(position + 1, microseconds(min(time, now)))
            fields = {
                "conversation": conversation,
                "parent": last if said.key is None else ids.get(said.parent),
                "position": position,
                "role": said.role,
                "text": said.text,
                "time": time.isoformat(timespec="seconds"),
                "imported": True,
            }
            ids[said.key] = last = row
            yield row, fields | ({} if said.ref is None else {"ref": said.ref}), about

    def _holds(self, kind: str, row: str) -> bool:
        changes = self._store.changes(plain_text(row))
        return any(change.kind == kind and (kind == "message" or not change.erases) for change in changes)
