"""Bringing erased rows back. A tombstone is for good, so they return as copies under fresh ids."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from engine.records import map_text
from engine.store.change import Change, id_of
from engine.store.store import Store


class Revival:
    """Goes over the same changes twice, in a log's order, because a field can name a row that comes later."""

    def __init__(self, store: Store, lost: Callable[[str], bool]) -> None:
        self.fresh: dict[str, str] = {}
        """For each row to bring back, its new id. Every device works out the same one."""
        self._store = store
        self._lost = lost
        self._copied: dict[bytes, bytes] = {}
        self._begun: set[str] = set()

    def note(self, change: Change) -> None:
        sources = [self.fresh.get(source, source) for source in change.derived_from]
        within = sources != list(change.derived_from)
        if change.row in self.fresh:
            return
        if change.erases:  # only one that keeps a place in a revived chat
            if within:
                self.fresh[change.row] = id_of("erased", change.row, sources)
        elif within or self._lost(change.row):
            row = id_of("revived", change.row, sources)
            while self._store.is_erased(row):
                row = id_of(row)
            self.fresh[change.row] = row

    def copies(self, changes: Iterable[Change]) -> Iterator[Change]:
        """Of those that were noted, leaving out rows that have been brought back before."""
        for change in changes:
            row = self.fresh.get(change.row)
            if row is None or (row not in self._begun and self._store.changes(row)):
                continue
            if change.erases and not change.derived_from:
                continue
            self._begun.add(row)
            copy = Change.make(
                *(change.kind, row, change.stamp, self._renamed(change.fields)),
                replaces=[self._copied[old] for old in change.replaces if old in self._copied],
                derived_from=self._renamed(list(change.derived_from)),
                erases=change.erases,
            )
            self._copied[change.id] = copy.id
            yield copy

    def _renamed(self, value: Any) -> Any:
        return map_text(value, lambda text: self.fresh.get(text, text))
