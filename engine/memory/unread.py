"""The user's messages that the model has yet to read for facts. Each device reads those typed on it."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from engine.memory.conversations import Conversations, as_message
from engine.memory.fact_records import FactRecords
from engine.memory.index_feed import IndexFeed
from engine.search.hybrid import Hit, Search
from engine.store.store import Store
from engine.types import Message

LONGEST = 1500
"""Characters. Anything longer was probably pasted."""
_READ, _IMPORTS = "gleaned", "learning_imports"
_FURTHEST, _LATELY, _FRESH = 200, 8, 16  # messages
_GREETING, _A_COMMAND = 2, 10  # words
COMMANDS = ("reminder", "datetime", "calculation", "self", "memory", "project")
_THEIRS = (
    "role = 'user' AND text > '' "
    "AND conversation NOT IN (SELECT id FROM conversation WHERE binned IS NOT NULL)"
)
_OWN = (
    f"WHERE position > ? AND +{_THEIRS} AND imported IS NULL "
    "AND NOT EXISTS (SELECT 1 FROM change WHERE change.row = message.id AND theirs) "
    "ORDER BY position DESC LIMIT ?"
)
_AMONG = f"WHERE position > ? AND id IN (SELECT value FROM json_each(?)) AND {_THEIRS} AND imported IS NULL"
_IMPORTED = (
    f"FROM change CROSS JOIN message ON message.id = change.row WHERE seq > ? AND imported AND {_THEIRS}"
)


@dataclass(frozen=True)
class Waiting:
    message: Message
    reply: Message | None
    mark: tuple[str, int]
    """How far the reading has come, once this is read."""


@dataclass(frozen=True)
class Unread:
    _store: Store
    _conversations: Conversations
    _facts: FactRecords
    _search: Search
    _feed: IndexFeed
    _wanted: Callable[[], bool]

    def next(self) -> Waiting | None:
        """The oldest that is worth reading. Imports come after all the rest."""
        hidden = self._facts.hidden()
        for each in self._own(_FURTHEST):
            if self._wanted() and self._worth_reading(each, hidden):
                return each
            self.done(each)
        while (seq := self._place(_IMPORTS)) is not None:
            if not (
                found := self._store.sql(f"SELECT message.id, seq {_IMPORTED} ORDER BY seq LIMIT 1", seq)
            ):
                self.read_imports(False)
                break
            each = Waiting(self._conversations.message(found[0][0]), None, (_IMPORTS, found[0][1]))
            if len(each.message.text) <= LONGEST and each.message.id not in hidden:
                return each
            self.done(each)
        return None

    def done(self, read: Waiting) -> None:
        key, position = read.mark
        with self._store.transaction():
            if (mark := self._store.local(key) or {"position": 0})["position"] < position:
                self._store.set_local(key, mark | {"position": position})

    def read_imports(self, wanted: bool) -> None:
        """Have her read imported chats too, from where she left off. False stops her."""
        mark = self._store.local(_IMPORTS) or {"position": 0}
        self._store.set_local(_IMPORTS, mark | {"stopped": not wanted})

    def imports_left(self) -> tuple[int, bool]:
        """How many imported messages are unread, and whether she is reading them."""
        seq = (self._store.local(_IMPORTS) or {}).get("position", 0)
        left = self._store.sql(f"SELECT count(DISTINCT message.id) {_IMPORTED}", seq)[0][0]
        return left, self._place(_IMPORTS) is not None

    def count(self) -> int:
        left, reading = self.imports_left()
        return len(self._own(_FURTHEST)) + left * reading

    def latest(self, before: Message) -> list[Waiting]:
        """The last few, oldest first, but for the message that she is answering."""
        found = self._own(_LATELY) if self._wanted() else []
        hidden = self._facts.hidden() | {before.id} if found else set()
        return [each for each in found if self._worth_reading(each, hidden)]

    def about(self, text: str) -> list[Waiting]:
        """Those nearest to a text, however long ago. On a small model, every message stays unread."""
        hits = self._search.candidates("message", self._search.query("message", text), _LATELY)
        among = json.dumps([hit.item.owner for hit in hits])
        rows = self._store.rows("message", _AMONG, self._place(_READ) or 0, among)
        hidden = self._facts.hidden()
        return [each for each in map(self._waiting, rows) if self._worth_reading(each, hidden)]

    def nearness(self, text: str, messages: list[Message]) -> dict[str, Hit]:
        """Of each to a text, by its id."""
        index = self._search.index
        if messages:
            next(self._feed.steps(), None)
        if messages and 0 < index.waiting(["message"]) <= _FRESH:
            index.embed("message", _FRESH)
        items = [item for each in messages for item in index.of("message", each.id)]
        hits = self._search.measured(self._search.query("message", text), items, {}) if items else []
        return {hit.item.owner: hit for hit in reversed(hits)}

    def _place(self, key: str) -> int | None:
        mark = self._store.local(key)
        return None if not mark or mark.get("stopped") else int(mark["position"])

    def _own(self, most: int) -> list[Waiting]:
        """A request to forget takes back whatever was still unread."""
        found = []
        for row in self._store.rows("message", _OWN, self._place(_READ) or 0, most):
            found.append(each := self._waiting(row))
            if each.reply and _forgets(each.reply):
                break
        return found[::-1]

    def _waiting(self, row: Any) -> Waiting:
        replies = [each for each in self._conversations.replies(row.id) if each.role == "assistant"]
        return Waiting(as_message(row), replies[-1] if replies else None, (_READ, row.position))

    def _worth_reading(self, waiting: Waiting, hidden: set[str]) -> bool:
        message, reply = waiting.message, waiting.reply
        edited = self._conversations.versions(message)[-1] != message.id
        if edited or message.id in hidden or len(message.text) > LONGEST:
            return False
        if not reply:
            return True
        # A command has been dealt with, and may have been undone. But a long one may tell of something else.
        kept = any(use.name.endswith("_fact") and use.status == "done" for use in reply.tools)
        command, short = reply.by_code and reply.kind in COMMANDS, len(message.text.split()) <= _A_COMMAND
        return not (
            _forgets(reply)
            or any(use.name == "forget_fact" for use in reply.tools)
            or reply.context.get("private")
            or reply.kind == "skill"
            or (reply.kind == "small_talk" and len(message.text.split()) <= _GREETING)
            or (command and kept)
            or (short and (command or kept))
        )


def _forgets(reply: Message) -> bool:
    """She was asked to, and found nothing that was meant."""
    done = any(use.name == "forget_fact" and use.status == "done" for use in reply.tools)
    return reply.context.get("need") == "forget" and not done
