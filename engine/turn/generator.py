"""The model that answers one turn, wherever it runs."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from engine.errors import LinkError, LunaError, MessageTooLongError, ModelError, as_luna_error
from engine.inference.seam import ChatMessage, ChatModel, Echo, End, ModelEvent, Request, Said, Thought, Wrote
from engine.prompt.builder import build_prompt, new_messages
from engine.prompt.context import Briefer
from engine.prompt.history import HistoryReader
from engine.prompt.inputs import TurnInput
from engine.prompt.probed_odds import joined, probed_odds
from engine.prompt.questions import Odds, Question
from engine.prompt.recall import history_end
from engine.prompt.steps import MAX_RESULT
from engine.runtime.generation import Generation
from engine.runtime.model_selector import ModelSelector, SelectedModel
from engine.runtime.policy import ModelPolicy, policy_for
from engine.runtime.scheduler import Scheduler
from engine.turn.draft import Draft
from engine.turn.stream import Stream
from engine.turn.unfinished_replies import heading
from engine.types import Loading, Step, Text, Thinking, Unmeasured

T = TypeVar("T")
_RETRY_HEAT, _COPYING_HEAT = 0.7, 0.1
_LEAST_RESULT = 200  # characters


class Generator:
    """The model is chosen and loaded when it is first wanted, so a command needs none."""

    def __init__(
        self,
        selector: ModelSelector,
        scheduler: Scheduler | None,
        briefer: Briefer,
        history: HistoryReader,
        turn: TurnInput,
        stream: Stream,
    ) -> None:
        """It has no `scheduler` if it is already on that thread."""
        self.stream = stream
        self.selected: SelectedModel | None = None
        self.fell_back = False
        self._selector, self._scheduler = selector, scheduler
        self._briefer, self._history = briefer, history
        self._turn = turn
        self._policy: ModelPolicy | None = None

    @property
    def policy(self) -> ModelPolicy:
        if self._policy is None:
            try:
                abilities = self._run(lambda model: model.abilities)
            except LunaError as error:
                if not self.fall_back(error):
                    raise
                return self.policy
            policy = policy_for(abilities, self._chosen().profile, task=self._turn.persona.task)
            self._policy = replace(policy, outside=self._chosen().outside)
        return self._policy

    def fall_back(self, error: LunaError, on_show: str = "") -> bool:
        """Turn to this device's model, if it was the desktop's that failed and that is allowed."""
        if not (self.selected and isinstance(error, LinkError | ModelError)):
            return False
        wanted, lost = self._turn.options.model, isinstance(error, LinkError)
        if not (own := self._selector.instead(self.selected, wanted, error, lost=lost)):
            return False
        self.selected, self._policy, self.fell_back = own, None, True
        self.stream.keep_on_show(on_show)
        self.stream.emit(Step("fallback"))
        return True

    def briefed(self, draft: Draft) -> Draft:
        turn, policy, profile = draft.turn, self.policy, self._chosen().profile
        if draft.briefing:
            return draft
        about = turn.persona, turn.options, turn.question.conversation, policy, profile
        prefix = self._run(lambda model: self._briefer.prefix(*about, model.count))
        return replace(
            draft, briefing=self._briefer.brief(prefix, turn, draft.intent.kind, draft.context, policy)
        )

    def odds(self, question: Question, text: str, *, probes_of: Question | None = None) -> Odds:
        """Empty if the model gave no answer, or is a server with no room for the question.

        `probes_of` is the wording of it that the model's probes were fitted on, if they should have a say.
        """
        probes = self._chosen().fit.word_probes(probes_of.fingerprint) if probes_of else {}
        probes = {word: probe for word, probe in probes.items() if word in question.words}
        with suppress(MessageTooLongError):
            written = self.aside(replace(question.request(text), probe=joined(*probes.values())))
            return probed_odds(question.odds(written.tokens, written.text), probes, written.end.readings)
        return {}

    def aside(self, request: Request) -> Generation:
        """It sees nothing of the chat, and nobody sees it."""
        request = replace(request, idle=not self._scheduler and self._chosen().remote)  # as a draft is, there
        written = self._run(lambda model: Generation.of(self._events(model, request, self.stream.stop)))
        self.stream.read_aside(written.end.usage)
        return written

    def warm(self, request: Request) -> None:
        self._run(lambda model: model.warm(request, self.stream.stop))

    def next_prompt(self, draft: Draft) -> Request | None:
        """What `write` would ask. It changes nothing, and so is None if old turns would have to leave."""
        request, start = self._run(lambda model: self._fitted(model, draft, {}, "", ""))
        return None if start else request

    def write(self, draft: Draft, *, note: str | None = None, **changes: Any) -> Generation:
        """Stream her answer. With a `note` it is another try. A failure comes with the words so far."""
        events: list[ModelEvent] = []

        def job(model: ChatModel) -> Request:
            request = self._prompt(model, draft, changes, note=note or "")
            request = replace(request, probe=self._chosen().fit.probe("risk"))
            request = request if note is None else _varied(request, _RETRY_HEAT)
            self.stream.on_words(heading(draft, self._chosen()))
            first = first_word = last = 0.0
            for event in self._events(model, request, self.stream.stop):
                events.append(event)
                if isinstance(event, Thought) and event.takes_back:
                    first_word = 0
                    self.stream.emit(Step("thinking"))
                last = last if isinstance(event, End) else time.perf_counter()
                first, first_word = first or last, first_word or last * isinstance(event, Said | Wrote)
                if isinstance(event, Said):
                    self.stream.emit(Text(event.token))
                elif isinstance(event, Thought | Wrote):
                    self.stream.emit((Thinking if isinstance(event, Thought) else Unmeasured)(event.text))
            written = Generation.of(events)
            self.stream.wrote(first, first_word, first if written.calls else last, written.end.usage)
            return request

        try:
            request = self._run(job)
        except Exception as error:
            return replace(Generation.of(events), error=as_luna_error(error, logging.getLogger(__name__)))
        return replace(Generation.of(events), users_words=_users_words(request))

    def write_unseen(
        self, draft: Draft, *, instead: str = "", least_heat: float = 0, **changes: Any
    ) -> list[Generation]:
        """More answers to the same prompt, or to a message `instead`. A new message stops them."""

        def job(model: ChatModel) -> list[Generation]:
            request = self._prompt(model, draft, changes, instead=instead)
            events = list(self._events(model, _varied(request, least_heat), self.stream.hurry))
            each = (Generation.of(e for e in events if e.answer == at) for at in range(request.answers))
            return [replace(written, users_words=_users_words(request)) for written in each]

        return self._run(job, self.stream.hurry)

    def thinks(self, draft: Draft) -> bool:
        """On a puzzle or a plan. A model that was not asked about the message thinks unless it is chatter."""
        kind, need, tools = draft.intent.kind, draft.need, self.policy.tools
        if kind == "reasoning" and not draft.uses:
            return True
        if need.word:
            return need.word == "think" or (tools == "all" and bool(need.tools))
        return tools != "needed" and kind != "small_talk" and draft.intent.factual

    def _prompt(
        self, model: ChatModel, draft: Draft, changes: dict[str, Any], *, note: str = "", instead: str = ""
    ) -> Request:
        request, start = self._fitted(model, draft, changes, note, instead)
        if start:
            self._history.start_at(draft.turn.question.conversation, start, self.policy.abilities.context)
        return request

    def _fitted(
        self, model: ChatModel, draft: Draft, changes: dict[str, Any], note: str, instead: str
    ) -> tuple[Request, str | None]:
        """If the tools' results leave no room, she reads less of each."""
        turn, told, policy = draft.turn, draft.briefing, self.policy
        assert told
        chat, context, most = turn.question.conversation, policy.abilities.context, 2 * MAX_RESULT
        leaf = None if told.without is None else history_end(turn.persona, turn.question.parent)
        history = self._history.read(chat, leaf, policy, told.pinned, told.without or ())
        base = replace(told.base if self.thinks(draft) else replace(told.base, thinking_budget=0), **changes)
        if (draft.need.word == "personal" or draft.uses) and turn.options.temperature is None:
            base = _faithful(base)
        noted = bool(draft.context.passages)
        while True:
            first, *rest = new_messages(
                turn,
                draft.intent.kind,
                draft.need,
                draft.steps,
                policy.tools,
                told.coaching,
                most,
                noted=noted,
            )
            text = told.opening + (instead or first.text) + f"\n\n{note}" * bool(note)
            tail = [*told.examples, ChatMessage("user", text), *rest]
            try:
                return build_prompt(base, history, tail, context, model.count)
            except MessageTooLongError:
                if not draft.uses or (most := most // 2) < _LEAST_RESULT:
                    raise

    def _events(self, model: ChatModel, request: Request, stop: threading.Event) -> Iterator[ModelEvent]:
        show = self._turn.options.on_prompt
        for event in model.generate(replace(request, echo=bool(show)), stop):
            if not isinstance(event, Echo):
                yield event
            elif show:
                show(event.text)

    def _run(self, job: Callable[[ChatModel], T], stop: threading.Event | None = None) -> T:
        """The desktop's model needs no scheduler here, which may itself be working for that desktop."""
        chosen, stream = self._chosen(), self.stream

        def opened(_: object) -> T:
            return job(chosen.open(stream.stop, lambda: stream.emit(Loading(chosen.title))))

        scheduler = None if chosen.remote else self._scheduler
        return scheduler.call(opened, stop or stream.stop) if scheduler else opened(None)

    def _chosen(self) -> SelectedModel:
        self.selected = self.selected or self._selector.choose(self._turn.options.model)
        return self.selected


def _users_words(request: Request) -> str:
    return "\n".join(each.text for each in request.messages[: request.stable] if each.role == "user")


def _faithful(request: Request) -> Request:
    """For an answer that is copied from what she was told. Chance and a penalty on repeats spoil that."""
    heat = min(request.sampling.temperature, _COPYING_HEAT)
    return replace(request, sampling=replace(request.sampling, temperature=heat, repeat_penalty=1))


def _varied(request: Request, least_heat: float) -> Request:
    usual = request.sampling
    seed = None if usual.seed is None else usual.seed + 1
    return replace(
        request, sampling=replace(usual, temperature=max(usual.temperature, least_heat), seed=seed)
    )
