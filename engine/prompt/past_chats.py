"""What the user said in other chats that bears on a message, and what has not been read for facts yet."""

from dataclasses import dataclass
from datetime import datetime

from engine.behaviour import Behaviour
from engine.language.calendar import date_words
from engine.language.words import only_asks, shortened
from engine.memory.archive import Archive
from engine.memory.fact_finder import has_a_topic
from engine.memory.fact_records import FactRecords
from engine.memory.unread import Unread
from engine.prompt.needs import Need
from engine.types import Message

_FOUND, _UNREAD, _LINE, _SEARCHED = 4, 3, 300, 2000  # messages, messages, characters, characters
_COVER_IF_ASKED, _COVER, _NEAR = 0.25, 0.5, 0.3
_IMPERSONAL = ("write", "think", "math", "clock", "calendar", "summary")


@dataclass(frozen=True)
class PastChats:
    _archive: Archive
    _unread: Unread
    _facts: FactRecords
    _behaviour: Behaviour

    def bearing_on(self, question: Message, need: Need, *, outside: bool) -> list[Message]:
        """Oldest first. `outside` is for a model on another machine, which gets only what is close."""
        found = [*self._searched(question, need), *self._not_read_yet(question, need, outside)]
        outdated = self._facts.outdated([each.id for each in found])
        every = {each.text: each for each in found if each.text != question.text and each.id not in outdated}
        return sorted(every.values(), key=lambda each: datetime.fromisoformat(each.time))

    def _searched(self, question: Message, need: Need) -> list[Message]:
        """Her own replies are no evidence, and nor is a bare question of the user's."""
        if need.tools or need.word == "write" or not self._behaviour.on("episodes"):
            return []
        text, asked = question.text[:_SEARCHED], need.word == "personal"
        return [
            each.message
            for each in self._archive.search(text, 2 * _FOUND, without=[question.id], waiting=False)
            if each.cover >= (_COVER_IF_ASKED if asked else _COVER)
            and each.message.conversation != question.conversation
            and each.message.finish is None
            and not only_asks(each.message.text)
        ][: _FOUND if asked or need.may_be_a_question else 1]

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
    day = date_words(datetime.fromisoformat(message.time).date())
    return f"{day}, {'I' if message.role == 'user' else 'you'} said: {shortened(message.text, _LINE)}"
