"""Putting a private question to the model, with no tools. Idle, it gives way to a person at once."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from engine.errors import CancelledError
from engine.inference.seam import ChatMessage
from engine.runtime.generation import Generation, request_for
from engine.runtime.loaded_model import LoadedModel
from engine.runtime.model_selector import ModelSelector
from engine.runtime.policy import policy_for
from engine.runtime.scheduler import Scheduler

_LINE = 60  # tokens
_HEAT = 0.3


class Questioner:
    """For one piece of work. Once `stop` is set, anything that it is asked raises CancelledError."""

    def __init__(
        self, selector: ModelSelector, scheduler: Scheduler, stop: threading.Event, *, idle: bool
    ) -> None:
        self.model: str | None = None
        """The last that was asked."""
        self._selector = selector
        self._scheduler = scheduler
        self._stop = stop
        self._idle = idle

    def carry_on(self) -> None:
        if self._stop.is_set():
            raise CancelledError("Reflecting was stopped.")

    def __call__(self, text: str, *, any_model: bool = False) -> str:
        """Nothing, if the model is too small to be trusted with it, or did not finish."""
        self.carry_on()
        selected = self._selector.choose(None)

        def job(stop: threading.Event) -> str:
            model, self.model = selected.open(stop, lambda: None), selected.name
            if not any_model and not policy_for(model.abilities, selected.profile).capable:
                return ""
            request = request_for(
                replace(selected.profile, temperature=_HEAT), [ChatMessage("user", text)], None
            )
            request = replace(request, max_tokens=_LINE, thinking_budget=0, idle=self._idle)
            written = Generation.of(model.generate(request, stop))
            return written.text.strip() if written.end.reason == "complete" else ""

        answer = (
            job(self._stop) if selected.remote else self._scheduler.call(job, self._stop, idle=self._idle)
        )
        self.carry_on()
        return answer


class PrivateQuestions:
    def __init__(
        self,
        selector: ModelSelector,
        scheduler: Scheduler,
        loaded_model: LoadedModel,
        warm_again: Callable[[], None],
    ) -> None:
        self._selector = selector
        self._scheduler = scheduler
        self._loaded_model = loaded_model
        self._warm_again = warm_again
        self._idle = threading.Event()
        self._closed = False

    def give_way(self) -> None:
        self._idle.set()

    def close(self) -> None:
        self._closed = True
        self.give_way()

    @contextmanager
    def __call__(self, stop: threading.Event | None) -> Iterator[Questioner]:
        """With no `stop`, it is idle work, which leaves the model as it found it."""
        idle, loaded = stop is None, self._loaded_model.loaded
        if stop is None:
            stop = self._idle = threading.Event()
        if self._closed:
            stop.set()
        asker = Questioner(self._selector, self._scheduler, stop, idle=idle)
        yield asker
        if idle and asker.model and not stop.is_set():
            if loaded:
                self._warm_again()
            else:
                self._scheduler.when_idle("warm", lambda _: self._loaded_model.unload())
