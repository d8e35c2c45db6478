"""Looking things up in past conversations and in the notes."""

from datetime import datetime

from engine.language.calendar import date_words
from engine.language.words import excerpt
from engine.memory.archive import Archive
from engine.notes.notes import Notes
from engine.notes.quotes import Quotes
from engine.tools.tool import Caller
from engine.types import Message

_HITS = 3
_HIT, _BESIDE = 300, 120  # characters


def _line(message: Message | None, query: str, most: int) -> str:
    return (
        f"{'You' if message.role == 'user' else 'Me'}: {excerpt(message.text, query, most)}"
        if message
        else ""
    )


class Lookups:
    def __init__(self, archive: Archive, notes: Notes, quotes: Quotes) -> None:
        self.archive = archive
        self.notes = notes
        self.quotes = quotes

    def search_history(self, caller: Caller, query: str) -> str:
        """Find what you and the user said in earlier conversations."""
        blocks, shown = list[str](), set[str]()
        for found in self.archive.search(query, 2 * _HITS, without=[caller.question.id]):
            if found.message.id not in shown and len(blocks) < _HITS:
                around = ((found.before, _BESIDE), (found.message, _HIT), (found.after, _BESIDE))
                shown |= {each.id for each, _ in around if each}
                day = date_words(datetime.fromisoformat(found.message.time).date())
                blocks.append(
                    "\n".join(filter(None, [day, *(_line(each, query, most) for each, most in around)]))
                )
        caller.quote(shown)
        return "\n\n".join(blocks) or "I found nothing about that in our conversations."

    def search_notes(self, caller: Caller, query: str) -> str:
        """Find passages in the user's own notes and documents."""
        found = self.notes.search(query, _HITS)
        caller.cite(each.source() for each in found)
        return (
            "\n\n".join(f"[{each.name}]\n{each.text}" for each in found)
            or "The notes say nothing about that."
        )
