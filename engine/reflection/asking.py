"""Putting a private question to the model, with no tools. Idle, it gives way to a person at once."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from engine.errors import CancelledError
from engine.inference.seam import ChatMessage, capable
from engine.turn.places import Places
from engine.turn.slot import ModelSlot
from engine.turn.speaker import Pass, request_for
from engine.turn.worker import Worker

_LINE = 60  # tokens
_HEAT = 0.3


class Asker:
    """For one piece of work. Once `stop` is set, anything that it is asked raises CancelledError."""

    def __init__(self, places: Places, worker: Worker, stop: threading.Event, *, idle: bool) -> None:
        self.model: str | None = None
        """The last that was asked."""
        self._places = places
        self._worker = worker
        self._stop = stop
        self._idle = idle

    def carry_on(self) -> None:
        if self._stop.is_set():
            raise CancelledError("Reflecting was stopped.")

    def __call__(self, text: str, *, any_model: bool = False) -> str:
        """Nothing, if the model is too small to be trusted with it, or did not finish."""
        self.carry_on()
        seat = self._places.choose(None)

        def job(stop: threading.Event) -> str:
            model, written = seat.open(stop, lambda: None), Pass()
            self.model = seat.name
            if not any_model and not capable(model.abilities):
                return ""
            request = request_for(seat.profile, [ChatMessage("user", text)], None)
            sampling = replace(request.sampling, temperature=_HEAT)
            for event in model.generate(
                replace(request, sampling=sampling, max_tokens=_LINE, thinking_budget=0, idle=self._idle),
                stop,
            ):
                written.add(event)
            return written.text.strip() if written.end.reason == "complete" else ""

        answer = job(self._stop) if seat.remote else self._worker.call(job, self._stop, idle=self._idle)
        self.carry_on()
        return answer


class Asking:
    def __init__(
        self, places: Places, worker: Worker, slot: ModelSlot, warm_again: Callable[[], None]
    ) -> None:
        self._places = places
        self._worker = worker
        self._slot = slot
        self._warm_again = warm_again
        self._idle = threading.Event()
        self._closed = False

    def give_way(self) -> None:
        self._idle.set()

    def close(self) -> None:
        self._closed = True
        self.give_way()

    @contextmanager
    def __call__(self, stop: threading.Event | None) -> Iterator[Asker]:
        """With no `stop`, it is idle work, which leaves the model as it found it."""
        idle, loaded = stop is None, self._slot.loaded
        if stop is None:
            stop = self._idle = threading.Event()
        if self._closed:
            stop.set()
        asker = Asker(self._places, self._worker, stop, idle=idle)
        yield asker
        if idle and asker.model and not stop.is_set():
            if loaded:
                self._warm_again()
            else:
                self._worker.when_idle("warm", lambda _: self._slot.unload())
