"""What the user said in other chats that bears on a message, and what has not been read for facts yet."""

from dataclasses import dataclass
from datetime import datetime

from engine.behaviour import Behaviour
from engine.language.calendar import date_words
from engine.language.dated_words import with_dates
from engine.language.words import only_asks, shortened
from engine.memory.archive import Archive
from engine.memory.fact_finder import has_a_topic
from engine.memory.fact_records import FactRecords
from engine.memory.unread import Unread
from engine.prompt.needs import Need
from engine.types import Message

_FOUND, _FOUND_IF_ASKED, _UNREAD = 4, 7, 3  # messages
_LINE, _SEARCHED = 300, 2000  # characters
_COVER_IF_ASKED, _COVER, _NEAR = 0.25, 0.5, 0.3
_IMPERSONAL = ("write", "think", "math", "clock", "calendar", "summary")


@dataclass(frozen=True)
class PastChats:
    _archive: Archive
    _unread: Unread
    _facts: FactRecords
    _behaviour: Behaviour

    def bearing_on(self, question: Message, need: Need, *, outside: bool, noted: bool) -> list[Message]:
        """Oldest first. A model `outside` this device gets only what is close. So does one with notes."""
        found = self._searched(question, need, only_close=outside or noted)
        found += self._not_read_yet(question, need, outside)
        outdated = self._facts.outdated([each.id for each in found])
        every = {each.text: each for each in found if each.text != question.text and each.id not in outdated}
        return sorted(every.values(), key=lambda each: datetime.fromisoformat(each.time))

    def _searched(self, question: Message, need: Need, *, only_close: bool) -> list[Message]:
        """Her own replies are no evidence, and nor is a bare question of the user's."""
        if need.tools or need.word == "write" or not self._behaviour.on("episodes"):
            return []
        text, asked = question.text[:_SEARCHED], need.word == "personal"
        found = [
            each
            for each in self._archive.search(text, 2 * _FOUND_IF_ASKED, without=[question.id], waiting=False)
            if each.message.conversation != question.conversation
            and each.message.finish is None
            and not only_asks(each.message.text)
        ]
        widely = need.may_be_personal and need.word in ("personal", "general") and not only_close
        close = [each for each in found if each.cover >= (_COVER_IF_ASKED if asked or widely else _COVER)]
        if close and widely:  # an answer seldom has the words of its question
            return [each.message for each in found[:_FOUND_IF_ASKED]]
        return [each.message for each in close[: _FOUND if asked or need.may_be_a_question else 1]]

    def _not_read_yet(self, question: Message, need: Need, outside: bool) -> list[Message]:
        """Nothing shows yet that "peanuts make my throat close" bears on dinner, so a topic is enough."""
        text = question.text[:_SEARCHED]
        unread = [
            each
            for each in self._unread.latest(question)
            if each.message.conversation != question.conversation and not only_asks(each.message.text)
        ]
        near = self._unread.nearness(text, [each.message for each in unread])
        any_may_matter = not (outside or need.tools) and (need.word == "personal" or has_a_topic(text))
        return [
            each.message
            for each in unread
            if (each.message.id in near and (near[each.message.id].cosine or 0) >= _NEAR)
            or (any_may_matter and not (each.reply and each.reply.context.get("need") in _IMPERSONAL))
        ][-_UNREAD:]


def dated_line(message: Message) -> str:
    day, who = datetime.fromisoformat(message.time).date(), "I" if message.role == "user" else "you"
    return f"{date_words(day)}, {who} said: {with_dates(shortened(message.text, _LINE), day)}"
