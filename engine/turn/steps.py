"""The new message and this turn's steps so far, as a prompt has them. Only her answer enters the history."""

from collections.abc import Iterator

from engine.inference.seam import ChatMessage, ToolCall
from engine.language.words import shortened
from engine.turn.prompts import prompts
from engine.turn.work import Work
from engine.types import LUNA, ToolUse

_SAMPLE = 30  # characters of the message, to show its language


def tail_of(work: Work, most: int) -> list[ChatMessage]:
    """`most` is the characters kept of each result. A model that is shown no tools is shown no calls."""
    text = work.question.text + f"\n\n{prompts()['work_in_steps']}" * (work.kind == "reasoning")
    if work.tool_mode == "all":
        return [ChatMessage("user", text), *calls_of(work, most)]
    last = {use.name: use for use in work.tools}
    notes = [
        prompts()["done" if use.status == "done" else "not_done"].format(
            tool=use.name.replace("_", " "), result=_cut(use, most)
        )
        for use in work.tools
        if use.status == "done" or last[use.name] is use
    ]
    if notes:  # they come last, or she works it out again
        notes.append(prompts()["report"].format(words=shortened(work.question.text, _SAMPLE)))
    elif work.need.word == "personal":
        notes.append(prompts()["personal"])
    elif work.need.word == "sharing" and work.capsule.name == LUNA and "question" not in work.coaching:
        text = text if "?" in text else f"{prompts()['listen']}\n\n{text}"
    return [ChatMessage("user", "\n\n".join([text, *notes]))]


def calls_of(work: Work, most: int) -> Iterator[ChatMessage]:
    uses = iter(work.tools)
    for round_ in work.rounds:
        if round_.then == "nudge":
            yield ChatMessage("assistant", round_.said, round_.thinking)
            yield ChatMessage("user", round_.told)
        elif round_.then != "answer":
            use = next(uses)
            yield ChatMessage("assistant", round_.said, round_.thinking, (ToolCall(use.name, use.arguments),))
            yield ChatMessage("tool", _cut(use, most), tool=use.name)


def _cut(use: ToolUse, most: int) -> str:
    return use.result if len(use.result) <= most else f"{use.result[:most]}\n[The rest is left out.]"
