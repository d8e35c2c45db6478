"""While the user reads or types: load the model and read the chat, so that the next message need not wait."""

import threading
from dataclasses import dataclass, replace

from engine.behaviour import Behaviour
from engine.inference.seam import ChatMessage, ChatModel, Request
from engine.persona.ambient import OPENING, Ambient
from engine.persona.persona import Persona
from engine.persona.situation import Situation
from engine.prompt.builder import build_prompt
from engine.prompt.context import Briefer
from engine.prompt.guidance import Guidance, joined
from engine.prompt.history import HistoryReader
from engine.prompt.inputs import Options
from engine.prompt.needs import needs_question
from engine.prompt.recall import history_end
from engine.prompt.texts import prompts
from engine.runtime.generation import Generation
from engine.runtime.model_selector import ModelSelector
from engine.runtime.policy import policy_for
from engine.tools.toolbox import Toolbox
from engine.types import Message

_MUSING = 32  # tokens


@dataclass(frozen=True)
class ReadChatAhead:
    _selector: ModelSelector
    _briefer: Briefer
    _guidance: Guidance
    _history: HistoryReader
    _tools: Toolbox
    _situation: Situation
    _ambient: Ambient
    _behaviour: Behaviour

    def __call__(
        self,
        chat: str | None,
        leaf: Message | None,
        persona: Persona,
        options: Options,
        stop: threading.Event,
    ) -> None:
        """On the scheduler's thread."""
        selected = self._selector.choose(options.model)
        model = selected.open(stop, lambda: None)
        policy = policy_for(model.abilities, selected.profile, task=persona.task)
        context = model.abilities.context
        told = self._briefer.prefix(persona, options, chat, policy, selected.profile, model.count)
        last = history_end(persona, leaf.id if leaf else None)

        def prompt() -> Request:
            request, start = build_prompt(
                told.base, self._history.read(chat, last, policy, told.pinned), [], context, model.count
            )
            if start:
                self._history.start_at(chat, start, context)
            return request

        def read() -> None:
            preface = self._guidance.preface(persona, leaf)
            model.warm(replace(request, preface=joined(preface)), stop)
            self._briefer.read_ahead = () if stop.is_set() else preface

        request = prompt()
        request = prompt() if self._history.sum_up(chat, last, context) else request
        self._situation.refresh()
        read()
        if policy.reads_needs_ahead:
            model.warm(needs_question(self._tools.offered()).request(""), stop)
        musing = leaf and leaf.model and not persona.task and self._behaviour.on("ambient")
        if (
            leaf
            and musing
            and self._ambient.due(leaf.id)
            and (mused := _muse(model, request, stop)) is not None
        ):
            self._ambient.add(leaf.id, mused)
            read()


def _muse(model: ChatModel, chat: Request, stop: threading.Event) -> str | None:
    """The rest of a passing thought. None if she was interrupted."""
    asked = replace(chat, messages=(*chat.messages, ChatMessage("user", prompts()["muse"])), start=OPENING)
    request = replace(asked, may_call=False, idle=True, max_tokens=_MUSING, thinking_budget=0)
    written = Generation.of(() if stop.is_set() else model.generate(request, stop))
    return None if stop.is_set() else written.text
