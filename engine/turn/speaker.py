"""One pass of the chat model, wherever it runs."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

from engine.errors import LinkError, MessageTooLongError, ModelError
from engine.inference.seam import (
    Abilities,
    Called,
    ChatMessage,
    ChatModel,
    Echo,
    End,
    ModelEvent,
    Request,
    Said,
    Sampling,
    Thought,
    ToolCall,
    Wrote,
)
from engine.language.numbers import plain
from engine.models.profile import Profile
from engine.persona.ambient import OPENING
from engine.persona.capsule import Capsule
from engine.review.accounts import figures
from engine.tools.toolbox import Toolbox
from engine.turn.needs import (
    Need,
    both_ends,
    confirmed,
    in_doubt,
    lead_in,
    need_from,
    needs_question,
    tool_mode,
    worth_asking,
)
from engine.turn.places import Places, Seat
from engine.turn.prompts import prompts
from engine.turn.questions import Odds, Question, question
from engine.turn.recall import Recall
from engine.turn.tail import Part, Tail, joined
from engine.turn.window import Window
from engine.turn.work import Options, Work
from engine.turn.worker import Worker
from engine.types import Loading, Message, Step, Text, Thinking, Token, Unmeasured, Usage

T = TypeVar("T")
_MOST_FOR_TOOLS = 0.5  # of the context
_RETRY_HEAT = 0.7
_MUSING = 32  # tokens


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
        elif isinstance(event, End):
            self.end = event

    @property
    def text(self) -> str:
        return self.unmeasured or "".join(token.text for token in self.tokens)


class Speaker:
    def __init__(
        self, places: Places, worker: Worker, window: Window, tools: Toolbox, recall: Recall, tail: Tail
    ) -> None:
        self._places = places
        self._worker = worker
        self._window = window
        self._tools = tools
        self._recall = recall
        self._tail = tail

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
        if words := work.on_show.rstrip():
            work.lost = f"{words}…\n\nThe desktop dropped out there, so I'm starting again.\n\n"
            work.keep_on_show(work.lost)
        work.emit(Step("fallback"))
        return step()

    def decide(self, work: Work, *, ask: bool) -> None:
        """Leave in `work` how this model is given tools and, with `ask`, what the message needs."""
        abilities, profile = self.abilities(work), self._seat(work).profile
        work.abilities = abilities
        work.tool_mode = "off" if work.capsule.task else tool_mode(profile, abilities)
        work.need, work.standing = Need(), None
        if ask and not work.capsule.task and worth_asking(work.tool_mode, profile, abilities):
            offered = self._tools.offered(work.capsule.memory)
            text = lead_in(self._recall.last_exchange(work), work.question.text) + both_ends(
                work.question.text
            )
            odds = self.odds(work, needs_question(self._tools.offered()), text)
            offered = offered if work.tool_mode != "off" else {}
            work.need = need_from(odds, offered)
            has_figures = work.passages or figures(plain(text).text)
            if work.need.word == "math" and not (has_figures or work.need.sure):  # it only asks for a number
                work.need = need_from(odds, offered, work.need.tools)
            if work.tool_mode == "needed" and in_doubt(work.need):
                work.need = confirmed(work.need, self.odds(work, question("wanted"), text), offered)

    def odds(self, work: Work, asked: Question, text: str) -> Odds:
        """Empty if the model gave no answer, or is a server with no room for the question."""
        with suppress(MessageTooLongError):
            written = self.aside(work, asked.request(text))
            return asked.odds(written.tokens, written.text)
        return {}

    def aside(self, work: Work, request: Request) -> Pass:
        """A pass that sees nothing of the chat, and that nobody sees."""

        def job(stop: threading.Event) -> Pass:
            written = Pass()
            for event in _events(work, self._open(work), request, stop):
                written.add(event)
            return written

        return self._run(work, job, work.stop)

    def write(self, work: Work, tail: Sequence[ChatMessage], *, afresh: bool = False, **changes: Any) -> Pass:
        """Stream her answer to the history and then `tail`. `changes` are fields of the Request."""

        def job(stop: threading.Event) -> Pass:
            model, request = self._fitted(work, tail, changes)
            request = _varied(request, _RETRY_HEAT) if afresh else request
            written, first, last = Pass(), 0.0, 0.0
            for event in _events(work, model, request, stop):
                if isinstance(event, Said | Wrote) and not (written.tokens or written.unmeasured):
                    work.first_word = time.perf_counter()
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
            passes = [Pass() for _ in range(request.answers)]
            for event in _events(work, model, _varied(request, least_heat), stop):
                passes[event.answer].add(event)
            return passes

        return self._run(work, job, work.hurry)

    def warm(
        self, conversation: str | None, leaf: Message | None, options: Options, stop: threading.Event
    ) -> None:
        """On the worker: load the model and read the conversation, so that the next message need not wait."""
        seat = self._places.choose(options.model)
        model, profile = seat.open(stop, lambda: None), options.applied_to(seat.profile)
        her = self._tail.character
        capsule = her.personas.get(options.persona)
        mode = tool_mode(profile, model.abilities)
        base = self._request(model, profile, options, capsule, self._recall.standing(capsule, mode)[1])
        last = _history_end(capsule, leaf.id if leaf else None)
        request = self._window.compact(model, self._keyed(base, conversation), conversation, last)
        her.situation.refresh()
        self._read_ahead(model, request, self._tail.preface(capsule, leaf), stop)
        if not capsule.task and model.abilities.parameters and worth_asking(mode, profile, model.abilities):
            model.warm(needs_question(self._tools.offered()).request(""), stop)
        musing = leaf and leaf.model and not capsule.task and her.behaviour.on("ambient")
        if (
            leaf
            and musing
            and her.ambient.due(leaf.id)
            and (mused := _muse(model, request, stop)) is not None
        ):
            her.ambient.add(leaf.id, mused)
            self._read_ahead(model, request, self._tail.preface(capsule, leaf), stop)

    def _read_ahead(
        self, model: ChatModel, request: Request, preface: list[Part], stop: threading.Event
    ) -> None:
        model.warm(replace(request, preface=joined(preface)), stop)
        self._tail.read = () if stop.is_set() else preface

    def _fitted(
        self, work: Work, tail: Sequence[ChatMessage], changes: dict[str, Any]
    ) -> tuple[ChatModel, Request]:
        model, seat = self._open(work), self._seat(work)
        profile = work.options.applied_to(seat.profile)
        (pinned, standing), conversation = self._recall.standing_for(work), work.question.conversation
        base = self._keyed(self._request(model, profile, work.options, work.capsule, standing), conversation)
        base = replace(base if _thinks(work) else replace(base, thinking_budget=0), **changes)
        work.shown_tools = tuple(tool.name for tool in base.tools)
        if not work.tail or work.tail[0] is not seat:
            work.tail = seat, self._tail.opening(work, model.abilities)
        tail = [replace(tail[0], text=work.tail[1] + tail[0].text), *tail[1:]]
        leaf = None if work.clean_slate else _history_end(work.capsule, work.question.parent)
        tail = [*self._tail.shots(work), *tail]
        request = self._window.fit(model, base, conversation, leaf, tail, work.copied)
        work.model, work.device, work.abilities = seat.name, seat.device, model.abilities
        work.thinking_budget = request.thinking_budget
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

    def _request(
        self, model: ChatModel, profile: Profile, options: Options, capsule: Capsule, standing: str
    ) -> Request:
        # A character is about a third of a token, and the conversation needs most of the room.
        parts = (
            capsule.system(model.abilities.parameters),
            standing[: model.abilities.context],
            options.instructions,
        )
        system = "\n\n".join(filter(None, parts)).strip()
        request = request_for(profile, [ChatMessage("system", system)], options.seed)
        if capsule.task or not model.abilities.calls_tools:
            return request
        offered = self._tools.offered(capsule.memory)
        tools = offered.values() if tool_mode(profile, model.abilities) == "all" else ()
        request = replace(request, tools=tuple(tool.spec for tool in tools), unseen_tools=tuple(offered))
        while request.tools and model.count(request) > model.abilities.context * _MOST_FOR_TOOLS:
            request = replace(request, tools=request.tools[:-1])
        return request


def _history_end(capsule: Capsule, leaf: str | None) -> str | None:
    return leaf if "conversation" in capsule.memory else None


def _muse(model: ChatModel, chat: Request, stop: threading.Event) -> str | None:
    """The rest of a passing thought. None if she was interrupted."""
    asked, written = (*chat.messages, ChatMessage("user", prompts()["muse"])), Pass()
    request = replace(chat, messages=asked, start=OPENING, may_call=False, idle=True)
    for event in (
        () if stop.is_set() else model.generate(replace(request, max_tokens=_MUSING, thinking_budget=0), stop)
    ):
        written.add(event)
    return None if stop.is_set() else written.text


def _varied(request: Request, least_heat: float) -> Request:
    usual = request.sampling
    seed = None if usual.seed is None else usual.seed + 1
    return replace(
        request, sampling=replace(usual, temperature=max(usual.temperature, least_heat), seed=seed)
    )


def _thinks(work: Work) -> bool:
    """On a puzzle or a plan. A model that was not asked about the message thinks unless it is chatter."""
    if work.kind == "reasoning" and not work.tools:
        return True
    if work.need.word:
        return work.need.word == "think" or (work.tool_mode == "all" and bool(work.need.tools))
    return work.tool_mode != "needed" and work.kind != "small_talk" and work.factual


def _events(work: Work, model: ChatModel, request: Request, stop: threading.Event) -> Iterator[ModelEvent]:
    show = work.options.on_prompt
    for event in model.generate(replace(request, echo=bool(show)), stop):
        if not isinstance(event, Echo):
            yield event
        elif show:
            show(event.text)
