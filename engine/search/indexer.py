"""Keeping the index up to date: in the background, giving way to the user, or at once for whoever waits."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from engine.errors import CancelledError, LunaError
from engine.search.database import SHELVES, IndexLostError, Shelf
from engine.search.index import Index

log = logging.getLogger(__name__)
_REST = 15.0  # seconds between looks at the notes, at least
_REST_PER_WORK = (
    2000  # so that looking over a large folder costs next to nothing. Typing brings a look forward
)
# Each takes about 50 ms, the most that a turn waits.
_BATCH: dict[Shelf, int] = {"fact": 8, "episode": 1, "note": 1, "message": 3}


@dataclass(frozen=True)
class Progress:
    doing: str
    done: int
    total: int


Source = Callable[[], Iterator[Progress]]
"""Brings shelves up to date, a small step at a time. It may be left off after any."""


class Indexer:
    def __init__(
        self,
        index: Index,
        sources: Mapping[Shelf, Source],
        scrub: Callable[[], object],
        chores: Sequence[Callable[[], object]],
        busy: Callable[[], bool],
    ) -> None:
        """`scrub` finishes an erasure that another program held up. `chores` are other idle work."""
        self._sources, self._scrub, self._chores = sources, scrub, chores
        self.resting: Callable[[], bool] = lambda: False
        """While this holds, as on a low battery, only what a search by words needs is done."""
        self.progress: Progress | None = None
        self.rounds = 0
        """Rises when a round has changed something."""
        self._index = index
        self._busy = busy
        self._woken, self._closing = threading.Event(), threading.Event()
        self._starting = threading.Lock()
        self._thread: threading.Thread | None = None
        self._waited_for = 0

    def wake(self) -> None:
        """Start a round in the background. From then on there is one now and then, until closing."""
        with self._starting:
            if self._thread is None and not self._closing.is_set():
                self._thread = threading.Thread(target=self._serve, name="luna-index", daemon=True)
                self._thread.start()
        self._woken.set()

    def nudge(self) -> None:
        """As `wake`, but only if she is already indexing in the background."""
        self._woken.set()

    def wait(
        self, shelves: Sequence[Shelf] = SHELVES, on_progress: Callable[[Progress], None] = lambda _: None
    ) -> None:
        """Bring the shelves up to date, vectors included, on this thread."""
        self._waited_for += 1
        try:
            for last in (False, True):
                try:
                    for progress in self._round(shelves):
                        on_progress(progress)
                    return
                except IndexLostError:
                    if last:
                        raise
        finally:
            self._waited_for -= 1

    def close(self) -> None:
        with self._starting:
            self._closing.set()
        self._woken.set()
        if self._thread:
            self._thread.join()

    def _round(self, shelves: Sequence[Shelf], resting: Callable[[], bool] = bool) -> Iterator[Progress]:
        index = self._index
        index.db.notice_deletion()
        for source in dict.fromkeys(self._sources[shelf] for shelf in shelves):
            yield from source()
        index.db.scrub_if_due()
        self._scrub()
        total, done = index.waiting(shelves), 0
        for shelf in shelves if total else ():
            while not resting():
                yield Progress("Indexing by meaning", done, max(total, done))
                if not (count := index.embed(shelf, _BATCH[shelf])):
                    break
                done += count

    def _serve(self) -> None:
        while not self._closing.is_set():
            self._woken.clear()
            self.give_way()
            rest, start = _REST, time.monotonic()
            try:
                if not self._background_round():
                    rest = max(rest, min((time.monotonic() - start) * _REST_PER_WORK, 300))
                for chore in () if self.resting() else self._chores:
                    if self.give_way() and not self._woken.is_set():
                        chore()
            except IndexLostError:
                rest = 0.5
            except CancelledError:
                return
            except LunaError as error:
                log.warning("Indexing was left undone: %s", error)
            except Exception:
                log.exception("Indexing failed")
            self._woken.wait(rest)

    def _background_round(self) -> bool:
        """Whether there was anything to do.

        A wake starts it again, so new notes need not wait for old chats.
        """
        worked = False
        try:
            for self.progress in self._round(SHELVES, self.resting):  # noqa: B020
                if not self.give_way() or (worked and self._woken.is_set()):
                    return True
                worked = True
        finally:
            self.progress = None
            self.rounds += worked
        with suppress(IndexLostError):
            self._index.load("fact")
            self._index.load("note")
        return worked

    def give_way(self) -> bool:
        """Wait until the processor is free. False if Luna is closing."""
        while (self._busy() or self._waited_for) and not self._closing.wait(0.1):
            continue
        return not self._closing.is_set()

    def pause(self) -> None:
        """For the middle of a long step. Only the background gives way."""
        if threading.current_thread() is self._thread and not self.give_way():
            raise CancelledError("Luna is closing.")
