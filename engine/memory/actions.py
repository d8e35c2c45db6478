"""What Luna has changed on the user's behalf, and how to take each change back."""

from collections.abc import Callable, Iterable
from typing import Any

from engine.clock import Clock
from engine.errors import InputError
from engine.store.change import new_id
from engine.store.store import Store
from engine.store.tables import ActionRow
from engine.types import Action, Message

Undo = Callable[[Any], object]


class Actions:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock
        self._undoers: dict[str, Undo] = {}

    def undo_with(self, how: str, undoer: Undo) -> None:
        """The undoer is given the `undo` of any action that was added with this `how`."""
        self._undoers[how] = undoer

    def add(
        self, question: Message, reply: str, text: str, how: str, undo: Any, about: Iterable[str] = ()
    ) -> Action:
        """The record is erased with the question, or with any row that it is `about`."""
        row = new_id()
        fields = {"message": reply, "position": len(self.of(reply)), "text": text, "how": how, "undo": undo}
        self._store.write("action", row, fields, derived_from=[question.id, *about])
        return Action(row, text)

    def of(self, reply: str) -> tuple[Action, ...]:
        query = ActionRow.select().where(ActionRow.message == reply).order_by(ActionRow.position)
        return tuple(Action(row.id, row.text, row.undone is not None) for row in self._store.read(query))

    def undo(self, action: str) -> Action:
        with self._store.transaction():
            rows = self._store.read(ActionRow.select().where(ActionRow.id == action))
            if not rows:
                raise InputError(f"There is no action {action!r}. It may have been erased.")
            if rows[0].undone:
                raise InputError("That has already been undone.")
            if rows[0].how not in self._undoers:
                raise InputError("A newer Luna did that. Update this one to undo it.")
            self._store.write("action", action, {"undone": self._clock().isoformat(timespec="seconds")})
            self._undoers[rows[0].how](rows[0].undo)
        return Action(action, rows[0].text, undone=True)
