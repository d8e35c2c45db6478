"""The steps that a turn has taken so far, and the messages that stand for them in a prompt."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engine.inference.seam import ChatMessage, ToolCall
from engine.types import Round, ToolUse, Turn

MAX_RESULT = 4000
"""Characters kept of one tool's result."""


@dataclass(frozen=True)
class TurnStep:
    """A tool call with its result, or else a nudge to use a tool."""

    use: ToolUse | None = None
    thinking: str = ""
    said: str = ""
    """What she wrote before it."""
    nudge: str = ""

    def as_round(self) -> Round:
        return Round(self.thinking, self.use.name if self.use else "nudge", said=self.said, told=self.nudge)


def steps_of(turn: Turn) -> tuple[TurnStep, ...]:
    """Of one that is saved."""
    uses = iter(turn.tools)
    return tuple(
        TurnStep(None if each.then == "nudge" else next(uses), each.thinking, each.said, each.told)
        for each in turn.rounds
        if each.then != "answer"
    )


def as_messages(steps: Sequence[TurnStep], most: int = MAX_RESULT) -> Iterator[ChatMessage]:
    for step in steps:
        if use := step.use:
            yield ChatMessage("assistant", step.said, step.thinking, (ToolCall(use.name, use.arguments),))
            yield ChatMessage("tool", cut_result(use.result, most), tool=use.name)
        else:
            yield ChatMessage("assistant", step.said, step.thinking)
            yield ChatMessage("user", step.nudge)


def cut_result(result: str, most: int = MAX_RESULT) -> str:
    return result if len(result) <= most else f"{result[:most]}\n[The rest is left out.]"
