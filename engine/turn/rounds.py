"""The model's side of a turn: think, call a tool, read its result, and in the end answer."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from engine.errors import InputError, LunaError, MessageTooLongError
from engine.inference.seam import ChatMessage, ToolCall
from engine.review.promises import announced_step
from engine.tools.toolbox import Toolbox
from engine.turn.prompts import prompts
from engine.turn.speaker import Pass, Speaker
from engine.turn.work import MAX_RESULT, Work
from engine.types import Kind, Round, Step, Text, Thinking, Token

MAX_ROUNDS = 6
"""Passes that may call tools. One more has to answer."""
_MOST_CALLS = 4  # in one pass
_LEAST_RESULT = 200
_VERDICT = 8  # tokens
_READING = ("get_datetime", "calculate", "list_reminders", "read_file", "search_history", "search_notes")
_NOT_FOR_CODE = ("web_search", "set_reminder", "change_reminder")


@dataclass(frozen=True)
class Start:
    """The beginning of an earlier answer, for her to carry on from."""

    tokens: tuple[Token, ...] = ()
    thinking: str = ""
    complete: bool = False
    """The user picked the end of the reply, so there is nothing to add."""


def permitted(kind: Kind, tool: str) -> bool:
    """The list that she is shown never changes, so what a kind of message rules out is refused instead."""
    if kind in ("small_talk", "reasoning"):
        return kind == "reasoning" and tool == "calculate"
    return kind != "code" or tool not in _NOT_FOR_CODE


class Rounds:
    def __init__(self, speaker: Speaker, tools: Toolbox) -> None:
        self._speaker = speaker
        self._tools = tools

    def run(self, work: Work, begun: Pass | None = None) -> str | None:
        """Leaves her answer in `work`. Returns words of code's own if she never gave one.

        `begun` is a first pass that is already written.
        """
        must_call = ""
        for number in range(MAX_ROUNDS + 1):
            may_call = work.kind != "small_talk" and number < MAX_ROUNDS
            written = begun or self._write(work, may_call=may_call, must_call=must_call)
            begun, must_call = None, ""
            if written.end.reason == "stopped" or not written.calls:
                if not (must_call := self._untaken(work, written) if may_call else ""):
                    self._answered(work, written)
                    return None
                work.rounds.append(
                    Round(written.thinking, "nudge", said=written.text, told=prompts()["nudge"])
                )
                work.emit(Step("nudge"))
            for index, call in enumerate(written.calls[:_MOST_CALLS]):
                before = Pass() if index else written
                work.rounds.append(
                    Round(before.thinking, call.name or "unreadable", said=before.text.strip())
                )
                with suppress(LunaError):  # it is in the record, which she reads next
                    work.use(work.rounds[-1].then, call.arguments, partial(self._call, work, call, may_call))
        return "I kept reaching for tools and never got to an answer. Could you ask it another way?"

    def carry_on(self, work: Work, start: Start) -> None:
        if start.thinking:
            work.emit(Thinking(start.thinking))
        for token in start.tokens:
            work.emit(Text(token))
        begun, rest = Pass(list(start.tokens), start.thinking), Pass()
        if not start.complete:
            rest = self._write(work, may_call=False, start=begun.text, start_thinking=start.thinking)
        whole = Pass(begun.tokens + rest.tokens, begun.thinking + rest.thinking, end=rest.end)
        self._answered(
            work, replace(whole, tokens=[], unmeasured=begun.text + rest.text) if rest.unmeasured else whole
        )

    def again(self, work: Work, note: str) -> None:
        """Another answer in place of the last, with no tools."""
        first, *rest = _tail(work, MAX_RESULT)
        tail = [replace(first, text=f"{first.text}\n\n{note}".rstrip()), *rest]
        written = self._speaker.write(work, tail, afresh=True, may_call=False)
        work.rounds.pop()
        self._answered(work, written)

    def judge(self, work: Work, asked: str) -> str:
        """A word, in private. It follows the chat, whose cache it would otherwise cost."""
        limits: dict[str, Any] = {"may_call": False, "thinking_budget": 0, "max_tokens": _VERDICT}
        return self._speaker.quietly(work, [ChatMessage("user", asked)], **limits)[0].text

    def quietly(self, work: Work, **changes: Any) -> list[Pass]:
        """Her answer over again, unseen."""
        return self._speaker.quietly(work, _tail(work, MAX_RESULT), **changes)

    @staticmethod
    def _answered(work: Work, written: Pass) -> None:
        work.tokens, work.unmeasured, work.finish = written.tokens, written.unmeasured, written.end.reason
        work.rounds.append(Round(written.thinking, "answer", written.end.thinking_closed))

    @staticmethod
    def _untaken(work: Work, written: Pass) -> str:
        """The tool of a step that she ended by announcing. She is told once in a turn."""
        if written.end.reason != "complete" or any(round_.then == "nudge" for round_ in work.rounds):
            return ""
        if any(use.status == "refused" for use in work.tools):
            return ""
        done = [use.name for use in work.tools if use.status == "done"]
        return (
            announced_step(
                written.text,
                [name for name in work.shown_tools if permitted(work.kind, name) and name not in done],
            )
            or ""
        )

    def _call(self, work: Work, call: ToolCall, may_call: bool) -> str:
        tool = self._tools.offered().get(call.name) if call.name in work.shown_tools else None
        if call.error or tool is None:
            raise InputError(
                call.error or f"There is no tool {call.name!r}. The tools are: {', '.join(work.shown_tools)}."
            )
        if work.stop.is_set() or not may_call or not permitted(work.kind, call.name):
            raise InputError("That tool is not for this message. Answer without it.")
        for use in work.tools:
            if call.name in work.spent or (
                (use.name, use.arguments) == (call.name, call.arguments)
                and use.status != "failed"
                and use.name not in _READING
            ):
                raise InputError(
                    "You have already made that call, and its result is above. Answer the user now."
                )
        return tool.run(work, call.arguments)

    def _write(self, work: Work, **changes: Any) -> Pass:
        """If the tools' results leave no room, she reads less of each."""
        most = 2 * MAX_RESULT
        while True:
            try:
                return self._speaker.write(work, _tail(work, most), **changes)
            except MessageTooLongError:
                if not work.tools or (most := most // 2) < _LEAST_RESULT:
                    raise


def _tail(work: Work, most: int) -> list[ChatMessage]:
    """The new message, and this turn's steps so far. Only her answer will enter the history."""
    steps = f"\n\n{prompts()['work_in_steps']}" * (work.kind == "reasoning")
    tail, uses = [ChatMessage("user", work.question.text + steps)], iter(work.tools)
    for round_ in work.rounds:
        if round_.then == "nudge":
            tail += [
                ChatMessage("assistant", round_.said, round_.thinking),
                ChatMessage("user", round_.told),
            ]
        elif round_.then != "answer":
            use = next(uses)
            result = (
                use.result if len(use.result) <= most else f"{use.result[:most]}\n[The rest is left out.]"
            )
            call = ToolCall(use.name, use.arguments)
            tail += [
                ChatMessage("assistant", round_.said, round_.thinking, (call,)),
                ChatMessage("tool", result, tool=use.name),
            ]
    return tail
