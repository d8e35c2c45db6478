"""The log of her thoughts on whether to write first."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from engine.memory.learned import Item, Learned, common
from engine.store.change import new_id


@dataclass(frozen=True)
class Deliberation(Item):
    subject: str
    """The id of the episode or project that it was about."""
    held: str
    """Why she sent nothing."""
    sent: str | None
    """The id of her message."""


class Thoughts(Learned[Deliberation]):
    kind, longest = "thought", 400

    def add(
        self, text: str, subject: str, messages: Sequence[str], held: str, sent: str | None
    ) -> Deliberation:
        fields = {"messages": list(messages), "subject": subject, "held": held, "sent": sent}
        return self._create(new_id(), text, [subject, *messages], **fields)

    def _read(self, row: Any) -> Deliberation:
        return Deliberation(*common(row), row.subject, row.held or "", row.sent)
