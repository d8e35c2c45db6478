"""The model's side of a turn: think, call a tool, read its result, and in the end answer."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from engine.errors import InputError, LunaError, MessageTooLongError
from engine.inference.seam import ChatMessage, ToolCall
from engine.language.words import plainly_english, stems
from engine.review.promises import announced_step
from engine.tools.toolbox import ACTING, CHAINED, OWN, Toolbox
from engine.turn.call_prompt import call_request, with_given
from engine.turn.needs import both_ends, need_from
from engine.turn.prompts import prompts
from engine.turn.speaker import Pass, Speaker
from engine.turn.steps import calls_of, tail_of
from engine.turn.work import MAX_RESULT, Work
from engine.types import Kind, Round, Step, Text, Thinking, Token

MAX_ROUNDS = 6
"""Passes that may call tools. One more has to answer."""
_MOST_CALLS = 4  # in one pass
_LEAST_RESULT = 200
_VERDICT = 8  # tokens
_ASKED = 1000  # characters of each end of a message
_SHORT_REQUEST = 160  # characters
_READING = ("get_datetime", "calculate", "list_reminders", "read_file", "search_history", "search_notes")
_PICKS = {"change_reminder": "which", "forget_fact": "fact"}
"""The argument that picks from a list."""
_NOT_FOR_CODE = ("web_search", "set_reminder", "change_reminder")
_NO_ANSWER = "I kept reaching for tools and never got to an answer. Could you ask it another way?"


@dataclass(frozen=True)
class Start:
    """The beginning of an earlier answer, for her to carry on from."""

    tokens: tuple[Token, ...] = ()
    thinking: str = ""
    complete: bool = False
    """The user picked the end of the reply, so there is nothing to add."""


def permitted(kind: Kind, tool: str) -> bool:
    """The whole list never changes, so what a kind of message rules out is refused instead."""
    if kind in ("small_talk", "reasoning"):
        return kind == "reasoning" and tool == "calculate"
    return kind != "code" or tool not in _NOT_FOR_CODE


def _picks_nothing(work: Work, call: ToolCall) -> bool:
    """Made to call, a model picks from its list. Unless it was sure, the user must have named it."""
    if call.name not in _PICKS:
        return False
    picked, text = stems(str(call.arguments.get(_PICKS[call.name], ""))), work.question.text
    spoken_of = stems(f"{text} {work.previous.text if work.previous else ''}")
    return not picked or not (picked & spoken_of or work.need.sure or not plainly_english(text))


def _own_report(work: Work) -> str:
    """A tool's own words are quick and true. They are English, and would leave a question unanswered."""
    text, acted = work.question.text, any(use.name in ACTING for use in work.tools)
    if not all(use.status == "done" and use.name in (*ACTING, "list_reminders") for use in work.tools):
        return ""
    fits = plainly_english(text) and len(text) <= _SHORT_REQUEST and not (acted and "?" in text)
    return "\n".join(use.result for use in work.tools) if fits else ""


