"""The seam's back end for a paired desktop's model."""

import threading
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import asdict, replace
from typing import Any

from engine.errors import CancelledError
from engine.inference.seam import Abilities, End, ModelEvent, Request, Said, Wrote
from engine.records import record
from engine.sync import wire
from engine.sync.connection import Connection, UnreachableError
from engine.types import Usage

SILENCE = 4.0
"""Seconds. The desktop sends a line four times a second, even while it loads or queues."""


class RemoteModel:
    """`counted` outlives it, and spares asking again for the length of a prompt that has no conversation."""

    def __init__(self, connection: Connection, offer: dict[str, Any], counted: dict[int, int]) -> None:
        self._connection = connection
        self._name, self._version = offer["name"], offer["version"]
        self._abilities = record(Abilities, offer["abilities"]) if offer["abilities"] else None
        self._counted = counted
        self._stop = threading.Event()

    def open(self, stop: threading.Event, on_loading: Callable[[], None]) -> "RemoteModel":
        self._stop = stop
        if self._abilities is None:
            on_loading()
            self._abilities = record(Abilities, self._result("abilities", None))
        return self

    @property
    def abilities(self) -> Abilities:
        return self._abilities or self.open(self._stop, lambda: None).abilities

    def count(self, request: Request) -> int:
        if len(request.messages) > 1:
            return int(self._result("count", request))
        key = hash(repr((self._version, request.messages, request.tools, bool(request.thinking_budget))))
        if key not in self._counted:
            if len(self._counted) > 100:
                self._counted.clear()
            self._counted[key] = int(self._result("count", replace(request, cache_key=None)))
        return self._counted[key]

    def warm(self, request: Request, stop: threading.Event) -> None:
        """The desktop reads it when it has nothing else to do."""
        self._connection.ask("model/warm", self._asking(request), patience=SILENCE)

    def generate(self, request: Request, stop: threading.Event) -> Iterator[ModelEvent]:
        writing, written = set(range(request.answers)), Counter[int]()
        with closing(self._frames("generate", request, stop)) as frames:
            for event in filter(
                None, (wire.event_from(each) for frame in frames for each in frame.get("events", ()))
            ):
                if stop.is_set():
                    break
                if isinstance(event, End):
                    writing.discard(event.answer)
                written[event.answer] += isinstance(event, Said | Wrote)
                yield event
        if writing and not stop.is_set():
            raise self._lost()
        yield from (
            End("stopped", Usage(reply_tokens=written[each]), answer=each) for each in sorted(writing)
        )

    def persist(self) -> None:
        """The desktop saves a cache before it turns to another."""

    def forget(self) -> None:
        self._connection.ask("model/forget", patience=SILENCE)

    def close(self) -> None:
        """The connection is the Desktop's."""

    def _asking(self, request: Request | None) -> dict[str, Any]:
        return {"model": self._name, "request": request and asdict(request)}

    def _frames(
        self, doing: str, request: Request | None, stop: threading.Event
    ) -> Generator[Any, None, None]:
        with closing(self._connection.lines(f"model/{doing}", self._asking(request), SILENCE)) as lines:
            for frame in lines:
                if "revoked" in frame:
                    raise UnreachableError("revoked", self._connection.name, self._connection.address)
                if "error" in frame:
                    raise wire.error_from(frame["error"], self._connection.name)
                if stop.is_set():
                    return
                yield frame

    def _result(self, doing: str, request: Request | None) -> Any:
        results = [frame["result"] for frame in self._frames(doing, request, self._stop) if "result" in frame]
        if self._stop.is_set():
            raise CancelledError("She was stopped.")
        if not results:
            raise self._lost()
        return results[0]

    def _lost(self) -> UnreachableError:
        return UnreachableError("lost", self._connection.name, self._connection.address)
