"""One pass of the chat model, run on the thread that owns it."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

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
)
from engine.models.library import Library, Model
from engine.models.profile import Profile
from engine.tools.toolbox import Toolbox
from engine.turn.prompts import confidence_note, is_challenge, persona
from engine.turn.recall import Recall
from engine.turn.slot import ModelSlot
from engine.turn.window import Window
from engine.turn.work import Options, Work
from engine.turn.worker import Worker
from engine.types import Loading, Message, Text, Thinking, Token, Usage

CAPABLE = 1_000_000_000
"""Parameters. A smaller model is not trusted to work a problem in steps, or to word search results."""
_MOST_FOR_TOOLS = 0.5  # of the context


def capable(abilities: Abilities) -> bool:
    return abilities.parameters is None or abilities.parameters >= CAPABLE


@dataclass
class Pass:
    tokens: list[Token] = field(default_factory=list)
    thinking: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    end: End = field(default_factory=lambda: End("complete", Usage()))

    def add(self, event: ModelEvent) -> None:
        if isinstance(event, Said):
            self.tokens.append(event.token)
        elif isinstance(event, Thought):
            self.thinking += event.text
        elif isinstance(event, Called):
            self.calls.append(event.call)
        else:
            self.end = event

    @property
    def text(self) -> str:
        return "".join(token.text for token in self.tokens)


class Speaker:
    def __init__(
        self,
        library: Library,
        worker: Worker,
        slot: ModelSlot,
        window: Window,
        tools: Toolbox,
        recall: Recall,
    ) -> None:
        self._library = library
        self._worker = worker
        self._slot = slot
        self._window = window
        self._tools = tools
        self._recall = recall

    def abilities(self, work: Work) -> Abilities:
        return self._worker.call(lambda _: self._load(work)[0].abilities, work.stop)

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
            work.wrote(first, first if written.calls else last, written.end.usage)
            return written

        return self._worker.call(job, work.stop)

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

        return self._worker.call(job, work.hurry)

    def warm(
        self, conversation: str | None, leaf: Message | None, options: Options, stop: threading.Event
    ) -> None:
        """On the worker: load the model and read the conversation, so that the next message need not wait."""
        chosen, profile = self._choose(options)
        model = self._slot.get(chosen, profile, stop)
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
        model, chosen, profile = self._load(work)
        (pinned, standing), conversation = self._recall.standing(), work.question.conversation
        base = replace(
            self._keyed(self._request(model, profile, work.options, standing), conversation), **changes
        )
        # A small model would answer the note instead of the message, so it gets one only when challenged.
        if capable(model.abilities) or is_challenge(work.question.text):
            tail = [replace(tail[0], text=confidence_note(work.previous) + tail[0].text), *tail[1:]]
        request = self._window.fit(model, base, conversation, work.question.parent, tail)
        work.model, work.abilities = chosen.name, model.abilities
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

    def _load(self, work: Work) -> tuple[ChatModel, Model, Profile]:
        chosen, profile = self._choose(work.options)
        return (
            self._slot.get(chosen, profile, work.stop, lambda: work.emit(Loading(chosen.title))),
            chosen,
            profile,
        )

    def _choose(self, options: Options) -> tuple[Model, Profile]:
        model = self._library.for_chat(options.model)
        return model, options.applied_to(self._library.profile(model))

    def _keyed(self, request: Request, conversation: str | None) -> Request:
        """Without a key, nothing of a guest's reaches the disk."""
        return replace(request, cache_key=None if self._tools.guest else conversation)

    def _request(self, model: ChatModel, profile: Profile, options: Options, standing: str) -> Request:
        # A character is about a third of a token, and the conversation needs most of the room.
        system = f"{persona(model.abilities.parameters)}\n\n{standing[: model.abilities.context]}".strip()
        request = Request(
            messages=(ChatMessage("system", system),),
            tools=tuple(tool.spec for tool in self._tools.offered().values())
            if model.abilities.calls_tools
            else (),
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
        while request.tools and model.count(request) > model.abilities.context * _MOST_FOR_TOOLS:
            request = replace(request, tools=request.tools[:-1])
        return request
