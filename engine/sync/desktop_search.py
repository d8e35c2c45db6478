"""One search for the desktop, at every address that it may have. It goes on when its caller stops waiting."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from engine.errors import LunaError
from engine.sync.addresses import Address
from engine.sync.connection import CONNECT, Connection, UnreachableError, most_telling

Found = tuple[Connection, dict[str, Any]]
_HEAD_START = 0.15  # seconds, for the connection that last worked


class Search:
    def __init__(
        self,
        last: Connection | None,
        known: Sequence[Address],
        discover: Callable[[], Sequence[Address]],
        connect: Callable[[Address], Connection],
        hello: dict[str, Any],
        on_end: Callable[[Found | LunaError], None],
    ) -> None:
        self.hello = hello
        self.tried = threading.Event()
        """It has been found, or is at none of the addresses that were known."""
        self.ended = threading.Event()
        self.found: Found | None = None
        self.failures: list[LunaError] = []
        self._connect = connect
        self._outcomes: SimpleQueue[Found | LunaError] = SimpleQueue()
        self._out = 0
        threading.Thread(
            target=self._run, args=(last, known, discover, on_end), name="luna-link", daemon=True
        ).start()

    def _run(
        self,
        last: Connection | None,
        known: Sequence[Address],
        discover: Callable[[], Sequence[Address]],
        on_end: Callable[[Found | LunaError], None],
    ) -> None:
        try:
            if not (last and self._try([last], _HEAD_START)) and not self._try(known):
                self.tried.set()
                there = any(
                    isinstance(each, UnreachableError) and each.cause in ("revoked", "version")
                    for each in self.failures
                )
                self._try([] if there else [each for each in discover() if each not in known])
            with suppress(LunaError):
                on_end(self.found or most_telling(self.failures))
        finally:
            self.tried.set()
            self.ended.set()

    def _try(self, places: Sequence[Address | Connection], patience: float | None = None) -> bool:
        for place in places:
            self._out += 1
            threading.Thread(target=self._greet, args=(place,), daemon=True).start()
        with suppress(Empty):
            while self._out and not self.found:
                outcome = self._outcomes.get(timeout=patience)
                self._out -= 1
                if isinstance(outcome, LunaError):
                    self.failures.append(outcome)
                else:
                    self.found = outcome
        return self.found is not None

    def _greet(self, place: Address | Connection) -> None:
        connection = None
        try:
            connection = place if isinstance(place, Connection) else self._connect(place)
            self._outcomes.put((connection, connection.ask("hello", self.hello, patience=CONNECT)))
        except LunaError as error:
            self._outcomes.put(error)
        except Exception as error:  # or the search would never end
            self._outcomes.put(LunaError(f"The pairing cannot be used ({type(error).__name__}). Pair again."))
        if connection and connection is not place:
            self.ended.wait()
            if not self.found or self.found[0] is not connection:
                connection.close()
