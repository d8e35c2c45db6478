"""What she has made of the user's chats by herself. Each can be read, edited, switched off or erased."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from engine.clock import Clock, iso
from engine.errors import InputError
from engine.memory.conversations import plain_text
from engine.memory.fact_records import FactRecords
from engine.store.store import Store
from engine.store.tables import KINDS, ConversationRow, MessageRow


@dataclass(frozen=True)
class Item:
    id: str
    text: str
    time: str
    on: bool
    messages: tuple[str, ...]
    """The user's messages that it came from."""


T = TypeVar("T", bound=Item)


def common(row: Any) -> tuple[str, str, str, bool, tuple[str, ...]]:
    return row.id, row.text, row.time, not row.paused, tuple(row.messages or ())


class Learned(ABC, Generic[T]):
    """One is out of sight while a message that it came from is in the bin, or holds a forgotten fact."""

    kind: ClassVar[str]
    longest: ClassVar[int]

    def __init__(self, store: Store, clock: Clock, facts: FactRecords, on_erase: Callable[[], None]) -> None:
        self._store = store
        self._clock = clock
        self._facts = facts
        self._on_erase = on_erase
        self._table: Any = KINDS[self.kind]

    def all(self, limit: int | None = None) -> list[T]:
        """The latest first."""
        return self._select(self._table.text.is_null(False), limit)

    def among(self, ids: Sequence[str]) -> list[T]:
        found = self._select(self._table.id.in_(list(ids)) & self._table.text.is_null(False)) if ids else []
        return sorted(found, key=lambda each: ids.index(each.id))

    def get(self, item: str) -> T:
        """By its id, or the start of it."""
        return self._read(self._store.find(self.kind, item))

    def edit(self, item: str, text: str) -> T:
        text = " ".join(plain_text(text[: 10 * self.longest]).split())
        if not 0 < len(text) <= self.longest:
            raise InputError(f"The {self.kind} needs 1 to {self.longest:,} characters.")
        return self._change(item, text=text)

    def switch(self, item: str, on: bool) -> T:
        return self._change(item, paused=not on)

    def erase(self, item: str) -> None:
        self._store.erase(self.kind, self.get(item).id)
        self._on_erase()

    @abstractmethod
    def _read(self, row: Any) -> T: ...

    def _create(self, row: str, text: str, sources: Iterable[str], /, **fields: Any) -> T:
        """It is erased with any of `sources`."""
        made = {"text": text, "time": iso(self._clock()), "position": self._store.next_position(self.kind)}
        self._store.write(self.kind, row, made | fields, derived_from=sources)
        return self.get(row)

    def _change(self, item: str, **fields: Any) -> T:
        with self._store.transaction():
            self._store.write(self.kind, self.get(item).id, fields)
            return self.get(item)

    def _select(self, condition: Any, limit: int | None = None) -> list[T]:
        query = self._table.select().where(condition).order_by(self._table.position.desc()).limit(limit)
        found = list(map(self._read, self._store.read(query)))
        unseen = self._unseen([id_ for each in found for id_ in each.messages]) if found else set()
        return [each for each in found if self._in_sight(each, unseen)]

    def _in_sight(self, item: T, unseen: set[str]) -> bool:
        return unseen.isdisjoint(item.messages)

    def _unseen(self, messages: list[str]) -> set[str]:
        binned = ConversationRow.select(ConversationRow.id).where(ConversationRow.binned.is_null(False))
        query = MessageRow.select(MessageRow.id).where(MessageRow.conversation.in_(binned))
        query = query.where(MessageRow.id.in_(messages)) if len(messages) < 1000 else query
        return self._facts.hidden() | {id_ for (id_,) in self._store.read(query.tuples())}
