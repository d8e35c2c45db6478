"""What the user said in other chats that bears on a message, and what has not been read for facts yet."""

from dataclasses import dataclass
from datetime import datetime

from engine.behaviour import Behaviour
from engine.language.calendar import date_words
from engine.language.words import excerpt, sentences
from engine.memory.archive import Archive
from engine.memory.unread import Unread
from engine.prompt.needs import Need
from engine.types import Message

_FOUND, _UNREAD, _LINE = 4, 3, 300  # messages, messages, characters
_COVER_IF_ASKED, _COVER, _NEAR = 0.25, 0.5, 0.3
_IMPERSONAL = ("general", "write", "think", "math", "clock", "calendar", "summary")


@dataclass(frozen=True)
class PastChats:
    _archive: Archive
    _unread: Unread
    _behaviour: Behaviour

    def bearing_on(self, question: Message, need: Need) -> list[Message]:
        """Oldest first. Her own replies are no evidence, and nor is a bare question of the user's."""
        text, asked = question.text[:2000], need.word == "personal"
        wanted = not need.tools and need.word != "write" and self._behaviour.on("episodes")
        found = [
            each.message
            for each in (
                self._archive.search(text, 2 * _FOUND, without=[question.id], waiting=False) if wanted else ()
            )
            if each.cover >= (_COVER_IF_ASKED if asked else _COVER)
            and each.message.conversation != question.conversation
            and each.message.finish is None
            and not _only_asks(each.message.text)
        ][: _FOUND if asked or need.may_be_a_question else 1]
        unread = [
            each
            for each in self._unread.latest(question)
            if each.message.conversation != question.conversation
        ]
        near = self._unread.nearness(text, [each.message for each in unread])
        fresh = [
            each.message
            for each in unread
            if (each.message.id in near and (near[each.message.id].cosine or 0) >= _NEAR)
            or (wanted and not (each.reply and each.reply.context.get("need") in _IMPERSONAL))
        ]
        every = {each.text: each for each in (*found, *fresh[-_UNREAD:]) if each.text != question.text}
        return sorted(every.values(), key=lambda each: datetime.fromisoformat(each.time))


def dated_line(message: Message) -> str:
    day = date_words(datetime.fromisoformat(message.time).date())
    return f"{day}, {'I' if message.role == 'user' else 'you'} said: {excerpt(message.text, '', _LINE)}"


def _only_asks(text: str) -> bool:
    return text.endswith("?") and len(sentences(text)) == 1 and "," not in text
