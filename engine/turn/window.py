"""Which of a conversation's messages go into the prompt.

Old turns leave in large steps, because each step costs a fresh read of all that stays. The step is taken in
the pause after a reply where possible, and is remembered, so that the prompt's start holds across restarts.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import cycle

from engine.behaviour import Behaviour
from engine.errors import DiskFullError, MessageTooLongError
from engine.inference.seam import ChatMessage, ChatModel, Request, capable
from engine.memory.conversations import Conversations
from engine.memory.fact_book import FactBook
from engine.memory.summaries import Summaries
from engine.store.store import Store
from engine.turn.prompts import prompts
from engine.types import Message

KEPT_SHARE = 0.65
"""How much of the room for history is still in use after a step."""
_FEWEST_TOKENS_IN_A_MESSAGE = 4
_LEAST_REPLY = 64
_PAGE = 44  # messages: a few more than are usually summed up
_SUMMARY = 1200  # characters


class Window:
    def __init__(
        self,
        store: Store,
        conversations: Conversations,
        facts: FactBook,
        summaries: Summaries,
        behaviour: Behaviour,
    ) -> None:
        self._store = store
        self._conversations = conversations
        self._facts = facts
        self._summaries = summaries
        self._behaviour = behaviour

    def compact(self, model: ChatModel, base: Request, conversation: str | None, leaf: str | None) -> Request:
        """As `fit`, for an idle moment: it first sums up what has left the prompt, or is due to."""
        request, longest = self.fit(model, base, conversation, leaf, []), self._behaviour.get("compact_after")
        if conversation is None or longest == "off":
            return request
        history, summed = self._history(conversation, leaf, model.abilities.context)
        start = len(history) - max(int(longest) // 3, 2) if len(history) > int(longest) else 0
        upto = next(
            (message.parent for message in history[start:] if message.role == "user" or not start), None
        )
        if upto is None or upto == summed:
            return request
        self._summaries.make(conversation, upto)
        return self.fit(model, base, conversation, leaf, [])

    def fit(
        self,
        model: ChatModel,
        base: Request,
        conversation: str | None,
        leaf: str | None,
        tail: Sequence[ChatMessage],
        without: Collection[str] = (),
    ) -> Request:
        """`base` with the history that ends at `leaf`, then `tail`. `without` names turns to leave out.

        With no tail, room is left for a message of ordinary length.
        """
        context = model.abilities.context
        limit = context - min(base.max_tokens, context // 4) - (0 if tail else context // 16)
        history, summed = self._history(conversation, leaf, context)
        opening = base.messages
        if conversation and summed:
            summary = self._summaries.text(conversation, summed, min(_SUMMARY, context // 3))
            system = f"{opening[0].text}\n\n{prompts()['summary'].format(summary=summary)}"
            opening = (replace(opening[0], text=system), *opening[1:])

        def request(history: Sequence[Message]) -> Request:
            stable = (*opening, *_as_read(history))
            return replace(base, messages=(*stable, *tail), stable=len(stable))

        def fits(history: Sequence[Message], tokens: float) -> bool:
            return model.count(request(history)) <= tokens

        hidden = {*self._facts.hidden(), *without}
        if not capable(model.abilities):  # it copies code's manner, and would cite notes that it never read
            hidden |= {message.parent for message in history if message.by_code and message.parent}
        history = [message for message in history if not message.is_among(hidden)]
        # A message that was too long to answer must not push out everything before it.
        history = [
            message
            for message, after in zip(history, [*history[1:], None], strict=False)
            if message.text
            and (message.role != "user" or (after and after.role != "user") or fits([message], limit))
        ]
        if not fits(history, limit):
            if tail and (alone := model.count(request([]))) > context - _LEAST_REPLY:
                raise MessageTooLongError(
                    f"That message is too long for this model: it needs {alone + _LEAST_REPLY:,} tokens of "
                    f"context, and there are {context:,}. Send it in parts, or raise the model's context."
                )
            starts = [index for index, message in enumerate(history) if message.role == "user"]
            first = bisect_left(starts, True, key=lambda start: fits(history[start:], limit * KEPT_SHARE))
            if first == len(starts) and starts and fits(history[starts[-1] :], context - _LEAST_REPLY * 4):
                first -= 1  # the last exchange stays if it possibly can
            history = history[starts[first] :] if first < len(starts) else []
            if history:
                self._start_at(conversation, history[0].id, context)
        return request(history)

    def _start_at(self, conversation: str | None, message: str, context: int) -> None:
        key = f"window:{conversation}"
        with suppress(DiskFullError):
            self._store.set_local(key, {**(self._store.local(key) or {}), str(context): message})

    def forget(self, conversation: str) -> None:
        self._store.set_local(f"window:{conversation}", None)

    def _history(
        self, conversation: str | None, leaf: str | None, context: int
    ) -> tuple[list[Message], str | None]:
        """The messages since the last step or summary, and the message at which that summary ends."""
        start = (self._store.local(f"window:{conversation}") or {}).get(str(context))
        summing = conversation and self._behaviour.get("compact_after") != "off"
        ends = self._summaries.ends(conversation) if conversation and summing else set()
        messages: list[Message] = []
        # With neither on this branch, it goes as far back as could possibly fit.
        most = context // _FEWEST_TOKENS_IN_A_MESSAGE
        while leaf and len(messages) < most and (page := self._conversations.thread(leaf, _PAGE)):
            for at, message in reversed(list(enumerate(page))):
                if message.id == start or message.parent in ends:
                    return page[at:] + messages, message.parent if message.parent in ends else None
            messages, leaf = page + messages, page[0].parent
        return messages, None


def _as_read(history: Sequence[Message]) -> Iterator[ChatMessage]:
    """Code's report names the outdated fact, and a model would copy it with nothing saved."""
    stand_ins = cycle(prompts()["noted"].splitlines())
    for message in history:
        changed = message.by_code and any(use.name.endswith("_fact") for use in message.tools)
        yield ChatMessage(message.role, next(stand_ins) if changed else message.answer)
