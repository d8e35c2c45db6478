"""Reading what can still be read of a store's changes."""

from collections.abc import Iterator
from itertools import islice

from engine.errors import DamagedError
from engine.store.change import Change
from engine.store.store import Store

_AT_ONCE = 200


class Salvage:
    """A change that rests on a row which is lost is left out too, so nothing comes back half made.

    A chat goes on at the user's next message, over a stand-in for the reply before it.
    """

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
        read, lost, latest = set[str](), set[str](), dict[str, str]()
        for seq, row in listed:
            change = self._at(seq)
            missing = lost & _rests_on(change) if change and not change.erases else set()
            stand_ins = self._stand_ins(change, latest) if change and missing else {}
            if change and missing <= stand_ins.keys():
                yield from (each for name, each in stand_ins.items() if name in missing - read)
                read |= {row, *missing}
                if change.kind == "message" and "conversation" in change.fields:
                    latest[change.fields["conversation"]] = row
                    lost.discard(change.fields["conversation"])
                yield change
            else:
                self.whole = False
                if row not in read and not self._target.changes(row):
                    lost.add(row)

    def _stand_ins(self, change: Change, latest: dict[str, str]) -> dict[str, Change]:
        """For what a message of the user's hangs from. Their stamps lose to the real ones, if those sync."""
        if change.kind != "message" or change.fields.get("role") != "user":
            return {}
        conversation, parent, position, time = (
            change.fields[name] for name in ("conversation", "parent", "position", "time")
        )
        query = (
            "SELECT id FROM message WHERE conversation = ? AND position < ? ORDER BY position DESC LIMIT 1"
        )
        merged = next((id_ for (id_,) in self._target.sql(query, conversation, position)), None)
        reply = {
            "conversation": conversation,
            "parent": latest.get(conversation, merged),
            "position": position - 1,
            "role": "assistant",
            "time": time,
        }
        made = {conversation: Change.make("conversation", conversation, 0, {"created": time})}
        if parent:
            made[parent] = Change.make("message", parent, 0, reply, derived_from=[conversation])
        return made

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
