"""Putting a private question to the model, with no tools. Idle, it gives way to a person at once."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TypeVar

from engine.errors import CancelledError, MessageTooLongError
from engine.inference.seam import ChatMessage, ChatModel, Request
from engine.prompt.questions import Odds, Question
from engine.runtime.generation import Generation, request_for
from engine.runtime.loaded_model import LoadedModel
from engine.runtime.model_selector import ModelSelector, SelectedModel, Wanted
from engine.runtime.policy import policy_for
from engine.runtime.scheduler import Scheduler
from engine.types import Message

T = TypeVar("T")
_LINE = 60  # tokens
_HEAT = 0.3


class Questioner:
    """For one piece of work. Once `stop` is set, anything that it is asked raises CancelledError."""

    def __init__(
        self,
        selector: ModelSelector,
        scheduler: Scheduler | None,
        stop: threading.Event,
        *,
        idle: bool,
        wanted: Wanted = None,
    ) -> None:
        """It has no `scheduler` if it is already on that thread."""
        self.model: str | None = None
        """The last that was asked."""
        self._selector, self._wanted = selector, wanted
        self._scheduler = scheduler
        self._stop = stop
        self._idle = idle
        # Python 3.11's cached_property would hold one lock for all threads while this waits for the model.
        self._chosen: SelectedModel | None = None
        self._capable: bool | None = None
        self._answers: dict[tuple[str, str], Generation] = {}

    def carry_on(self) -> None:
        if self._stop.is_set():
            raise CancelledError("Reflecting was stopped.")

    @property
    def capable(self) -> bool:
        if self._capable is None:
            self._capable = self._run(
                lambda model: policy_for(model.abilities, self._selected.profile).capable
            )
        return self._capable

    def may_see(self, messages: Iterable[Message]) -> bool:
        """A model server on another machine is sent only turns that it answered."""
        answered_by = {each.model for each in messages if each.role == "assistant" and not each.by_code}
        return not self._selected.outside or answered_by == {self._selected.name}

    def __call__(self, text: str, *, any_model: bool = False, most: int = _LINE) -> str:
        """Nothing, if the model is too small to be trusted with it, or did not finish."""
        if not (any_model or self.capable):
            return ""
        profile = replace(self._selected.profile, temperature=_HEAT)
        request = request_for(profile, [ChatMessage("user", text)], None)
        written = self._write(replace(request, max_tokens=most, thinking_budget=0))
        return written.text.strip() if written.end.reason == "complete" else ""

    def odds(self, question: Question, text: str) -> Odds:
        return self.probed(question, text)[0]

    def probed(self, question: Question, text: str) -> tuple[Odds, float | None]:
        """With the chance that the model's probe for that question gives, if it has one."""
        if (asked := (question.fingerprint, text)) not in self._answers:
            probe = self._selected.fit.probe(question.fingerprint)
            self._answers[asked] = self._write(replace(question.request(text), probe=probe))
        written = self._answers[asked]
        chance = (1 + math.tanh(written.readings[0] / 2)) / 2 if written.readings else None
        return question.odds(written.tokens, written.text), chance

    def lines(self, question: Question, text: str, word: str, most: int) -> list[str]:
        """The whole lines that follow that answer, in at most so many tokens."""
        written = self._write(question.going_on(text, word, most))
        lines = written.text.split("\n")[: None if written.end.reason == "complete" else -1]
        return [line.strip() for line in lines if line.strip() and not question.is_answer(line)]

    @property
    def _selected(self) -> SelectedModel:
        self._chosen = self._chosen or self._selector.choose(self._wanted)
        return self._chosen

    def _write(self, request: Request) -> Generation:
        """Nothing, from a server that has no room for the question."""
        request = replace(request, idle=self._idle)
        with suppress(MessageTooLongError):
            written = self._run(lambda model: Generation.of(model.generate(request, self._stop)))
            if written.end.reason == "stopped":  # by a person at the desktop
                raise CancelledError("Reflecting was stopped.")
            return written
        return Generation()

    def _run(self, work: Callable[[ChatModel], T]) -> T:
        self.carry_on()
        selected, stop = self._selected, self._stop

        def job(_: object) -> T:
            model, self.model = selected.open(stop, lambda: None), selected.name
            return work(model)

        scheduler = None if selected.remote else self._scheduler
        done = scheduler.call(job, stop, idle=self._idle) if scheduler else job(None)
        self.carry_on()
        return done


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
