"""Following thoughts.db's log into the index, whichever process or device made the changes."""

import threading
from collections.abc import Callable, Iterator
from typing import Any

from engine.search.database import Shelf
from engine.search.index import Entry, Index
from engine.search.indexer import Progress
from engine.store.store import Store
from engine.store.tables import KINDS

_AT_ONCE = 300


class IndexFeed:
    """The shelf has the name of the kind of row that fills it."""

    def __init__(
        self, store: Store, index: Index, shelf: Shelf, entry: Callable[[Any], Entry | None]
    ) -> None:
        self._store = store
        self._index = index
        self._shelf = shelf
        self._entry = entry
        self._lock = threading.Lock()

    def catch_up(self) -> None:
        """Keywords only. The indexer adds the vectors."""
        for _ in self.steps():
            continue

    def purge(self) -> None:
        """Drop what has been erased. The first step does that, however many more there are to come."""
        self._step()

    def steps(self) -> Iterator[Progress]:
        while progress := self._step():
            yield progress

    def _step(self) -> Progress | None:
        store, db, shelf = self._store, self._index.db, self._shelf
        with self._lock:
            seq, head = db.get(f"seq:{shelf}", 0), store.head
            change = store.change_at(seq)
            if seq == head and change == db.get(f"change:{shelf}"):
                return None
            # Counted before any row is read, so that an erasure in between is noticed at the next step.
            erasures, before = store.erasures, db.get(f"erasures:{shelf}", 0)
            erased_since = change is None and erasures > before and head > seq
            another_store = change != db.get(f"change:{shelf}") and not erased_since
            gone = self._gone() if another_store or erasures != before else []
            table, key = KINDS[shelf], KINDS[shelf]._meta.fields["id"]
            ids, seq = store.changed_since(shelf, 0 if another_store else seq, _AT_ONCE)
            fields = (key, table._meta.fields["text"])
            rows = store.read(table.select(*fields).where(key.in_(ids)).namedtuples()) if ids else []
            entries = {row.id: self._entry(row) if row.text else None for row in rows}
            change = store.change_at(seq)
            with db.transaction():
                for owner in [*gone, *ids]:
                    self._index.put(shelf, owner, [entry] if (entry := entries.get(owner)) else [])
                for name, value in (("seq", seq), ("change", change), ("erasures", erasures)):
                    db.set(f"{name}:{shelf}", value)
                if gone:
                    db.set("scrub", 1)
            return Progress(f"Indexing {shelf}s", min(seq, head), head)

    def _gone(self) -> list[str]:
        """What the index holds, and the store no longer does. An erased message keeps its row."""
        query = (
            "SELECT value FROM json_each(?) AS held "
            f"WHERE NOT EXISTS (SELECT 1 FROM {self._shelf} WHERE id = held.value) OR value IN erased"
        )
        return [id_ for page in self._index.owners(self._shelf) for (id_,) in self._store.sql(query, page)]
