"""Confidence and flags, over time and by model. Conversations in the bin are left out."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from peewee import Case, fn

from engine.clock import Clock, microseconds
from engine.review.flags import MEANINGS
from engine.store.store import Store
from engine.store.tables import ConversationRow, MessageRow

_RECENT = 100


@dataclass(frozen=True)
class Tally:
    name: str
    """The day, or the model."""
    replies: int = 0
    confidence: float | None = None
    flagged: int = 0
    hedged: int = 0
    right: int = 0
    wrong: int = 0


class Insights:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock

    def by_day(self, days: int) -> list[Tally]:
        """One for each of the last `days` days, oldest first, today included."""
        found = {tally.name: tally for tally in self._tallies(fn.SUBSTR(MessageRow.time, 1, 10), days)}
        names = (str(self._clock().date() - timedelta(ago)) for ago in reversed(range(days)))
        return [found.get(name, Tally(name)) for name in names]

    def by_model(self, days: int) -> list[Tally]:
        return sorted(self._tallies(MessageRow.model, days), key=lambda tally: -tally.replies)

    def flag_counts(self, days: int) -> dict[str, int]:
        """How many replies raised each flag, commonest first."""
        query = MessageRow.select(*(fn.SUM(_raised(name)) for name in MEANINGS)).where(self._within(days))
        counts = Counter(
            dict(zip(MEANINGS, (count or 0 for count in self._store.read(query.tuples())[0]), strict=True))
        )
        return dict((+counts).most_common())

    def flagged(self, flag: str | None, days: int, limit: int = 20) -> list[str]:
        """The ids of the latest replies with that flag, with any, or for "wrong" those marked so."""
        which = (
            MessageRow.mark == "wrong"
            if flag == "wrong"
            else _raised(flag)
            if flag
            else MessageRow.flags.is_null(False)
        )
        query = MessageRow.select(MessageRow.id).where(self._within(days) & which)
        return [row.id for row in self._store.read(query.order_by(MessageRow.position.desc()).limit(limit))]

    def recent_risks(self, model: str) -> list[float]:
        """Of that model's latest answers to open messages."""
        query = MessageRow.select(MessageRow.risk).where(
            (MessageRow.model == model) & (MessageRow.kind == "open") & MessageRow.risk.is_null(False)
        )
        return [
            risk
            for (risk,) in self._store.read(
                query.order_by(MessageRow.position.desc()).limit(_RECENT).tuples()
            )
        ]

    def _tallies(self, group: Any, days: int) -> list[Tally]:
        tests = (
            MessageRow.flags.is_null(False),
            MessageRow.hedged,
            MessageRow.mark == "right",
            MessageRow.mark == "wrong",
        )
        query = MessageRow.select(
            group,
            fn.COUNT(MessageRow.id),
            fn.AVG(MessageRow.confidence),
            *(fn.SUM(Case(None, [(test, 1)], 0)) for test in tests),
        )
        return [
            Tally(*row) for row in self._store.read(query.where(self._within(days)).group_by(group).tuples())
        ]

    def _within(self, days: int) -> Any:
        start = self._clock().replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days - 1)
        binned = ConversationRow.select(ConversationRow.id).where(ConversationRow.binned.is_null(False))
        return (
            (MessageRow.position >= microseconds(start))
            & MessageRow.model.is_null(False)
            & MessageRow.conversation.not_in(binned)
        )


def _raised(flag: str) -> Any:
    """A quotation mark inside the evidence is escaped, so this can match only a flag's name."""
    return fn.INSTR(MessageRow.flags, f'"name":"{flag}"') > 0
