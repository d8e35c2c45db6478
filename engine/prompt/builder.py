"""Putting a prompt together. These functions read nothing and change nothing."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import cycle, pairwise

from engine.errors import MessageTooLongError
from engine.inference.seam import ChatMessage, Request
from engine.language.calendar import date_words
from engine.language.words import shortened
from engine.prompt.history import ChatHistory
from engine.prompt.inputs import TurnInput
from engine.prompt.needs import Need
from engine.prompt.recall import as_pinned
from engine.prompt.steps import TurnStep, as_messages, cut_result
from engine.prompt.texts import prompts
from engine.runtime.policy import ToolMode
from engine.types import LUNA, Kind, Message

Count = Callable[[Request], int]
"""The length of a request's prompt, in tokens."""
KEPT_SHARE = 0.65
"""How much of the room for history is still in use once old turns have left."""
_LEAST_REPLY = 64
_SAMPLE = 30  # characters of the message, to show its language


def new_messages(
    turn: TurnInput,
    kind: Kind,
    need: Need,
    steps: Sequence[TurnStep],
    tools: ToolMode,
    coaching: str,
    most: int,
    *,
    noted: bool,
) -> list[ChatMessage]:
    """The user's message and the steps since. `most` is the characters kept of each result.

    It is `noted` if she is given notes: told then that she may not know, she says so with the answer in view.
    """
    text = turn.text + f"\n\n{prompts()['work_in_steps']}" * (kind == "reasoning")
    if tools == "all":
        return [ChatMessage("user", text), *as_messages(steps, most)]
    uses = [step.use for step in steps if step.use]
    if need.turns_on_the_date and not any(use.status == "done" for use in uses):
        today = date_words(datetime.fromisoformat(turn.question.time).date())
        text = f"{prompts()['today'].format(day=today)}\n\n{text}"
    last = {use.name: use for use in uses}
    notes = [  # a model that is shown no tools is shown no calls
        prompts()["done" if use.status == "done" else "not_done"].format(
            tool=use.name.replace("_", " "), result=cut_result(use.result, most)
        )
        for use in uses
        if use.status == "done" or last[use.name] is use
    ]
    if notes:  # they come last, or she works it out again
        notes.append(prompts()["report"].format(words=shortened(turn.text, _SAMPLE)))
    elif need.word == "personal" and noted:
        notes.append(prompts()["noted_down"])
    elif need.word in ("personal", "weather", "outside"):
        notes.append(prompts()[need.word])
    elif need.word == "sharing" and turn.persona.name == LUNA and "question" not in coaching:
        text = text if "?" in text else f"{prompts()['listen']}\n\n{text}"
    return [ChatMessage("user", "\n\n".join([text, *notes]))]


def build_prompt(
    base: Request, history: ChatHistory, tail: Sequence[ChatMessage], context: int, count: Count
) -> tuple[Request, str | None]:
    """`base`, as much of the history as fits, and `tail`. With no tail, room is left for a message.

    The second value is the message at which the history now starts, if old turns had to leave.
    """
    limit = context - min(base.max_tokens, context // 4) - (0 if tail else context // 16)
    system, *rest = base.messages
    if history.summary:
        system = replace(
            system, text=f"{system.text}\n\n{prompts()['summary'].format(summary=history.summary)}"
        )

    def request(messages: Sequence[Message]) -> Request:
        opening, read = _with_late_pins(system, history, messages)
        stable = (opening, *rest, *read)
        return replace(base, messages=(*stable, *tail), stable=len(stable))

    def fits(messages: Sequence[Message], tokens: float) -> bool:
        return count(request(messages)) <= tokens

    # A message that was too long to answer must not push out everything before it.
    kept = [
        message
        for message, after in zip(history.messages, [*history.messages[1:], None], strict=False)
        if message.text
        and (message.role != "user" or (after and after.role != "user") or fits([message], limit))
    ]
    if fits(kept, limit):
        return request(kept), None
    if tail and (alone := count(request([]))) > context - _LEAST_REPLY:
        raise MessageTooLongError(
            f"That message is too long for this model: it needs {alone + _LEAST_REPLY:,} tokens of "
            f"context, and there are {context:,}. Send it in parts, or raise the model's context."
        )
    starts = [index for index, message in enumerate(kept) if message.role == "user"]
    first = bisect_left(starts, True, key=lambda start: fits(kept[start:], limit * KEPT_SHARE))
    if first == len(starts) and starts and fits(kept[starts[-1] :], context - _LEAST_REPLY * 4):
        first -= 1  # the last exchange stays if it possibly can
    kept = kept[starts[first] :] if first < len(starts) else []
    return request(kept), kept[0].id if kept else None


def _with_late_pins(
    system: ChatMessage, history: ChatHistory, kept: Sequence[Message]
) -> tuple[ChatMessage, list[ChatMessage]]:
    """Each moves from her instructions to the user's message in the turn at which it was pinned."""
    read = list(_as_read(kept))
    asked = {reply.id: at for at, (said, reply) in enumerate(pairwise(kept)) if said.role == "user"}
    whole = f"\n\n{as_pinned(history.pinned)}"
    if not history.late or not asked.keys() >= set(history.late.values()) or whole not in system.text:
        return system, read
    for reply in dict.fromkeys(history.late.values()):
        facts = as_pinned([each for each in history.pinned if history.late.get(each.id) == reply])
        read[asked[reply]] = ChatMessage("user", f"{read[asked[reply]].text}\n\n({facts})")
    early = as_pinned([each for each in history.pinned if each.id not in history.late])
    return replace(system, text=system.text.replace(whole, early and f"\n\n{early}", 1)), read


def _as_read(history: Sequence[Message]) -> Iterator[ChatMessage]:
    """Code's report may name an outdated fact, and a model would copy its form with nothing saved."""
    stand_ins = cycle(prompts()["noted"].splitlines())
    for message in history:
        changed = message.by_code and any(
            use.name.endswith("_fact") or (use.name, use.status) == ("update_project", "done")
            for use in message.tools
        )
        yield ChatMessage(message.role, next(stand_ins) if changed else message.answer)
