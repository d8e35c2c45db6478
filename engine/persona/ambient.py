"""Passing thoughts on the last few turns. They are held in memory alone, and are never evidence."""

import re
from dataclasses import dataclass

from engine.language.tone import substance
from engine.memory.conversations import Conversations
from engine.memory.fact_records import FactRecords
from engine.persona.wording import checked_line

OPENING = "I wonder"
LASTS = 3
"""Turns."""
_MOST = 2


@dataclass(frozen=True)
class Musing:
    after: str
    """The reply that it followed."""
    text: str


class Ambient:
    def __init__(self, conversations: Conversations, facts: FactRecords) -> None:
        self._conversations = conversations
        self._facts = facts
        self._musings: list[Musing] = []
        self._hidden: set[str] = set()

    def current(self, leaf: str | None) -> list[str]:
        if self._musings and self._facts.hidden() != self._hidden:  # one may speak of what is now forgotten
            self.clear()
        recent = {each.id for each in self._conversations.thread(leaf, 2 * LASTS)} if self._musings else set()
        return [each.text for each in self._musings if each.text and each.after in recent][-_MOST:]

    def due(self, reply: str) -> bool:
        return all(each.after != reply for each in self._musings) and len(substance(self._theirs(reply))) > 1

    def add(self, reply: str, written: str) -> None:
        """It is kept only if it is one line about what the user said, which adds no name or number."""
        text, before = checked_line(OPENING + written, self._theirs(reply)), self.current(reply)
        tentative = re.match(rf"{OPENING} (?:if|whether|how|what|why|wh(?:en|ere|ich|o))\b", text)
        self._hidden = self._facts.hidden()
        self._musings = [
            *self._musings[-LASTS:],
            Musing(reply, text if tentative and text not in before else ""),
        ]

    def clear(self) -> None:
        self._musings = []

    def _theirs(self, reply: str) -> str:
        hidden = self._facts.hidden()
        thread = self._conversations.thread(reply, 2 * LASTS)
        return "\n".join(each.text[:600] for each in thread if each.role == "user" and each.id not in hidden)
