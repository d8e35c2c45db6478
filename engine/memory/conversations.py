"""Conversations and their trees of messages."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from engine.clock import Clock, iso
from engine.errors import InputError, NotFoundError
from engine.language.words import shortened
from engine.memory.passages import with_passages
from engine.records import from_row
from engine.store.change import new_id
from engine.store.store import Store
from engine.types import LUNA, Conversation, Message, Role

MAX_TITLE = 120
_AUTO_TITLE = 48
_MOST_QUEUED = 200
_LINK = ("conversation", "parent", "position", "role", "time")


def plain_text(text: str) -> str:
    """Text that SQLite, JSON and llama.cpp all take: no NULs, no lone surrogates, one kind of newline."""
    whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return whole.replace("\0", "").replace("\r\n", "\n").strip()


def taking_up(about: str, quotes: Sequence[str]) -> dict[str, Any]:
    """The context of a message in which she brings something up, in words taken from those messages."""
    return {"takes_up": about, "quotes": list(quotes)}


def taken_from(context: Mapping[str, Any]) -> list[str]:
    """The rows that such a context names."""
    return [context["takes_up"], *context["quotes"]] if "takes_up" in context else []


def as_message(row: Any) -> Message:
    return from_row(
        Message,
        row,
        text=row.text or "",
        by_code=row.finish is not None and row.model is None,
        context=row.context or {},
        answer=(row.text or "")[slice(*row.answer_at or [None])],
        erased=row.text is None,
        persona=row.persona or LUNA,
    )


class Conversations:
    def __init__(self, store: Store, clock: Clock, on_erase: Callable[[Iterable[str]], None]) -> None:
        self._store = store
        self._clock = clock
        self._on_erase = on_erase

    @property
    def revision(self) -> int:
        """Changes whenever anything is saved, by this process or another."""
        return self._store.revision

    def recent(self, *, binned: bool = False, limit: int = 50) -> list[Conversation]:
        """The latest first."""
        return self._select("(binned IS NOT NULL) = ?", binned, limit)

    def named(self, words: str, limit: int = 10) -> list[Conversation]:
        """Those that were given a name which holds all of the words, the latest first."""
        wanted = words.casefold().split()
        query = (
            "SELECT id, coalesce(title, (SELECT text FROM title WHERE conversation = chat.id)) AS name "
            "FROM conversation AS chat WHERE binned IS NULL AND name IS NOT NULL"
        )
        ids = [id_ for id_, name in self._store.sql(query) if all(each in name.casefold() for each in wanted)]
        return self._select("id IN (SELECT value FROM json_each(?))", json.dumps(ids), limit)

    def latest(self) -> Conversation | None:
        return next(iter(self.recent(limit=1)), None)

    def get(self, conversation: str) -> Conversation:
        if found := self._select("id = ?", conversation, 1):
            return found[0]
        raise NotFoundError(f"There is no conversation {conversation!r}. It may have been erased.")

    def rename(self, conversation: str, title: str) -> None:
        title = " ".join(plain_text(title).split())
        if not 0 < len(title) <= MAX_TITLE:
            raise InputError(f"A name needs 1 to {MAX_TITLE} characters.")
        self._change(conversation, title=title)

    def delete(self, conversation: str) -> None:
        """Move to the bin."""
        self._change(conversation, binned=iso(self._clock()))

    def restore(self, conversation: str) -> None:
        self._change(conversation, binned=None)

    def erase(self, conversation: str) -> None:
        """Remove the conversation's text from the disk. This cannot be undone."""
        self._store.erase("conversation", self.get(conversation).id)
        self._on_erase([conversation])

    def erase_messages(self, messages: Iterable[str]) -> None:
        """Remove their text from the disk. Each keeps its place, so that the rest of its chat stays whole."""
        self._on_erase(self.blank(messages))

    def blank(self, messages: Iterable[str]) -> set[str]:
        """The store's part of erasing them. Returns their conversations."""
        with self._store.transaction():
            rows = [row for each in messages for row in self._rows("id", each) if row.text is not None]
            for row in rows:
                self._store.erase("message", row.id, {name: getattr(row, name) for name in _LINK})
        return {row.conversation for row in rows}

    def add(
        self,
        role: Role,
        text: str,
        *,
        conversation: str | None,
        parent: str | None,
        details: Mapping[str, Any] | None = None,
        row: str | None = None,
        quotes: Iterable[str] = (),
    ) -> Message:
        """Save a message under `parent`. With no conversation, it starts one.

        It will be erased with any row that it `quotes`.
        """
        with self._store.transaction():
            if conversation is None:
                conversation = new_id()
                self._store.write("conversation", conversation, {"created": iso(self._clock())})
            said: dict[str, Any] = {
                "conversation": conversation,
                "parent": parent,
                "position": self._next_position(),
                "role": role,
                "text": text,
                "time": iso(self._clock()),
            }
            if sources := self._store.lineage(quotes) - {conversation}:
                said["quotes"] = sorted(sources)
            row = row or new_id()
            self._store.write("message", row, {**said, **(details or {})}, derived_from=[conversation])
            return self.message(row)

    def begin_with(self, earlier: Iterable[tuple[Role, str]]) -> str | None:
        """A conversation of messages that were exchanged elsewhere. None if there are none."""
        conversation = parent = None
        with self._store.transaction():
            for role, text in earlier:
                added = self.add(
                    role, text, conversation=conversation, parent=parent, details={"imported": True}
                )
                conversation, parent = added.conversation, added.id
        return conversation

    def begin_unprompted(self, text: str, context: Mapping[str, Any], model: str | None = None) -> Message:
        """She speaks first."""
        details = {"finish": "complete", "kind": "small_talk", "model": model, "context": dict(context)}
        return self.add(
            "assistant", text, conversation=None, parent=None, details=details, quotes=taken_from(context)
        )

    def put_after(self, reply: Message) -> None:
        """Messages that were sent while she wrote her first reply go after it, and stay in its thread."""
        query = (
            "WITH RECURSIVE below (id) AS (SELECT id FROM message WHERE parent = ?1 AND id != ?2 UNION "
            "SELECT message.id FROM below JOIN message ON parent = below.id LIMIT ?3) "
            "SELECT id, parent, role, text IS NULL FROM below JOIN message USING (id) ORDER BY position"
        )
        with self._store.transaction():
            below = self._store.sql(query, reply.parent, reply.id, _MOST_QUEUED)
            answered = any(parent == reply.parent and role != "user" for _, parent, role, _ in below)
            if answered or len(below) == _MOST_QUEUED or any(erased for *_, erased in below):
                return
            for id_, parent, _, _ in below:
                moved = {"parent": reply.id} if parent == reply.parent else {}
                self._store.write("message", id_, moved | {"position": self._next_position()})

    def taken_up(self, about: str, since: int) -> bool:
        """Whether she has brought it up after that position."""
        query = "SELECT 1 FROM message WHERE position > ? AND context ->> 'takes_up' = ? LIMIT 1"
        return bool(self._store.sql(query, since, about))

    def last_reply(self) -> Message | None:
        query = "SELECT id FROM message WHERE role = 'assistant' ORDER BY position DESC LIMIT 1"
        return next((self.message(id_) for (id_,) in self._store.sql(query)), None)

    def message(self, message: str) -> Message:
        if rows := self._rows("id", message):
            return as_message(rows[0])
        raise NotFoundError(f"There is no message {message!r}. It may have been erased.")

    def leaf(self, conversation: str) -> str | None:
        """The last message of the branch on show: the newest, unless the user has since chosen another."""
        query = (
            "SELECT coalesce((SELECT shown FROM conversation WHERE id = ?1 AND shown_at > position), id) "
            "FROM message WHERE conversation = ?1 ORDER BY position DESC LIMIT 1"
        )
        return next((str(id_) for (id_,) in self._store.sql(query, conversation)), None)

    def thread(self, leaf: str | None, limit: int = 50) -> list[Message]:
        """Up to `limit` messages that end at `leaf`, oldest first. To page, pass the first one's parent."""
        chain = (
            "WITH RECURSIVE chain (id, depth) AS (SELECT ?, 1 UNION ALL SELECT parent, depth + 1 "
            "FROM chain JOIN message USING (id) WHERE depth < ?) SELECT * FROM chain"
        )
        rows = self._store.rows("message", f"JOIN ({chain}) USING (id) ORDER BY depth DESC", leaf, limit)
        return [as_message(with_passages(self._store, row)) for row in rows]

    def versions(self, message: Message) -> list[str]:
        """The ids of a message and its retries or edits, oldest first."""
        query = "SELECT id FROM message WHERE parent IS ? AND conversation = ? ORDER BY +position, id"
        return [id_ for (id_,) in self._store.sql(query, message.parent, message.conversation)]

    def drawn_on(self, reply: Message) -> list[Message]:
        """The first message that it repeats from each other conversation."""
        found = (as_message(row) for id_ in reply.quotes for row in self._rows("id", id_) if row.text)
        others = sorted(
            (each for each in found if each.conversation != reply.conversation),
            key=lambda each: each.role != "user",
        )
        return list({each.conversation: each for each in reversed(others)}.values())

    def replies(self, message: str) -> list[Message]:
        return list(map(as_message, self._rows("parent", message)))

    def show(self, message: str, *, alone: bool = False) -> None:
        """Put the branch through `message` on show, as far as its newest message. The chat goes on there.

        With `alone`, it goes on from `message` itself.
        """
        newest = (
            "WITH RECURSIVE below (id) AS (SELECT ? UNION SELECT message.id FROM below JOIN message ON "
            "parent = below.id) SELECT id FROM below JOIN message USING (id) ORDER BY position DESC LIMIT 1"
        )
        with self._store.transaction():
            conversation = self.message(message).conversation
            shown = message if alone else self._store.sql(newest, message)[0][0]
            self._change(conversation, shown=shown, shown_at=self._next_position())

    def _select(self, condition: str, value: object, limit: int) -> list[Conversation]:
        own = "FROM message WHERE message.conversation = chat.id"
        # They are chosen first, or the words of every conversation would be read.
        chosen = (
            f"SELECT id, title, created, binned, coalesce((SELECT max(position) {own}), 0) AS latest "
            f"FROM conversation AS chat WHERE {condition} AND created IS NOT NULL ORDER BY latest DESC "
            "LIMIT ?"
        )
        # Until it is named, it goes by its first words, as last edited. They are not copied, so that they
        # can be erased.
        worded = "text != '' AND context ->> 'greeting' IS NULL"
        first = f"SELECT parent {own} AND {worded} ORDER BY position LIMIT 1"
        query = (
            "SELECT id, coalesce(title, (SELECT text FROM title WHERE title.conversation = chat.id)), "
            f"(SELECT substr(text, 1, 500) {own} AND {worded} AND parent IS ({first}) "
            "ORDER BY +position DESC LIMIT 1), "
            f"coalesce((SELECT time {own} ORDER BY position DESC LIMIT 1), created), binned "
            f"FROM ({chosen}) AS chat ORDER BY latest DESC"
        )
        return [
            Conversation(
                id_, title or shortened(opening or "Erased", _AUTO_TITLE), updated, binned is not None
            )
            for id_, title, opening, updated, binned in self._store.sql(query, value, limit)
        ]

    def _rows(self, column: str, value: str) -> list[Any]:
        rows = self._store.rows("message", f"WHERE {column} = ?", value)
        return [with_passages(self._store, row) for row in rows]

    def _change(self, conversation: str, **changed: Any) -> None:
        with self._store.transaction():
            self._store.write("conversation", self.get(conversation).id, changed)

    def _next_position(self) -> int:
        """After every message and choice of branch that this device has seen, whatever the clock says."""
        ((choice,),) = self._store.sql("SELECT max(shown_at) FROM conversation")
        return max(self._store.next_position("message"), int(choice or 0) + 1)
