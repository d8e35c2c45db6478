"""Reading what can still be read of a store's changes."""

from collections.abc import Iterator
from itertools import islice

from engine.errors import DamagedError
from engine.store.change import Change
from engine.store.store import Store

_AT_ONCE = 200


class Salvage:
    """A change that rests on a row which is lost is left out too, so nothing comes back half made."""

    def __init__(self, source: Store, target: Store) -> None:
        self._source = source
        self._target = target
        self.whole = True
        """False once anything has been left out."""

    def batches(self, after: int) -> Iterator[list[Change]]:
        """Each is to be merged before the next is asked for."""
        try:
            while rows := self._source.checked(after, _AT_ONCE):
                yield [change for _, change in rows]
                after = rows[-1][0]
        except DamagedError:
            changes = self._one_by_one(after)
            while batch := list(islice(changes, _AT_ONCE)):
                yield batch

    def _one_by_one(self, after: int) -> Iterator[Change]:
        try:
            # The index names a change's row even when the page that holds the change is gone.
            listed = self._source.sql(
                "SELECT seq, row FROM change INDEXED BY change_row WHERE +seq > ? ORDER BY +seq", after
            )
        except DamagedError:
            yield from self._up_to_the_damage(after)
            return
        read, lost = set[str](), set[str]()
        for seq, row in listed:
            change = self._at(seq)
            if change and (change.erases or lost.isdisjoint(_rests_on(change))):
                read.add(row)
                yield change
            else:
                self.whole = False
                if row not in read and not self._target.changes(row):
                    lost.add(row)

    def _up_to_the_damage(self, after: int) -> Iterator[Change]:
        self.whole = False
        try:
            while rows := self._source.checked(after, 1):
                ((after, change),) = rows
                yield change
        except DamagedError:
            return

    def _at(self, seq: int) -> Change | None:
        try:
            return self._source.checked_at(seq)
        except DamagedError:
            return None


def _rests_on(change: Change) -> set[str]:
    named = (value for value in change.fields.values() if isinstance(value, str))
    return {change.row, *change.derived_from, *named}
