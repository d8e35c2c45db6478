"""What two devices edited apart.

One value stands everywhere, and the others are kept for the user to choose.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from engine.clock import Clock, after_seconds
from engine.errors import InputError
from engine.language.calendar import moment_words
from engine.language.repeats import Repeat
from engine.records import record
from engine.store.change import Change, fold, id_of, standing
from engine.store.store import Store
from engine.store.tables import ConflictRow

_SHOWN = {
    "conversation": {"title": "name"},
    "fact": {"text": "wording"},
    "project": {"name": "name", "goal": "goal", "next_step": "next step", "status": "status"},
    "reminder": {"text": "wording", "start": "time"},
}
"""The fields that people write, and what to call each. The rest are Luna's bookkeeping."""
_TIMING = ("start", "repeat", "seconds", "snoozed", "dismissed")


@dataclass(frozen=True)
class Conflict:
    id: str
    kind: str
    row: str
    about: str
    """The name of what was edited."""
    field: str
    label: str
    """The field, in words."""
    values: tuple[str, ...]
    """The first is the one that stands."""


class Conflicts:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock

    def all(self) -> list[Conflict]:
        fields = {field for shown in _SHOWN.values() for field in shown}
        query = ConflictRow.select().where(ConflictRow.field.in_(fields))
        rows = self._store.read(query.order_by(ConflictRow.row, ConflictRow.field))
        return [conflict for row in rows if (conflict := self._conflict(row.row, row.field))]

    def choose(self, conflict: str, value: int) -> Conflict:
        """`conflict` is an id, or the start of one. `value` counts from 0."""
        with self._store.transaction():
            found = [each for each in self.all() if conflict and each.id.startswith(conflict)]
            if len(found) != 1:
                raise InputError(f"There is no conflict {conflict!r}. It may have been settled, or changed.")
            (chosen,) = found
            if not 0 <= value < len(chosen.values):
                raise InputError(f"That conflict has {len(chosen.values)} values to choose from.")
            change = list(self._rivals(chosen.row, chosen.field).values())[value]
            together = _TIMING if chosen.field == "start" else (chosen.field,)
            self._store.write(chosen.kind, chosen.row, {name: change.fields.get(name) for name in together})
            return chosen

    def _conflict(self, row: str, field: str) -> Conflict | None:
        changes = self._store.changes(row)
        kind, now = changes[0].kind if changes else "", fold(changes)
        if field not in _SHOWN.get(kind, ()) or now.get("forgotten") or now.get("closed"):
            return None
        rivals = self._rivals(row, field)
        about = now.get("name") or now.get("title") or now.get("text") or kind.capitalize()
        # Its id changes with its values, so that a choice is never applied to others than those shown.
        id_ = id_of(row, field, [each.id for each in rivals.values()])
        return Conflict(id_, kind, row, about, field, _SHOWN[kind][field], tuple(rivals)) if rivals else None

    def _rivals(self, row: str, field: str) -> dict[str, Change]:
        """By their words, the winner first. Empty if they all say the same."""
        rivals: dict[str, Change] = {}
        changes = standing(self._store.changes(row), field)
        for change in sorted(changes, key=lambda change: (change.stamp, change.id), reverse=True):
            rivals.setdefault(self._words(field, change.fields), change)
        return rivals if len(rivals) > 1 else {}

    def _words(self, field: str, fields: dict[str, Any]) -> str:
        if field != "start":
            return str(fields[field] or "")
        if fields.get("repeat"):
            return record(Repeat, fields["repeat"]).words()
        now = self._clock()
        return moment_words(after_seconds(datetime.fromisoformat(fields["start"]), 0, now), now)
