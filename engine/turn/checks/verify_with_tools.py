"""With `grounding` set to verify, a detail that has no source is sent back to a tool."""

from dataclasses import dataclass, replace

from engine.behaviour import Behaviour
from engine.prompt.steps import TurnStep
from engine.prompt.texts import prompts
from engine.review.confidence import confidence
from engine.tools.toolbox import OWN
from engine.turn.checks.mark_shaky import may_ask_again, unsourced
from engine.turn.checks.verdict import Accept, Replace, Verdict
from engine.turn.draft import Draft
from engine.turn.generator import Generator
from engine.turn.tool_loop import ToolLoop
from engine.types import Attempt

_CAN_CHECK = ("web_search", "search_notes", "read_file")
"""Of her own. So can any plugin."""


@dataclass(frozen=True)
class VerifyWithTools:
    _behaviour: Behaviour
    _tool_loop: ToolLoop

    def __call__(self, draft: Draft, model: Generator) -> Verdict:
        wanted = self._behaviour.get("grounding") == "verify" and draft.intent.kind != "reasoning"
        if (
            not (wanted and may_ask_again(draft) and draft.answer and draft.briefing)
            or model.stream.hurry.is_set()
        ):
            return Accept()
        tools = tuple(name for name in draft.briefing.usable_tools if name in _CAN_CHECK or name not in OWN)
        if not tools or not (details := unsourced(draft)):
            return Accept()
        nudge = TurnStep(
            None, draft.answer.thinking, draft.text, prompts()["verify"].format(details=", ".join(details))
        )
        nudged = replace(draft, need=replace(draft.need, tools=tools), steps=(*draft.steps, nudge))
        if (again := self._tool_loop.check_with_tools(nudged, model)).answer is draft.answer:
            return Replace(again)
        first = Attempt(draft.text, confidence(draft.tokens), draft.answer.thinking, details[0])
        return Replace(
            again.annotated(
                attempts=draft.annotations.attempts or (first,), second_look="checked", opening=""
            )
        )
