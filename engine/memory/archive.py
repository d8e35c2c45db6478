"""Searching what has been said.

A message is judged with those around it, since a reply seldom repeats its topic.
"""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
from peewee import fn

from engine.language.words import stems
from engine.memory.conversations import as_message
from engine.memory.fact_records import FactRecords
from engine.memory.index_feed import IndexFeed
from engine.memory.named_days import NamedDays
from engine.memory.passages import with_passages
from engine.search.hybrid import Hit, Query, Search, checked, ranked
from engine.search.index import Entry
from engine.store.store import Store
from engine.store.tables import ConversationRow, MessageRow
from engine.types import Message

_LONGEST = 20_000  # characters of a message that are searched
_WEIGHED = 50
_RERANKED, _RERANK_WEIGHT = 4, 0.05
_AROUND = (-2, -1, 1, 2)
# What each adds to a message's own score, fitted on LoCoMo.
_TOKENS, _WINDOW, _BEFORE, _CONVERSATION = 0.8, 2.0, 0.5, 1.3
_DATED, _SPEAKER, _LENGTH, _ASKING = 0.6, 0.4, 0.15, 0.1
_FLOOR_MATCH, _COSINE_OVER_COVER = 0.4, 0.15
_SPEAKER_LABEL = re.compile(r"\w+(?=: )")  # as in a transcript


@dataclass(frozen=True)
class Exchange:
    """A message that was found, with those on either side."""

    message: Message
    before: Message | None
    after: Message | None
    cover: float
    """The share of the query's words that it holds. In another language, an estimate from its meaning."""


def _match(hit: Hit) -> float:
    return hit.cover if hit.matches is None else float(hit.matches.sum())


def _cover(hit: Hit) -> float:
    return max(hit.cover, (hit.cosine or 0) - _COSINE_OVER_COVER) if hit.multilingual else hit.cover


class Archive:
    def __init__(self, store: Store, search: Search, facts: FactRecords) -> None:
        self.feed = IndexFeed(store, search.index, "message", lambda row: Entry(row.text[:_LONGEST]))
        self._store = store
        self._search = search
        self._facts = facts

    def search(
        self, text: str, limit: int = 10, *, without: Collection[str] = (), waiting: bool = True
    ) -> list[Exchange]:
        """Best first. The bin, the turns of forgotten facts and those of `without` are left out.

        Without `waiting`, a large import that is still being indexed is left out too.
        """
        text = checked(text, limit)
        self.feed.catch_up() if waiting else next(self.feed.steps(), None)
        search = self._search
        query, count = search.query("message", text), max(_WEIGHED, 2 * limit)
        hits = {hit.item.owner: hit for hit in search.candidates("message", query, count)}
        days = NamedDays.read(text)
        known = self._around([*list(hits)[:count], *self._on(days)], {*without, *self._facts.hidden()})
        near = [item for id_ in known.keys() - hits.keys() for item in search.index.of("message", id_)]
        hits |= {hit.item.owner: hit for hit in search.measured(query, near, {})}
        hits = {id_: hit for id_, hit in hits.items() if id_ in known}
        following = {each.parent: each for each in known.values()}  # of two replies, the later

        def step(message: Message | None, by: int) -> Message | None:
            for _ in range(abs(by)):
                message = message and (
                    following.get(message.id) if by > 0 else known.get(message.parent or "")
                )
            return message

        best: dict[str, float] = {}
        for id_, hit in hits.items():
            best[known[id_].conversation] = max(best.get(known[id_].conversation, 0), _match(hit))
        judged = []
        for id_, hit in hits.items():
            around = {
                by: hits[each.id] for by in _AROUND if (each := step(known[id_], by)) and each.id in hits
            }
            dated = days.fit(datetime.fromisoformat(known[id_].time).date()) if days else 0
            stands = dated > 1 or self._stands(hit, around)
            if stands and not self._is_search(known[id_], step(known[id_], 1)):
                score = self._score(query, hit, around) + _CONVERSATION * best[known[id_].conversation]
                score += _DATED * dated
                judged.append(replace(hit, score=score))
        found = ranked(judged)[:limit]
        first = [hit.item.text for hit in found[:_RERANKED]] if len(found) > 1 else []
        return [
            Exchange(each := known[hit.item.owner], step(each, -1), step(each, 1), _cover(hit))
            for hit in search.reranked(query, found, first, _RERANK_WEIGHT, 72)
        ]

    @staticmethod
    def _stands(hit: Hit, around: dict[int, Hit]) -> bool:
        """It passes the floor, or it has something of the query and is beside one that does."""
        related = hit.cover > 0.05 or (hit.cosine or 0) >= 0.3
        matched = hit.matches is not None and _match(hit) >= _FLOOR_MATCH
        return hit.above_floor or matched or (related and any(each.above_floor for each in around.values()))

    @staticmethod
    def _is_search(message: Message, after: Message | None) -> bool:
        """An earlier search, and its results, would be the best match for the same one."""
        reply = message if message.role == "assistant" else after
        return bool(reply and reply.by_code and any(use.name == "search_history" for use in reply.tools))

    @staticmethod
    def _score(query: Query, hit: Hit, around: dict[int, Hit]) -> float:
        text = hit.item.text
        near = [
            hit,
            *(each for by, each in around.items() if by < 2 and each.multilingual == hit.multilingual),
        ]
        if hit.matches is None:
            window = query.cover(*(each.item.text for each in near))
        else:  # each of the query's tokens may be matched by a different message
            window = float(np.max([each.matches for each in near if each.matches is not None], axis=0).sum())
        before = around[-1].score if -1 in around else hit.score / 2
        speaker = bool((label := _SPEAKER_LABEL.match(text)) and stems(label[0]) & query.weights.keys())
        form = _SPEAKER * speaker + _LENGTH * math.log(min(len(text), 400)) - _ASKING * text.endswith("?")
        return hit.score + _TOKENS * _match(hit) + _WINDOW * window + _BEFORE * before + form

    def _on(self, days: NamedDays | None) -> list[str]:
        """The latest messages near a named day, which need share no word with the query."""
        query = MessageRow.select(MessageRow.id).order_by(MessageRow.position.desc()).limit(_WEIGHED // 2)
        patterns = days.patterns() if days else []
        return [
            row.id
            for each in patterns
            for row in self._store.read(query.where(fn.glob(each, MessageRow.time)))
        ]

    def _around(self, ids: list[str], hidden: set[str]) -> dict[str, Message]:
        """Those messages and two more on each side, oldest first."""
        binned = ConversationRow.select(ConversationRow.id).where(ConversationRow.binned.is_null(False))
        query = MessageRow.select().where(MessageRow.conversation.not_in(binned) & (MessageRow.text != ""))
        rows = {row.id: row for row in self._store.read(query.where(MessageRow.id.in_(ids)))}
        for _ in range(2):
            parents = [row.parent for row in rows.values() if row.parent not in rows]
            near = MessageRow.id.in_(parents) | MessageRow.parent.in_(list(rows))
            rows |= {row.id: row for row in self._store.read(query.where(near))}
        ordered = sorted(rows.values(), key=lambda row: row.position)
        messages = (as_message(with_passages(self._store, row)) for row in ordered)
        return {each.id: each for each in messages if not each.is_among(hidden)}
