"""Episodes: short notes on chats that have lapsed. They are recalled like facts, but are never evidence."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from engine.clock import Clock, microseconds
from engine.errors import InputError
from engine.language.calendar import day_words
from engine.language.tone import substance
from engine.memory.conversations import Conversations
from engine.memory.episode_notes import LAPSE, TRIVIAL, Note, note, stretches, talk_in
from engine.memory.fact_records import FactRecords
from engine.memory.index_feed import IndexFeed
from engine.memory.learned import Item, Learned, common
from engine.search.hybrid import Hit, Search
from engine.search.index import Entry
from engine.store.change import id_of
from engine.store.store import Store
from engine.store.tables import MessageRow
from engine.types import Message

AWAY = timedelta(hours=4)
STALE = timedelta(days=30)
_FURTHEST, _LATELY = 1000, 5
Write = Callable[[Sequence[Message]], Note | None]
"""Has the model write a note. None leaves it to code."""
_NOTED = "noted"
_HEADINGS = re.compile(r"(?:Talked about|Decided|Left open|Activity|It ended with): ")


@dataclass(frozen=True)
class Episode(Item):
    conversation: str
    loose_end: str

    def day(self, now: datetime) -> str:
        return day_words(datetime.fromisoformat(self.time).astimezone(now.tzinfo).date(), now.date())

    def statement(self, about: str) -> str:
        """One sentence, for a small model, which would recite the headings and answer the old questions."""
        lines = (each.strip() for each in re.split(r"[“”]", _HEADINGS.sub("", self.text)))
        own = (each for each in lines if re.search(r"(?i)\b(?:i|my|we|our|let['’]s)\b", each))
        return next(
            (each for each in own if not each.endswith("?") and substance(each) & substance(about)), ""
        )

    def asking(self, now: datetime) -> str:
        day = self.day(now).replace("today", "earlier today")
        return f"{day[0].upper()}{day[1:]} you said, “{self.loose_end}” Any news?"

    def greeting(self, now: datetime) -> str:
        return f"Welcome back. {self.asking(now)}"


def _bears(hit: Hit) -> bool:
    if hit.cosine is None:
        return hit.cover >= 0.5
    return hit.cosine >= 0.5 or (hit.cosine >= 0.3 and hit.cover >= 0.3)


class Episodes(Learned[Episode]):
    kind, longest = "episode", 1200

    def __init__(
        self,
        store: Store,
        clock: Clock,
        facts: FactRecords,
        on_erase: Callable[[], None],
        conversations: Conversations,
        search: Search,
        own_tools: Container[str],
    ) -> None:
        """Any other tool is a plugin's."""
        super().__init__(store, clock, facts, on_erase)
        self.feed = IndexFeed(store, search.index, "episode", lambda row: Entry(_HEADINGS.sub("", row.text)))
        self._own_tools = own_tools
        self._conversations = conversations
        self._search = search

    def bearing_on(self, text: str, conversation: str) -> list[Episode]:
        """At most one, and none of the conversation that she is reading anyway."""
        if not substance(text) or not self._search.index.size("episode"):
            return []
        hits = self._search.candidates("episode", self._search.query("episode", text), _LATELY)
        found = self.among([hit.item.owner for hit in hits if _bears(hit)])
        return [each for each in found if each.on and each.conversation != conversation][:1]

    def edit(self, item: str, text: str) -> Episode:
        """A loose end that is edited out is closed."""
        edited = super().edit(item, text)
        return edited if edited.loose_end in edited.text else self._change(item, loose_end="")

    def catch_up(self, write: Write = lambda _: None) -> Iterator[Episode | None]:
        """Note what has lapsed. It yields None after each conversation, so that it can be left off."""
        now, mark = self._clock(), self._store.local(_NOTED) or {}
        since = min(mark.get("time", microseconds(now)), self._newest() or 0) - STALE // timedelta(
            microseconds=1
        )
        query = (
            "SELECT conversation, max(position), time FROM message WHERE position > ? AND imported IS NULL "
            "AND "
            "conversation NOT IN (SELECT id FROM conversation WHERE binned IS NOT NULL) GROUP "
            "BY +conversation "
            "ORDER BY 2"
        )
        done = {}
        for conversation, last, time in self._store.sql(query, since):
            if mark.get("done", {}).get(conversation) != last:
                for episode, quoted in self._unnoted(conversation, write):
                    with suppress(InputError):  # it was erased as the model wrote
                        yield self._keep(episode, quoted)
                yield None
            if now - datetime.fromisoformat(time) >= LAPSE:
                done[conversation] = last
        if done != mark.get("done", {}):
            self._store.set_local(_NOTED, {"time": microseconds(now), "done": done})

    def loose_end(self) -> Episode | None:
        """The latest, unless she has taken it up or they have since spoken of it. It changes nothing."""
        now, recent = self._clock(), self._conversations.recent(limit=2)
        lately = [*(each for chat in recent for each, _ in self._unnoted(chat.id)), *self.all(_LATELY)]
        found = max((each for each in lately if each.on and each.loose_end), key=_moment, default=None)
        if found is None or now - _moment(found) > STALE:
            return None
        since, about = microseconds(_moment(found)), substance(found.loose_end)
        query = MessageRow.select().where((MessageRow.position > since) & (MessageRow.role == "user"))
        later = [
            row.text or ""
            for row in self._store.read(query.order_by(MessageRow.position.desc()).limit(200))
            if datetime.fromisoformat(row.time) > _moment(found)
        ]
        spoken = any(2 * len(substance(text) & about) >= len(about) - 1 > 0 for text in later)
        return None if spoken or self._conversations.taken_up(found.id, since) else found

    def to_greet_with(self) -> Episode | None:
        last = self._conversations.last_reply()
        return (
            self.loose_end() if last and self._clock() - datetime.fromisoformat(last.time) >= AWAY else None
        )

    def _newest(self) -> int | None:
        position: int | None = self._store.sql("SELECT max(position) FROM message")[0][0]
        return position

    def _unnoted(
        self, conversation: str, write: Write = lambda _: None
    ) -> Iterator[tuple[Episode, tuple[Message, ...]]]:
        thread = self._conversations.thread(self._conversations.leaf(conversation), _FURTHEST)
        hidden = self._facts.hidden()
        for stretch in stretches(thread, self._clock()):
            row = id_of("episode", stretch[-1].id)  # so that no two devices, or runs, make it twice
            imported = not any(each.finish for each in stretch)
            if imported or self._store.changes(row):
                continue
            extract, talk = note(stretch, hidden, self._own_tools), talk_in(stretch, hidden)
            active = extract and "Activity: " in extract.text  # code knows a plugin's steps best
            worth_asking = not active and any(substance(each.text) for each in talk if each.role == "user")
            made = (write(talk) if worth_asking else None) or extract
            if made is TRIVIAL:  # a row with no text, so that it is not asked about again
                self._store.write("episode", row, {"conversation": conversation}, derived_from=[conversation])
            elif made:
                yield _episode(row, stretch[-1], made), made.quoted

    def _keep(self, episode: Episode, quoted: tuple[Message, ...]) -> Episode:
        return self._create(
            episode.id,
            episode.text,
            [each.id for each in quoted],
            time=episode.time,
            position=microseconds(_moment(episode)),
            messages=list(episode.messages),
            conversation=episode.conversation,
            loose_end=episode.loose_end,
        )

    def _read(self, row: Any) -> Episode:
        return Episode(*common(row), row.conversation, row.loose_end or "")


def _episode(row: str, last: Message, made: Note) -> Episode:
    messages = dict.fromkeys(
        each.id if each.role == "user" else each.parent or each.id for each in made.quoted
    )
    return Episode(row, made.text, last.time, True, tuple(messages), last.conversation, made.loose_end)


def _moment(episode: Episode) -> datetime:
    return datetime.fromisoformat(episode.time)
