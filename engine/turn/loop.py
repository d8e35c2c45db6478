"""One turn: fit the prompt, stream the model, record the reply, and get ready for the next."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine.errors import DiskFullError
from engine.inference.seam import ChatMessage, End, Request, Said, Sampling, Thought
from engine.memory.history import History
from engine.models.library import Library, Model
from engine.models.profile import Profile
from engine.paths import ASSETS
from engine.turn.slot import ModelSlot
from engine.turn.window import Window
from engine.types import Event, Loading, Message, Round, Text, Thinking, Timing, Token, Turn, Usage


@dataclass(frozen=True)
class Options:
    """What to do differently from the model's profile, for one turn."""

    model: str | Path | None = None
    seed: int | None = None
    temperature: float | None = None
    max_tokens: int | None = None

    def applied_to(self, profile: Profile) -> Profile:
        changes = {"temperature": self.temperature, "max_tokens": self.max_tokens}
        return profile.changed({name: value for name, value in changes.items() if value is not None})


@dataclass(frozen=True)
class Start:
    """The beginning of an earlier reply, for her to carry on from."""

    tokens: tuple[Token, ...] = ()
    thinking: str = ""
    complete: bool = False
    """The user picked the end of the reply, so there is nothing to add."""


@dataclass
class _Draft:
    tokens: list[Token]
    thinking: str
    end: End = field(default_factory=lambda: End("complete", Usage()))
    first: float | None = None
    last: float = 0.0

    def timing(self, sent: float) -> Timing:
        total, written = round(time.perf_counter() - sent, 4), self.end.usage.reply_tokens
        if self.first is None:
            return Timing(total_s=total)
        rate = round((written - 1) / (self.last - self.first), 2) if self.last > self.first else None
        return Timing(round(self.first - sent, 4), rate, total)


class TurnLoop:
    """Runs on the worker's thread."""

    def __init__(
        self,
        library: Library,
        slot: ModelSlot,
        window: Window,
        history: History,
        make_room: Callable[[], None],
    ) -> None:
        self._library = library
        self._slot = slot
        self._window = window
        self._history = history
        self._make_room = make_room
        self._persona = (ASSETS / "personas" / "luna.md").read_text(encoding="utf-8").strip()

    def run(
        self,
        question: Message,
        options: Options,
        start: Start,
        sent: float,
        emit: Callable[[Event], None],
        stop: threading.Event,
    ) -> Turn:
        chosen, profile = self._choose(options)
        draft = _Draft(list(start.tokens), start.thinking)
        if start.thinking:
            emit(Thinking(start.thinking))
        for token in start.tokens:
            emit(Text(token))
        if not start.complete:
            model = self._slot.get(chosen, profile, stop, lambda: emit(Loading(chosen.title)))
            base = self._request(profile, options, question.conversation, start)
            request = self._window.fit(model, base, question.parent, [ChatMessage("user", question.text)])
            for event in model.generate(request, stop):
                if isinstance(event, End):
                    draft.end = event
                    continue
                draft.last = time.perf_counter()
                draft.first = draft.first or draft.last
                if isinstance(event, Thought):
                    draft.thinking += event.text
                    emit(Thinking(event.text))
                elif isinstance(event, Said):
                    draft.tokens.append(event.token)
                    emit(Text(event.token))
        details: dict[str, Any] = {
            "model": chosen.name,
            "finish": draft.end.reason,
            "rounds": [Round(draft.thinking, "answer", draft.end.thinking_closed)],
            "usage": draft.end.usage,
            "timing": draft.timing(sent),
        }
        try:
            return self._history.record(question, draft.tokens, **details)
        except DiskFullError:
            self._make_room()
            return self._history.record(question, draft.tokens, **details)

    def warm(
        self, conversation: str | None, leaf: str | None, options: Options, stop: threading.Event
    ) -> None:
        """Load the model and read the conversation, so that the next message need not wait for either."""
        chosen, profile = self._choose(options)
        model = self._slot.get(chosen, profile, stop)
        base = self._request(profile, options, conversation, Start())
        model.warm(self._window.fit(model, base, leaf, []), stop)

    def _choose(self, options: Options) -> tuple[Model, Profile]:
        model = self._library.for_chat(options.model)
        return model, options.applied_to(self._library.profile(model))

    def _request(self, profile: Profile, options: Options, conversation: str | None, start: Start) -> Request:
        return Request(
            messages=(ChatMessage("system", self._persona),),
            cache_key=conversation,
            start="".join(token.text for token in start.tokens),
            start_thinking=start.thinking,
            sampling=Sampling(
                profile.temperature,
                profile.top_k,
                profile.top_p,
                profile.min_p,
                profile.repeat_penalty,
                profile.presence_penalty,
                profile.frequency_penalty,
                options.seed,
            ),
            max_tokens=profile.max_tokens,
            # At least half of the tokens are left for the answer.
            thinking_budget=min(profile.thinking_budget, profile.max_tokens // 2),
        )
