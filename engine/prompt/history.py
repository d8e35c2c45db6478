"""Which of a conversation's messages may go into a prompt.

Old turns leave in large steps, because each step costs a fresh read of all that stays. The step is taken in
the pause after a reply where possible, and is remembered, so that the prompt's start holds across restarts.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from engine.behaviour import Behaviour
from engine.errors import DiskFullError
from engine.memory.conversations import Conversations
from engine.memory.fact_records import Fact, FactRecords
from engine.memory.summaries import Summaries
from engine.prompt.late_pins import LatePins
from engine.runtime.policy import ModelPolicy
from engine.store.store import Store
from engine.types import Message

_FEWEST_TOKENS_IN_A_MESSAGE = 4
_PAGE = 44  # messages: a few more than are usually summed up
_SUMMARY = 1200  # characters


def history_start_key(conversation: str | None) -> str:
    """In the store's local notes."""
    return f"window:{conversation}"


@dataclass(frozen=True)
class ChatHistory:
    messages: tuple[Message, ...] = ()
    summary: str = ""
    """Of what came before them."""
    pinned: tuple[Fact, ...] = ()
    late: Mapping[str, str] = field(default_factory=dict)
    """For the id of each fact that was pinned on the way, that of the reply at which it was."""


@dataclass(frozen=True)
class HistoryReader:
    _store: Store
    _conversations: Conversations
    _facts: FactRecords
    _summaries: Summaries
    _behaviour: Behaviour

    def read(
        self,
        conversation: str | None,
        leaf: str | None,
        policy: ModelPolicy,
        pinned: Sequence[Fact],
        without: Collection[str] = (),
    ) -> ChatHistory:
        """Up to `leaf`. `without` names turns to leave out."""
        context = policy.abilities.context
        messages, summed = self._since_last_step(conversation, leaf, context)
        hidden = {*self._facts.hidden(), *without}
        if not policy.capable:  # it copies code's manner, and would cite notes that it never read
            hidden |= {message.parent for message in messages if message.by_code and message.parent}
        most = min(_SUMMARY, context // 3)
        shown = tuple(message for message in messages if not message.is_among(hidden))
        return ChatHistory(
            shown,
            self._summaries.text(conversation, summed, most) if conversation and summed else "",
            tuple(pinned),
            LatePins(self._store).after(conversation, shown, pinned) if policy.capable else {},
        )

    def sum_up(self, conversation: str | None, leaf: str | None, context: int) -> bool:
        """What has left the prompt, or is due to. False if there was nothing to."""
        if conversation is None or (longest := self._behaviour.get("compact_after")) == "off":
            return False
        history, summed = self._since_last_step(conversation, leaf, context)
        start = len(history) - max(int(longest) // 3, 2) if len(history) > int(longest) else 0
        upto = next((each.parent for each in history[start:] if each.role == "user" or not start), None)
        if upto is None or upto == summed:
            return False
        self._summaries.make(conversation, upto)
        return True

    def start_at(self, conversation: str | None, message: str, context: int) -> None:
        key = history_start_key(conversation)
        with suppress(DiskFullError):
            self._store.set_local(key, {**(self._store.local(key) or {}), str(context): message})

    def _since_last_step(
        self, conversation: str | None, leaf: str | None, context: int
    ) -> tuple[list[Message], str | None]:
        """The messages since the last step or summary, and the message at which that summary ends."""
        start = (self._store.local(history_start_key(conversation)) or {}).get(str(context))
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
