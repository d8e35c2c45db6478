"""Dropping the token traces of old replies, on this device alone.

A trace's change gives way to a stub with the same id, so a sync sees no difference to fetch.
"""

from contextlib import suppress

from engine.errors import StoreError
from engine.store.change import Change
from engine.store.store import Store

_STUB = 300  # bytes. No stub is longer
_AT_ONCE = 200
_FREED = "thinned"
_WORTH_REWRITING = 0.1  # of the file


def drop_traces(store: Store, before: int, start: int = -1) -> int | None:
    """Of a batch of the replies between two positions. Returns the next one's start, or None at the end."""
    page = (
        "SELECT max(position) FROM (SELECT position FROM message WHERE position > ? AND position < ? ORDER "
        "BY 1 LIMIT ?)"
    )
    traces = (
        "SELECT seq, body FROM message JOIN trace ON trace.message = message.id JOIN change ON change.row = "
        "trace.id WHERE position > ? AND position <= ? AND length(body) > ?"
    )
    if (end := store.sql(page, start, before, _AT_ONCE)[0][0]) is None:
        _give_room_back(store)
        return None
    with store.transaction():
        if found := store.sql(traces, start, end, _STUB):
            for seq, body in found:
                store.sql("UPDATE change SET body = ? WHERE seq = ?", Change.parse(body).stub(), seq)
            store.set_local(_FREED, (store.local(_FREED) or 0) + sum(len(body) for _, body in found))
    return int(end)


def _give_room_back(store: Store) -> None:
    """The pages are left part empty, and only rewriting the file frees them."""
    ((size,),) = store.sql("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
    if (store.local(_FREED) or 0) >= _WORTH_REWRITING * size:
        with suppress(StoreError):  # it needs room for a second copy
            store.sql("VACUUM")
            store.set_local(_FREED, None)
            store.sql("PRAGMA wal_checkpoint(TRUNCATE)")
