"""Lessons: a line each on how to behave, with the turns that taught it."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from peewee import SQL

from engine.language.tone import corrects, finds_it_wordy, substance
from engine.memory.conversations import as_message
from engine.memory.learned import Item, Learned, common
from engine.paths import ASSETS
from engine.store.change import id_of
from engine.store.tables import ConversationRow, LessonRow, MessageRow
from engine.types import LUNA, Message

MOST_GIVEN, MOST_TURNS = 2, 20
_COMPARED = 200  # replies on each side of a lesson
_VAGUE = "tell explain know think give make like want need get say thing"


@cache
def causes() -> dict[str, dict[str, str]]:
    return tomllib.loads((ASSETS / "lessons.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Lesson(Item):
    persona: str
    cause: str
    turns: tuple[str, ...]


@dataclass(frozen=True)
class Judged:
    """A reply of the model's, and what was wrong with it, if anything was."""

    question: Message
    reply: Message
    causes: tuple[str, ...]


@dataclass(frozen=True)
class Trend:
    """How many replies had the fault, and how many there were."""

    before: tuple[int, int]
    since: tuple[int, int]

    def words(self) -> str:
        (was, of), (now, among) = self.before, self.since
        figures = f"{was} of {of} replies before, {now} of {among} since"
        if among < 10 or not of:
            return f"Too soon to tell: {figures}"
        return f"{'Rarer' if now * of < was * among else 'No rarer'}: {figures}"


def _causes(reply: Message, answers: Sequence[str]) -> tuple[str, ...]:
    found = {flag["name"] for flag in reply.flags}
    if reply.hedged or "low_confidence" in found:
        found.add("unsure")
    if reply.mark == "right":
        found -= {"unsure", "ungrounded", "guessed"}
    said = {
        "wrong": reply.mark == "wrong",
        "corrected": reply.mark is None and any(map(corrects, answers)),
        # "Shorter" about a draft is about that draft.
        "wordy": reply.context.get("need") != "write" and any(map(finds_it_wordy, answers)),
    }
    return tuple(cause for cause in causes() if cause in found or said.get(cause))


class Lessons(Learned[Lesson]):
    kind, longest = "lesson", 200

    def bearing_on(self, text: str, persona: str, *, closely: bool = False) -> list[Lesson]:
        """With `closely`, only one, and only on the very subject of a turn behind it."""
        own = [each for each in self.all() if each.on and each.persona == persona]
        if not own or not (said := substance(text) - substance(_VAGUE)):
            return []
        ids = [id_ for each in own for id_ in each.messages]
        query = MessageRow.select(MessageRow.id, MessageRow.text).where(MessageRow.id.in_(ids))
        shared = {id_: said & substance(asked or "") for id_, asked in self._store.read(query.tuples())}

        def nearness(lesson: Lesson) -> float:
            most = max((len(shared.get(id_, ())) for id_ in lesson.messages), default=0)
            cue = causes().get(lesson.cause, {}).get("bears")
            cued = bool(cue and not closely and re.search(cue, text[:2000], re.IGNORECASE))
            return most * (most > 1 or 2 * most >= len(said)) + cued / 2

        return sorted(filter(nearness, own), key=nearness, reverse=True)[: 1 if closely else MOST_GIVEN]

    def judged(self, limit: int, *conditions: Any) -> list[Judged]:
        """The model's latest replies to messages that said something, oldest first."""
        binned = ConversationRow.select(ConversationRow.id).where(ConversationRow.binned.is_null(False))
        query = MessageRow.select().where(
            SQL("+model IS NOT NULL"),  # with the plus, SQLite walks back by position and stops early
            MessageRow.text != "",
            MessageRow.conversation.not_in(binned),
            *conditions,
        )
        replies = list(
            map(as_message, self._store.read(query.order_by(MessageRow.position.desc()).limit(limit)))
        )
        near = MessageRow.id.in_([each.parent for each in replies])
        near |= MessageRow.parent.in_([each.id for each in replies])
        theirs = {row.id: as_message(row) for row in self._store.read(MessageRow.select().where(near))}
        answers: dict[str | None, list[str]] = {}
        for each in theirs.values():
            answers.setdefault(each.parent, []).append(each.text)
        hidden = self._facts.hidden()
        return [
            Judged(asked, reply, _causes(reply, answers.get(reply.id, ())))
            for reply in reversed(replies)
            if (asked := theirs.get(reply.parent or ""))
            and asked.id not in hidden
            and (substance(asked.text) or (asked.text.endswith("?") and " " in asked.text))
        ]

    def behind(self, turns: Sequence[str]) -> list[Judged]:
        """Those of them that are still to be seen."""
        return self.judged(len(turns), MessageRow.id.in_(list(turns)))

    def trend(self, lesson: Lesson) -> Trend:
        position = self._store.find("lesson", lesson.id).position
        own = MessageRow.persona >> (None if lesson.persona == LUNA else lesson.persona)
        sides = (
            self.judged(_COMPARED, own, side)
            for side in (MessageRow.position <= position, MessageRow.position > position)
        )
        return Trend(*((sum(lesson.cause in each.causes for each in side), len(side)) for side in sides))

    def about(self, persona: str, cause: str) -> Lesson | None:
        return next(iter(self._select((LessonRow.persona == persona) & (LessonRow.cause == cause))), None)

    def was_erased(self, cause: str, turns: Sequence[Judged]) -> bool:
        """Whether the user erased the lesson of these turns. Only a new one brings it back."""
        return turns[-1].reply.id in (self._store.local(f"unlearned:{cause}") or ())

    def erase(self, item: str) -> None:
        lesson = self.get(item)
        self._store.set_local(f"unlearned:{lesson.cause}", list(lesson.turns))
        super().erase(lesson.id)

    def add(self, cause: str, turns: Sequence[Judged], worded: str = "") -> Lesson | None:
        """A rule's line only cites its turns. One that a model `worded` from them is erased with them."""
        last = turns[-1].reply
        row = id_of("lesson", cause, last.id)
        with self._store.transaction():
            if self._store.is_erased(row):
                return None
            return self._create(
                row,
                worded or causes()[cause]["lesson"],
                [each.reply.id for each in turns] if worded else (),
                persona=last.persona,
                cause=cause,
                position=max(self._store.next_position(kind) for kind in ("lesson", "message")) - 1,
                **_citing(turns),
            )

    def cite(self, lesson: Lesson, turns: Sequence[Judged]) -> None:
        """More turns that teach the same."""
        new = _citing([each for each in turns if each.reply.id not in lesson.turns])
        if turns[-1].reply.id not in lesson.turns:
            self._change(
                lesson.id, **{name: [*getattr(lesson, name), *ids][-MOST_TURNS:] for name, ids in new.items()}
            )

    def _in_sight(self, item: Lesson, unseen: set[str]) -> bool:
        return not unseen.issuperset(item.messages)

    def _read(self, row: Any) -> Lesson:
        return Lesson(*common(row), row.persona, row.cause, tuple(row.turns or ()))


def _citing(turns: Sequence[Judged]) -> dict[str, list[str]]:
    return {"turns": [each.reply.id for each in turns], "messages": [each.question.id for each in turns]}
