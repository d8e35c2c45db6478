"""One pass of the chat model, wherever it runs."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

from engine.errors import LinkError, ModelError
from engine.inference.seam import (
    Abilities,
    Called,
    ChatMessage,
    ChatModel,
    End,
    ModelEvent,
    Request,
    Said,
    Sampling,
    Thought,
    ToolCall,
    Wrote,
)
from engine.models.profile import Profile
from engine.tools.toolbox import Toolbox
from engine.turn.places import Places, Seat
from engine.turn.prompts import confidence_note, is_challenge, persona, prompts
from engine.turn.recall import Recall
from engine.turn.window import Window
from engine.turn.work import Options, Work
from engine.turn.worker import Worker
from engine.types import Loading, Message, Step, Text, Thinking, Token, Unmeasured, Usage

T = TypeVar("T")
CAPABLE = 1_000_000_000
"""Parameters. A smaller model is not trusted to work a problem in steps, or to word search results."""
_MOST_FOR_TOOLS = 0.5  # of the context


def capable(abilities: Abilities) -> bool:
    return abilities.parameters is None or abilities.parameters >= CAPABLE


def request_for(profile: Profile, messages: Sequence[ChatMessage], seed: int | None) -> Request:
    samplers = {each.name: getattr(profile, each.name) for each in fields(Sampling) if each.name != "seed"}
    return Request(
        tuple(messages),
        sampling=Sampling(**samplers, seed=seed),
        max_tokens=profile.max_tokens,
        # At least half of the tokens are left for the answer.
        thinking_budget=min(profile.thinking_budget, profile.max_tokens // 2),
    )


@dataclass
class Pass:
    tokens: list[Token] = field(default_factory=list)
    thinking: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    end: End = field(default_factory=lambda: End("complete", Usage()))
    unmeasured: str = ""
    """All of its text, if any came without a probability. An average of the rest would mislead."""

    def add(self, event: ModelEvent) -> None:
        if isinstance(event, Said) and not self.unmeasured:
            self.tokens.append(event.token)
        elif isinstance(event, Said | Wrote):
            self.unmeasured = self.text + (event.token.text if isinstance(event, Said) else event.text)
            self.tokens = []
        elif isinstance(event, Thought):
            self.thinking += event.text
        elif isinstance(event, Called):
            self.calls.append(event.call)
        else:
            self.end = event

    @property
    def text(self) -> str:
        return self.unmeasured or "".join(token.text for token in self.tokens)


class Speaker:
    def __init__(
        self, places: Places, worker: Worker, window: Window, tools: Toolbox, recall: Recall
    ) -> None:
        self._places = places
        self._worker = worker
        self._window = window
        self._tools = tools
        self._recall = recall

    def abilities(self, work: Work) -> Abilities:
        return self.anywhere(work, lambda: self._run(work, lambda _: self._open(work).abilities, work.stop))

    def anywhere(self, work: Work, step: Callable[[], T]) -> T:
        """Take a step.

        If the desktop fails before she has an answer, take it again with this device's model.
        """
        try:
            return step()
        except (LinkError, ModelError) as error:
            lost = isinstance(error, LinkError)
            seat = work.seat and self._places.instead(work.seat, work.options.model, error, lost=lost)
            if seat is None or work.answer:
                raise
        work.seat, work.spent = seat, {use.name for use in work.tools if use.status != "failed"}
        work.emit(Step("fallback"))
        return step()

    def write(self, work: Work, tail: Sequence[ChatMessage], **changes: Any) -> Pass:
        """Stream her answer to the history and then `tail`. `changes` are fields of the Request."""

        def job(stop: threading.Event) -> Pass:
            model, request = self._fitted(work, tail, changes)
            written, first, last = Pass(), 0.0, 0.0
            for event in model.generate(request, stop):
                written.add(event)
                if not isinstance(event, End):
                    last = time.perf_counter()
                    first = first or last
                if isinstance(event, Thought):
                    work.emit(Thinking(event.text))
                elif isinstance(event, Said):
                    work.emit(Text(event.token))
                elif isinstance(event, Wrote):
                    work.emit(Unmeasured(event.text))
            work.wrote(first, first if written.calls else last, written.end.usage)
            return written

        return self._run(work, job, work.stop)

    def quietly(
        self, work: Work, tail: Sequence[ChatMessage], *, least_heat: float = 0, **changes: Any
    ) -> list[Pass]:
        """More answers to the same prompt, in one batch, which nobody sees and a new message stops."""

        def job(stop: threading.Event) -> list[Pass]:
            model, request = self._fitted(work, tail, changes)
            usual = request.sampling
            sampling = replace(
                usual,
                temperature=max(usual.temperature, least_heat),
                seed=None if usual.seed is None else usual.seed + 1,
            )
            passes = [Pass() for _ in range(request.answers)]
            for event in model.generate(replace(request, sampling=sampling), stop):
                passes[event.answer].add(event)
            return passes

        return self._run(work, job, work.hurry)

    def warm(
        self, conversation: str | None, leaf: Message | None, options: Options, stop: threading.Event
    ) -> None:
        """On the worker: load the model and read the conversation, so that the next message need not wait."""
        seat = self._places.choose(options.model)
        model, profile = seat.open(stop, lambda: None), options.applied_to(seat.profile)
        preface = confidence_note(leaf) if capable(model.abilities) else ""
        base = replace(self._request(model, profile, options, self._recall.standing()[1]), preface=preface)
        model.warm(
            self._window.compact(
                model, self._keyed(base, conversation), conversation, leaf.id if leaf else None
            ),
            stop,
        )

    def _fitted(
        self, work: Work, tail: Sequence[ChatMessage], changes: dict[str, Any]
    ) -> tuple[ChatModel, Request]:
        model, seat = self._open(work), self._seat(work)
        profile = work.options.applied_to(seat.profile)
        (pinned, standing), conversation = self._recall.standing_for(work), work.question.conversation
        base = replace(
            self._keyed(self._request(model, profile, work.options, standing), conversation), **changes
        )
        # A small model would answer the note instead of the message, so it gets one only when challenged.
        if capable(model.abilities) or is_challenge(work.question.text):
            tail = [replace(tail[0], text=confidence_note(work.previous) + tail[0].text), *tail[1:]]
        if not model.abilities.calls_tools:
            tail = _without_calls(tail)
        request = self._window.fit(model, base, conversation, work.question.parent, tail)
        work.model, work.device, work.abilities = seat.name, seat.device, model.abilities
        work.thinking_budget = request.thinking_budget
        work.shown_tools = tuple(tool.name for tool in request.tools)
        earlier = request.messages[: request.stable]
        work.evidence["an earlier message of yours"] = "\n".join(
            each.text for each in earlier if each.role == "user"
        )
        work.rely_on(pinned)
        work.evidence["her instructions"] = base.messages[0].text  # which has no summary
        work.evidence["what she recalled"] = work.recalled
        return model, request

    def _run(self, work: Work, job: Callable[[threading.Event], T], stop: threading.Event) -> T:
        """The desktop's model needs no worker here, which may itself be lent to that desktop."""
        return job(stop) if self._seat(work).remote else self._worker.call(job, stop)

    def _seat(self, work: Work) -> Seat:
        work.seat = work.seat or self._places.choose(work.options.model)
        return work.seat

    def _open(self, work: Work) -> ChatModel:
        seat = self._seat(work)
        return seat.open(work.stop, lambda: work.emit(Loading(seat.title)))

    def _keyed(self, request: Request, conversation: str | None) -> Request:
        """Without a key, nothing of a guest's reaches the disk."""
        return replace(request, cache_key=None if self._tools.guest else conversation)

    def _request(self, model: ChatModel, profile: Profile, options: Options, standing: str) -> Request:
        # A character is about a third of a token, and the conversation needs most of the room.
        parts = (
            persona(model.abilities.parameters),
            standing[: model.abilities.context],
            options.instructions,
        )
        system = "\n\n".join(filter(None, parts)).strip()
        tools = self._tools.offered().values() if model.abilities.calls_tools else ()
        request = request_for(profile, [ChatMessage("system", system)], options.seed)
        request = replace(request, tools=tuple(tool.spec for tool in tools))
        while request.tools and model.count(request) > model.abilities.context * _MOST_FOR_TOOLS:
            request = replace(request, tools=request.tools[:-1])
        return request


def _without_calls(tail: Sequence[ChatMessage]) -> list[ChatMessage]:
    """For a model that has taken over from one that could call tools.

    It reads their results in the message.
    """
    results = [
        prompts()["result"].format(tool=each.tool, result=each.text) for each in tail if each.role == "tool"
    ]
    return [replace(tail[0], text="\n\n".join([*results, tail[0].text]))]
