"""Making two sets of changes the same."""

import json
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import msgpack

from engine.errors import LinkError
from engine.search.indexer import Progress
from engine.store.change import MAX_BYTES
from engine.store.replica import BATCH, BATCH_BYTES, BUCKETS, DIGEST, Replica
from engine.sync import stream
from engine.sync.connection import Connection

MOST_IN_A_BATCH = MAX_BYTES + 2 * BATCH_BYTES
LISTED_AT_ONCE = 32
"""Buckets."""
_ROUNDS = 4  # each side may answer what arrived with changes of its own, such as a reminder's receipt


class RemotePeer:
    """The desktop's Replica, over the link."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def root(self) -> bytes:
        return self._connection.call("sync/root")

    def digests(self) -> bytes:
        return self._connection.call("sync/digests")

    def listing(self, buckets: Sequence[int]) -> dict[bytes, int]:
        asked = json.dumps({"numbers": list(buckets)}).encode()
        return dict(msgpack.unpackb(self._connection.call("sync/listing", asked)))

    def batch(self, places: Sequence[int]) -> tuple[list[bytes], int]:
        with self._connection.opened(
            "sync/batch", json.dumps({"numbers": list(places)}).encode(), 30
        ) as sent:
            return list(stream.unpacked([sent.read()], MOST_IN_A_BATCH)), int(sent.headers["Luna-Covered"])

    def take(self, bodies: Iterable[bytes]) -> int:
        return int(
            json.loads(self._connection.call("sync/take", b"".join(stream.packed(bodies, 1))))["added"]
        )

    def finish(self) -> bool:
        return bool(self._connection.ask("sync/finish", patience=120)["finished"])


Peer = Replica | RemotePeer


@dataclass(frozen=True)
class Synced:
    sent: int = 0
    received: int = 0
    """Both count changes that were new to the other side."""
    waiting: str | None = None
    """ "here" or "there", if a mass erasure waits for the user on that side. Nothing syncs meanwhile."""


def sync(mine: Replica, theirs: Peer, on_progress: Callable[[Progress], None] = lambda _: None) -> Synced:
    """Changes go in the order of their log, a batch at a time, so a sync that is cut leaves a sound store."""
    sent = received = 0
    if not mine.finish():
        return Synced(waiting="here")
    for _ in range(_ROUNDS):
        if mine.root() == theirs.root():
            break
        want, give = _difference(mine, theirs)
        # Tombstones go first, so that what they erase is never sent back.
        tombstones = mine.tombstones()
        moving = _Moving(len(want) + len(give), on_progress)
        sent += moving.copy(mine, theirs, [place for place in give if place in tombstones])
        if not theirs.finish():
            return Synced(sent, received, "there")
        received += moving.copy(theirs, mine, want)
        if not mine.finish():
            return Synced(sent, received, "here")
        if rest := array("q", (place for place in give if place not in tombstones)):
            sent += moving.copy(mine, theirs, rest)
            theirs.finish()
    return Synced(sent, received)


def _difference(mine: Replica, theirs: Peer) -> tuple[Sequence[int], Sequence[int]]:
    """The places of what each lacks, in the other's log. They take 8 bytes a change."""
    ours, others = mine.digests(), theirs.digests()
    if len(others) != len(ours):
        raise LinkError("The other device's answer could not be read. Update Luna on both.")
    spans = (slice(bucket * DIGEST, (bucket + 1) * DIGEST) for bucket in range(BUCKETS))
    differing = [bucket for bucket, span in enumerate(spans) if ours[span] != others[span]]
    want, give = array("q"), array("q")
    for start in range(0, len(differing), LISTED_AT_ONCE):
        buckets = differing[start : start + LISTED_AT_ONCE]
        here, there = mine.listing(buckets), theirs.listing(buckets)
        want.extend(place for change, place in there.items() if change not in here)
        give.extend(place for change, place in here.items() if change not in there)
    return array("q", sorted(want)), array("q", sorted(give))


class _Moving:
    def __init__(self, total: int, on_progress: Callable[[Progress], None]) -> None:
        self._total, self._done = total, 0
        self._on_progress = on_progress

    def copy(self, source: Peer, target: Peer, places: Sequence[int]) -> int:
        added = at = 0
        while at < len(places):
            self._on_progress(Progress("Syncing", self._done, self._total))
            bodies, covered = source.batch(list(places[at : at + BATCH]))
            added += target.take(bodies) if bodies else 0
            at += max(covered, 1)
            self._done += max(covered, 1)
        return added
