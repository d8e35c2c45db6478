"""Conversations and their trees of messages."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any, TypeVar

from peewee import Value, fn

from engine.clock import Clock, iso
from engine.errors import InputError, NotFoundError
from engine.language.words import shortened
from engine.store.change import new_id
from engine.store.store import Store
from engine.store.tables import ConversationRow, MessageRow
from engine.types import LUNA, Conversation, Emphasis, Message, Role, Round, ToolUse

MAX_TITLE = 120
_AUTO_TITLE = 48
_LINK = ("conversation", "parent", "position", "role", "time")
T = TypeVar("T")


def record(kind: type[T], stored: Mapping[str, Any] | None) -> T:
    """A dataclass from stored fields, leaving out any that a later version added."""
    known = {field.name for field in fields(kind)}  # type: ignore[arg-type]
    return kind(**{name: value for name, value in (stored or {}).items() if name in known})


def plain_text(text: str) -> str:
    """Text that SQLite, JSON and llama.cpp all take: no NULs, no lone surrogates, one kind of newline."""
    whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return whole.replace("\0", "").replace("\r\n", "\n").strip()


def taking_up(about: str, quotes: Sequence[str]) -> dict[str, Any]:
    """The context of a message in which she brings something up, in words taken from those messages."""
    return {"takes_up": about, "quotes": list(quotes)}


def as_message(row: Any) -> Message:
    return Message(
        *(row.id, row.conversation, row.parent, row.role, row.text or "", row.time),
        *(row.confidence, row.finish),
        rounds=tuple(record(Round, stored) for stored in row.rounds or ()),
        by_code=row.finish is not None and row.model is None,
        tools=tuple(record(ToolUse, stored) for stored in row.tools or ()),
        context=row.context or {},
        answer=row.answer or (row.text or "")[slice(*row.answer_at or [None])],
        flags=tuple(row.flags or ()),
        mark=row.mark,
        hedged=bool(row.hedged),
        facts=tuple(row.facts or ()),
        sources=tuple(row.sources or ()),
        ref=row.ref,
        erased=row.text is None,
        model=row.model,
        device=row.device,
        kind=row.kind,
        persona=row.persona or LUNA,
        emphasis=tuple(record(Emphasis, stored) for stored in row.emphasis or ()),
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
        return self._select(ConversationRow.binned.is_null(not binned), limit)

    def latest(self) -> Conversation | None:
        return next(iter(self.recent(limit=1)), None)

    def get(self, conversation: str) -> Conversation:
        if found := self._select(ConversationRow.id == conversation, 1):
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
        with self._store.transaction():
            rows = [
                row for each in messages for row in self._rows(MessageRow.id == each) if row.text is not None
            ]
            for row in rows:
                self._store.erase("message", row.id, {name: getattr(row, name) for name in _LINK})
        self._on_erase({row.conversation for row in rows})

    def erase_quotes(self) -> None:
        """Her messages that bring up one which has been erased."""
        query = (
            "SELECT DISTINCT hers.id FROM message AS hers, json_each(hers.context, '$.quotes') AS quoted "
            "WHERE "
            "hers.context LIKE '%takes_up%' AND NOT EXISTS (SELECT 1 FROM message WHERE id = quoted.value "
            "AND "
            "text IS NOT NULL)"
        )
        if quoting := [id_ for (id_,) in self._store.sql(query)]:
            self.erase_messages(quoting)

    def add(
        self,
        role: Role,
        text: str,
        *,
        conversation: str | None,
        parent: str | None,
        details: Mapping[str, Any] | None = None,
        row: str | None = None,
    ) -> Message:
        """Save a message under `parent`. With no conversation, it starts one."""
        with self._store.transaction():
            if conversation is None:
                conversation = new_id()
                self._store.write("conversation", conversation, {"created": iso(self._clock())})
            said = {
                "conversation": conversation,
                "parent": parent,
                "position": self._next_position(),
                "role": role,
                "text": text,
                "time": iso(self._clock()),
            }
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
        return self.add("assistant", text, conversation=None, parent=None, details=details)

    def taken_up(self, about: str, since: int) -> bool:
        """Whether she has brought it up after that position."""
        later = (MessageRow.position > since) & (fn.json_extract(MessageRow.context, "$.takes_up") == about)
        return self._newest(later) is not None

    def last_reply(self) -> Message | None:
        newest = self._newest(MessageRow.role == "assistant")
        return self.message(newest.id) if newest else None

    def message(self, message: str) -> Message:
        if rows := self._rows(MessageRow.id == message):
            return as_message(rows[0])
        raise NotFoundError(f"There is no message {message!r}. It may have been erased.")

    def leaf(self, conversation: str) -> str | None:
        """The last message of the branch on show: the newest, unless the user has since chosen another."""
        newest = self._newest(MessageRow.conversation == conversation)
        chosen = self._store.read(ConversationRow.select().where(ConversationRow.id == conversation))
        if newest and chosen and chosen[0].shown and chosen[0].shown_at > newest.position:
            return str(chosen[0].shown)
        return newest.id if newest else None

    def thread(self, leaf: str | None, limit: int = 50) -> list[Message]:
        """Up to `limit` messages that end at `leaf`, oldest first. To page, pass the first one's parent."""
        start = MessageRow.select(MessageRow.id, MessageRow.parent, Value(1)).where(MessageRow.id == leaf)
        chain = start.cte("chain", recursive=True, columns=("id", "parent", "depth"))
        above = MessageRow.alias()
        step = above.select(above.id, above.parent, chain.c.depth + 1)
        chain = chain.union_all(step.join(chain, on=above.id == chain.c.parent).where(chain.c.depth < limit))
        query = MessageRow.select().join(chain, on=MessageRow.id == chain.c.id).with_cte(chain)
        return [as_message(row) for row in self._store.read(query.order_by(chain.c.depth.desc()))]

    def versions(self, message: Message) -> list[str]:
        """The ids of a message and its retries or edits, oldest first."""
        siblings = (MessageRow.parent >> message.parent) & (MessageRow.conversation == message.conversation)
        query = MessageRow.select(MessageRow.id, MessageRow.position).where(siblings).tuples()
        return [id_ for id_, _ in sorted(self._store.read(query), key=lambda row: (row[1], row[0]))]

    def replies(self, message: str) -> list[Message]:
        return list(map(as_message, self._rows(MessageRow.parent == message)))

    def show(self, message: str, *, alone: bool = False) -> None:
        """Put the branch through `message` on show, as far as its newest message. The chat goes on there.

        With `alone`, it goes on from `message` itself.
        """
        with self._store.transaction():
            conversation = self.message(message).conversation
            below = MessageRow.select(MessageRow.id).where(MessageRow.id == message).cte("below", True)
            child = MessageRow.alias()
            below = below.union(child.select(child.id).join(below, on=child.parent == below.c.id))
            query = MessageRow.select(MessageRow.id).join(below, on=MessageRow.id == below.c.id)
            leaf = self._store.read(query.with_cte(below).order_by(MessageRow.position.desc()).limit(1))[0]
            self._change(conversation, shown=message if alone else leaf.id, shown_at=self._next_position())

    def _select(self, condition: Any, limit: int) -> list[Conversation]:
        own = MessageRow.conversation == ConversationRow.id
        position = MessageRow.select(fn.MAX(MessageRow.position)).where(own)
        time = MessageRow.select(MessageRow.time).where(own).order_by(MessageRow.position.desc()).limit(1)
        # Until it is named, it goes by its first words. They are not copied, so that they can be erased.
        opening = MessageRow.select(fn.SUBSTR(MessageRow.text, 1, 500)).where(own & (MessageRow.text != ""))
        opening = opening.order_by(MessageRow.position).limit(1)
        query = (
            ConversationRow.select(ConversationRow, time.alias("updated"), opening.alias("opening"))
            .where(condition & ConversationRow.created.is_null(False))
            .order_by(fn.COALESCE(position, 0).desc())
            .limit(limit)
        )
        return [
            Conversation(
                row.id,
                row.title or shortened(row.opening or "Erased", _AUTO_TITLE),
                row.updated or row.created,
                binned=row.binned is not None,
            )
            for row in self._store.read(query)
        ]

    def _rows(self, condition: Any) -> list[Any]:
        return self._store.read(MessageRow.select().where(condition))

    def _change(self, conversation: str, **changed: Any) -> None:
        with self._store.transaction():
            self._store.write("conversation", self.get(conversation).id, changed)

    def _newest(self, condition: Any) -> Any:
        query = MessageRow.select(MessageRow.id, MessageRow.position).where(condition)
        return next(iter(self._store.read(query.order_by(MessageRow.position.desc()).limit(1))), None)

    def _next_position(self) -> int:
        """After every message and choice of branch that this device has seen, whatever the clock says."""
        (choice,) = self._store.read(ConversationRow.select(fn.MAX(ConversationRow.shown_at)).tuples())[0]
        return max(self._store.next_position("message"), int(choice or 0) + 1)
