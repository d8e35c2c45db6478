"""Facts that were pinned in the middle of a chat.

Put among her instructions, one would cost a fresh read of the whole chat. So it stands where the chat had got
to, until that place leaves the prompt.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from engine.errors import DiskFullError
from engine.memory.fact_records import Fact
from engine.store.store import Store
from engine.types import Message


def pins_key(conversation: str | None) -> str:
    """In the store's local notes: for each pinned fact's id, the reply at which it was pinned, if any."""
    return f"pins:{conversation}"


@dataclass(frozen=True)
class LatePins:
    _store: Store

    def after(self, chat: str | None, history: Sequence[Message], pinned: Sequence[Fact]) -> dict[str, str]:
        """For the id of each late fact, that of the reply at which it was pinned."""
        if not chat:
            return {}
        before, replies = self._store.local(pins_key(chat)), [m.id for m in history if m.role == "assistant"]
        now = dict.fromkeys((fact.id for fact in pinned), "")
        # If anything else has changed, the chat is read again in any case.
        if before is not None and before.keys() <= now.keys() and set(before.values()) <= {"", *replies}:
            now = dict.fromkeys(now, replies[-1] if replies else "") | before
        if now != before:
            with suppress(DiskFullError):
                self._store.set_local(pins_key(chat), now)
        return {fact: reply for fact, reply in now.items() if reply}
