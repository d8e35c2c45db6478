"""What a tool or a command may ask of the turn that called it."""

import logging
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from engine.errors import LunaError
from engine.memory.actions import Actions
from engine.memory.conversations import plain_text
from engine.memory.fact_records import Fact
from engine.prompt.steps import TurnStep, cut_result
from engine.tools.approvals import Approval
from engine.tools.tool import RefusedError
from engine.tools.toolbox import Toolbox
from engine.turn.draft import Draft, Source
from engine.turn.stream import Stream
from engine.types import Step, ToolUse

log = logging.getLogger(__name__)
_BARE = TurnStep()


class ToolContext:
    """It lasts for one call. Its `draft` then has the step, and what the tool drew on."""

    def __init__(self, draft: Draft, stream: Stream, tools: Toolbox, actions: Actions) -> None:
        self.draft, self.question = draft, draft.turn.question
        self.stop: threading.Event = stream.stop
        self._stream = stream
        self._tools = tools
        self._actions = actions

    @property
    def sources(self) -> Sequence[Source]:
        return self.draft.sources

    @property
    def language(self) -> str:
        return self.draft.turn.language

    def use(
        self, name: str, arguments: Mapping[str, Any], run: Callable[[], str], step: TurnStep = _BARE
    ) -> str:
        def keep(result: str, status: Literal["done", "failed", "refused"]) -> None:
            use = ToolUse(name, _storable(dict(arguments)), plain_text(cut_result(result)), status)
            self.draft = replace(self.draft, steps=(*self.draft.steps, replace(step, use=use)))

        self._stream.emit(Step(name))
        try:
            result = run()
        except RefusedError as error:
            keep(str(error), "refused")
            raise
        except LunaError as error:
            keep(f"Error: {error}", "failed")
            raise
        except Exception as error:  # a fault in one tool should not cost the turn
            log.exception("A tool failed")
            keep(f"Error: the tool met a fault ({type(error).__name__}).", "failed")
            raise LunaError(
                f"That step met a fault ({type(error).__name__}). The details are in Luna's log."
            ) from error
        keep(result, "done")
        return result

    def allow(self, scope: str, title: str, detail: str, always: str) -> None:
        if scope in self._tools.always_allowed():
            return
        if not self.draft.turn.options.can_ask:
            raise RefusedError("That needs approval, and nobody was there to ask, so it was not done.")
        approval = Approval(title, detail, always)
        self._stream.emit(approval)
        choice = approval._wait(self.stop)
        if choice == "no":
            raise RefusedError("That was not allowed, so it was not done.")
        if choice == "always":
            self._tools.allow_always(scope, always)

    def asked_for(self, tool: str) -> bool:
        return tool in self.draft.need.tools

    def did(self, text: str, how: str, undo: Any, about: Iterable[str] = ()) -> None:
        self._actions.add(self.question, self.draft.turn.id, text, how, undo, about)
        self.draft = replace(self.draft, acted=True)

    def quote(self, rows: Iterable[str]) -> None:
        self.draft = replace(self.draft, quoted=(*self.draft.quoted, *rows))

    def rely_on(self, facts: Iterable[Fact]) -> None:
        self.draft = replace(self.draft, facts=(*self.draft.facts, *facts))

    def cite(self, sources: Iterable[Source], *, first: bool = False) -> None:
        self.draft = self.draft.citing(sources, first=first)


def _storable(value: Any) -> Any:
    """A model's JSON can hold what the store and strict JSON cannot: huge numbers, lone surrogates."""
    if isinstance(value, dict):
        return {_storable(key): _storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item) for item in value]
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    return str(value) if isinstance(value, int | float) and not abs(value) < 2**63 else value
