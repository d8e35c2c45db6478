"""A store as other devices see it: a set of changes, which can be compared with theirs and added to."""

import hashlib
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from engine.store.change import Change
from engine.store.revival import Revival
from engine.store.store import Store

BUCKETS, DIGEST = 1024, 8
"""A change's bucket is the first ten bits of its id, and a bucket's digest the XOR of its ids' last bytes."""
BATCH, BATCH_BYTES = 1000, 1_000_000
"""The most changes, and about the most bytes, in one transaction."""
MASS, MASS_IF_MOST = 20, 5
"""An erasure of so many things needs the user's leave. The second applies when it is over half of all."""
_PAGE = 20_000
_WHOLE = ("conversation", "fact", "project", "reminder")


class Replica:
    def __init__(self, store: Store, on_arrival: Callable[[], None] = lambda: None) -> None:
        """`on_arrival` is called by `finish`, and may add changes of its own."""
        self.store = store
        self._on_arrival = on_arrival
        self._lock = threading.Lock()
        self._digests = np.zeros(BUCKETS, np.uint64)
        self._seq = self._count = 0

    def digests(self) -> bytes:
        with self._lock:
            self._catch_up()
            ((count,),) = self.store.sql("SELECT count(*) FROM change")
            if count != self._count:  # an erasure has removed some
                self._digests[:], self._seq, self._count = 0, 0, 0
                self._catch_up()
            return self._digests.tobytes()

    def root(self) -> bytes:
        """Equal on two devices when there is nothing to sync."""
        return hashlib.sha256(self.digests()).digest()[:16]

    def listing(self, buckets: Sequence[int]) -> dict[bytes, int]:
        """The changes in those buckets, each with its place in this device's log."""
        query, found = "SELECT id, seq FROM change WHERE id BETWEEN ? AND ?", dict[bytes, int]()
        for bucket in buckets:
            first, last = (bucket << 6).to_bytes(2), (bucket << 6 | 63).to_bytes(2) + b"\xff" * 30
            found.update(self.store.sql(query, first, last))
        return found

    def tombstones(self) -> set[int]:
        """Their places."""
        return {
            seq for (seq,) in self.store.sql("SELECT seq FROM change WHERE row IN (SELECT row FROM erased)")
        }

    def batch(self, places: Sequence[int]) -> tuple[list[bytes], int]:
        """The changes at the first of those places, and how many places that covers. Some may be erased."""
        bodies: list[bytes] = []
        size = covered = 0
        for place in places[:BATCH]:
            for (body,) in self.store.sql("SELECT body FROM change WHERE seq = ?", place):
                bodies.append(body)
                size += len(body)
            covered += 1
            if size >= BATCH_BYTES:
                break
        return bodies, covered

    def take(self, bodies: Iterable[bytes]) -> int:
        """All or none. Returns how many were new. What would erase a whole thing is held until `finish`."""
        changes, store, added = list(map(Change.parse, bodies)), self.store, 0
        with store.transaction():
            for change in changes:
                if change.erases and self._is_whole(change.row):
                    held = "INSERT OR IGNORE INTO held VALUES (?, ?, ?) RETURNING 1"
                    added += len(store.sql(held, change.id, change.row, change.body))
                else:
                    added += store.merge([change])
        store.scrub()
        return added

    def finish(self) -> bool:
        """After a run of batches. False if a mass erasure now waits for the user."""
        if not (waiting := self.mass_erasure()):
            self._release()
        self._on_arrival()
        return not waiting

    def mass_erasure(self) -> dict[str, int]:
        """What another device has erased, by kind, if that is too much to follow unasked."""
        rows = {row for (row,) in self.store.sql("SELECT row FROM held")}
        if len(rows) < MASS_IF_MOST:
            return {}
        kinds = Counter(self.store.changes(row)[0].kind for row in rows if self._is_whole(row))
        everything = sum(self.store.sql(f"SELECT count(*) FROM {kind}")[0][0] for kind in _WHOLE)
        mass = kinds.total() >= MASS or (kinds.total() >= MASS_IF_MOST and 2 * kinds.total() > everything)
        return dict(sorted(kinds.items())) if mass else {}

    def decide(self, *, keep: bool) -> None:
        """Follow the erasure that waits. A tombstone is for good, so keeping makes copies under fresh ids."""
        store = self.store
        with store.transaction():
            if keep:
                doomed = {row for (row,) in store.sql("SELECT row FROM held")}
                revival, head = Revival(store, doomed.__contains__), store.head
                for change in store.log():
                    revival.note(change)
                store.merge(revival.copies(store.log(until=head)))
            self._release()
        store.scrub()
        self._on_arrival()

    def _release(self) -> None:
        if self.store.sql("SELECT 1 FROM held LIMIT 1"):
            with self.store.transaction():
                self.store.merge(Change.parse(body) for (body,) in self.store.sql("SELECT body FROM held"))
                self.store.sql("DELETE FROM held")
            self.store.scrub()

    def _is_whole(self, row: str) -> bool:
        """It is here, and is not part of something else."""
        return any(not change.erases and not change.derived_from for change in self.store.changes(row))

    def _catch_up(self) -> None:
        head, last = self.store.head, b""
        # The first time, it reads the index of ids, which is far smaller than the table.
        places = "seq > ? AND seq <= ?" if self._seq else "+seq > ? AND +seq <= ?"
        order = "+id" if self._seq else "id"
        query = f"SELECT id FROM change WHERE {places} AND {order} > ? ORDER BY {order} LIMIT {_PAGE}"
        while ids := [id_ for (id_,) in self.store.sql(query, self._seq, head, last)]:
            self._count_in(ids)
            last = ids[-1]
        self._seq = head

    def _count_in(self, ids: Sequence[bytes]) -> None:
        joined = b"".join(ids)
        buckets = np.frombuffer(joined, ">u2")[::16] >> 6
        np.bitwise_xor.at(self._digests, buckets, np.frombuffer(joined, np.uint64)[3::4])
        self._count += len(ids)
