"""Turns: replies with the record of how they were made."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from peewee import Tuple, fn

from engine.errors import InputError, NotFoundError
from engine.memory.actions import Actions
from engine.memory.conversations import Conversations, taken_from
from engine.memory.passages import keep_passages, with_passages, without_passages
from engine.memory.quotations import quoted_by
from engine.records import from_row
from engine.review.confidence import confidence
from engine.store import trace
from engine.store.change import fold, new_id
from engine.store.store import Store
from engine.store.tables import KINDS, ConversationRow, FactRow, MessageRow, TraceRow
from engine.types import LUNA, Mark, Message, Token, Turn

_STORED = (
    "finish", "model", "mood", "kind", "risk", "hedged", "rounds", "tools", "flags", "specifics",
    "second_look", "attempts", "usage", "timing", "sources", "device", "drafts", "emphasis", "claims", "fit",
)  # fmt: skip
_EARLIER = 40  # messages in which a name or a number of hers is looked for


class History:
    def __init__(self, store: Store, conversations: Conversations, actions: Actions) -> None:
        self._actions = actions
        self._store = store
        self._conversations = conversations

    def record(
        self,
        question: Message,
        turn: Turn,
        context: Mapping[str, Any] | None = None,
        facts: Sequence[str] = (),
        unmeasured: str = "",
        quotes: Iterable[str] = (),
        background: str = "",
    ) -> Turn:
        """Save `turn` as the reply to `question`, and return it as it will always read back.

        With no `model`, code wrote it. `context` is left for the next message. `facts` are ids, so that
        erasing one leaves no copy here. `unmeasured` is her answer, if it has no tokens. It is erased with
        any row that it `quotes`, or repeats from the `background` of her prompt.
        """
        packed, stored = trace.pack(turn.tokens), without_passages(turn)
        kept, fields = trace.unpack(packed), asdict(replace(stored, tokens=()))
        answer = "".join(token.text for token in turn.tokens) or unmeasured
        start = turn.reply.rfind(answer.rstrip()) if answer and answer != turn.reply else -1
        details = {name: fields[name] for name in _STORED if fields[name] not in (None, ())} | {
            "confidence": confidence(kept),
            "answer_at": [start, start + len(answer.rstrip())] if start >= 0 else [],
            "factual": turn.factual or None,
            "context": dict(context or {}),
            "facts": list(facts),
            "told": [[each["kind"], each["id"]] for each in turn.told],
            "persona": None if turn.persona == LUNA else turn.persona,
        }
        details = {name: value for name, value in details.items() if value not in (None, "", {}, [])}
        earlier = self._conversations.thread(question.parent, _EARLIER) if turn.model else []
        quotes = [
            *quotes,
            *taken_from(context or {}),
            *quoted_by(self._store, turn, stored, earlier, background),
        ]
        with self._store.transaction():
            reply = self._conversations.add(
                "assistant",
                turn.reply,
                conversation=question.conversation,
                parent=question.id,
                details=details,
                row=turn.id,
                quotes=quotes,
            )
            keep_passages(self._store, turn, stored)
            self._conversations.put_after(reply)
            if turn.tokens:
                self._store.write(
                    "trace", new_id(), {"message": reply.id, "tokens": packed}, derived_from=[reply.id]
                )
            return self.turn(reply.id)

    def mark(self, reply: str, mark: Mark | None) -> None:
        """The user's own verdict on a reply. None takes it back."""
        if mark not in ("right", "wrong", None):
            raise InputError(f"A reply can be marked right or wrong, not {mark!r}.")
        if self._conversations.message(reply).role != "assistant":
            raise InputError("Only her replies can be marked.")
        self._store.write("message", reply, {"mark": mark})

    def turn(self, reply: str) -> Turn:
        if rows := self._store.rows("message", "WHERE id = ? AND text IS NOT NULL", reply):
            return self._turn(rows[0])
        raise NotFoundError(f"There is no turn {reply!r}. It may have been erased.")

    def turns(self, conversation: str | None = None) -> Iterator[Turn]:
        """Every turn on every branch, oldest first, leaving out the bin unless a conversation is named.

        A message that never got a reply is a turn too, with `finish` "unanswered".
        """
        query = self._query(conversation).order_by(MessageRow.position, MessageRow.id).limit(200)
        page = self._store.read(query.clone())
        while page:
            yield from map(self._turn, page)
            after = Tuple(MessageRow.position, MessageRow.id) > Tuple(page[-1].position, page[-1].id)
            page = self._store.read(query.where(after))

    def latest(self, limit: int, conversation: str | None = None, before: str | None = None) -> list[Turn]:
        """The last of `turns`, or the last before one of them."""
        query = self._query(conversation)
        if before is not None:
            edge = self._store.find("message", before)
            query = query.where(Tuple(MessageRow.position, MessageRow.id) < Tuple(edge.position, edge.id))
        rows = self._store.read(query.order_by(MessageRow.position.desc(), MessageRow.id.desc()).limit(limit))
        return list(map(self._turn, reversed(rows)))

    def _query(self, conversation: str | None) -> Any:
        child = MessageRow.alias()
        replies = child.select(child.id).where((child.parent == MessageRow.id) & (child.role == "assistant"))
        binned = ConversationRow.select(ConversationRow.id).where(ConversationRow.binned.is_null(False))
        return (
            MessageRow.select()
            .where(((MessageRow.role == "assistant") | ~fn.EXISTS(replies)) & MessageRow.text.is_null(False))
            .where(
                MessageRow.conversation == self._conversations.get(conversation).id
                if conversation
                else MessageRow.conversation.not_in(binned)
            )
        )

    def _turn(self, row: Any) -> Turn:
        if row.role != "assistant":
            return Turn(row.id, row.conversation, row.time, row.text, "", "unanswered")
        above, row = self._conversations.thread(row.parent, limit=1), with_passages(self._store, row)
        return from_row(
            Turn,
            row,
            user=above[0].text if above and above[0].role == "user" else "",
            arousal=above[0].arousal if above else None,
            reply=row.text,
            finish=row.finish or "complete",
            mood=row.mood or Turn.mood,
            kind=row.kind or Turn.kind,
            tokens=self._tokens(row.id),
            rough=row.risk is not None and not row.fit,
            actions=self._actions.of(row.id),
            facts=self._facts(row.facts or []),
            persona=row.persona or LUNA,
            told=tuple(
                {"kind": kind, "id": id_, "text": text}
                for kind, id_ in row.told or ()
                if kind in KINDS
                for (text,) in self._store.sql(f"SELECT text FROM {kind} WHERE id = ?", id_)
            ),
        )

    def _facts(self, ids: list[str]) -> tuple[str, ...]:
        rows = self._store.read(FactRow.select().where(FactRow.id.in_(ids))) if ids else []
        return tuple(row.text for row in sorted(rows, key=lambda row: ids.index(row.id)))

    def _tokens(self, reply: str) -> tuple[Token, ...]:
        found = self._store.read(TraceRow.select().where(TraceRow.message == reply).order_by(TraceRow.id))
        packed = fold(self._store.changes(found[0].id)).get("tokens") if found else None
        return trace.unpack(packed) if packed else ()