class Rounds:
    def __init__(self, speaker: Speaker, tools: Toolbox, background: Callable[[Work], str]) -> None:
        """`background` is what a pass that only calls should know, besides the message."""
        self._speaker = speaker
        self._tools = tools
        self._background = background

    def run(self, work: Work, begun: Pass | None = None) -> str | None:
        """Leaves her answer in `work`. Returns words of code's own if they stand for it.

        `begun` is a first pass that is already written.
        """
        if work.tool_mode == "all":
            return self._with_every_tool(work, begun)
        if work.tool_mode == "needed" and work.need.tools:
            self._call_apart(work)
            if report := _own_report(work):
                return report
        written = self._write(work, may_call=False)
        if written.calls and not written.text.strip():  # with no tool in view, a call is dropped
            written = self._write(work, may_call=False, afresh=True)
        if written.calls and not written.text.strip():
            return _NO_ANSWER
        self._answered(work, written)
        return None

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
        first, *rest = tail_of(work, MAX_RESULT)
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
        return self._speaker.quietly(work, tail_of(work, MAX_RESULT), **changes)

    def _call_apart(self, work: Work, ruled_out: tuple[str, ...] = ()) -> None:
        """Call the tools that the message needs, in passes that see nothing else."""
        names = work.need.tools
        specs = [tool.spec for name, tool in self._tools.offered().items() if name in names]
        text = with_given(self._background(work), both_ends(work.question.text, _ASKED))
        chained = any(name in CHAINED or name not in OWN for name in names)
        for number in range(MAX_ROUNDS if chained else 2):
            work.emit(Step(names[0] if len(names) == 1 and not number else "choosing"))
            if len(specs) == 1 and not specs[0].parameters.get("properties") and not number:
                written = Pass(calls=[ToolCall(names[0], {})])
            else:
                steps = list(calls_of(work, MAX_RESULT)) if number else []
                written = self._speaker.aside(work, call_request(specs, text, steps))
            if not written.calls or work.stop.is_set():
                return
            if not (calls := [call for call in written.calls if not _picks_nothing(work, call)]):
                ruled_out += names
                work.need = need_from(work.need.odds, self._tools.offered(work.capsule.memory), ruled_out)
                return self._call_apart(work, ruled_out) if work.need.tools else None
            self._use(work, Pass(calls=calls), names)
            # Told that an action's details are missing, a small model makes them up.
            mendable = work.tools[-1].status == "failed" and not ACTING & set(names)
            if work.tools[-1].status == "refused" or not (chained or mendable):
                return

    def _with_every_tool(self, work: Work, begun: Pass | None) -> str | None:
        must_call = ""
        for number in range(MAX_ROUNDS + 1):
            may_call = work.kind != "small_talk" and number < MAX_ROUNDS
            written = begun or self._write(work, may_call=may_call, must_call=must_call)
            begun, must_call = None, ""
            if written.end.reason == "stopped" or not written.calls or self._needless(work, written):
                if not (must_call := self._untaken(work, written) if may_call else ""):
                    self._answered(work, written)
                    return None
                work.rounds.append(
                    Round(written.thinking, "nudge", said=written.text, told=prompts()["nudge"])
                )
                work.emit(Step("nudge"))
            else:
                self._use(work, written, work.shown_tools, may_call=may_call)
        return _NO_ANSWER

    def _use(self, work: Work, written: Pass, shown: tuple[str, ...], *, may_call: bool = True) -> None:
        for index, call in enumerate(written.calls[:_MOST_CALLS]):
            before = Pass() if index else written
            work.rounds.append(Round(before.thinking, call.name or "unreadable", said=before.text.strip()))
            with suppress(LunaError):  # it is in the record, which she reads next
                work.use(
                    work.rounds[-1].then, call.arguments, partial(self._call, work, call, shown, may_call)
                )

    @staticmethod
    def _answered(work: Work, written: Pass) -> None:
        work.tokens, work.unmeasured, work.finish = written.tokens, written.unmeasured, written.end.reason
        work.rounds.append(Round(written.thinking, "answer", written.end.thinking_closed))

    @staticmethod
    def _needless(work: Work, written: Pass) -> bool:
        """Whether she has answered, and then gone on to calls that the message has no use for."""
        if not written.text.strip() or announced_step(written.text, work.shown_tools):
            return False
        return work.need.plain or not any(
            call.name in work.shown_tools and permitted(work.kind, call.name) for call in written.calls
        )

    @staticmethod
    def _untaken(work: Work, written: Pass) -> str:
        """The tool of a step that she ended by announcing. She is told once, and acts only if asked to."""
        if written.end.reason != "complete" or any(round_.then == "nudge" for round_ in work.rounds):
            return ""
        if any(use.status == "refused" for use in work.tools):
            return ""
        done = [use.name for use in work.tools if use.status == "done"]
        open_to_her = [
            name
            for name in work.shown_tools
            if permitted(work.kind, name)
            and name not in done
            and (name in _READING or name in work.need.tools)
        ]
        return announced_step(written.text, open_to_her) or ""

    def _call(self, work: Work, call: ToolCall, shown: tuple[str, ...], may_call: bool) -> str:
        tool = self._tools.offered().get(call.name) if call.name in shown else None
        if call.error or tool is None:
            raise InputError(
                call.error or f"There is no tool {call.name!r}. The tools are: {', '.join(shown)}."
            )
        ruled_out = work.tool_mode == "all" and not permitted(work.kind, call.name)
        if work.stop.is_set() or not may_call or ruled_out:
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
                return self._speaker.write(work, tail_of(work, most), **changes)
            except MessageTooLongError:
                if not work.tools or (most := most // 2) < _LEAST_RESULT:
                    raise
