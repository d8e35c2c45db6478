"""Confidence and flags, over time and by model. Conversations in the bin are left out."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

from engine.clock import Clock, microseconds
from engine.review.flags import MEANINGS
from engine.store.store import Store

_RECENT, _BANDS = 200, 5
_MARKED = (
    "FROM message INDEXED BY message_mark WHERE mark IS NOT NULL AND factual AND risk BETWEEN 0 AND 1 "
    "AND conversation NOT IN (SELECT id FROM conversation WHERE binned IS NOT NULL)"
)
_SINCE = (
    "FROM message WHERE position >= ? AND model IS NOT NULL "
    "AND conversation NOT IN (SELECT id FROM conversation WHERE binned IS NOT NULL)"
)
# A quotation mark inside the evidence is escaped, so this can match only a flag's name.
_RAISED = """instr(flags, '"name":"' || ? || '"') > 0"""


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


@dataclass(frozen=True)
class Reliability:
    low: float
    high: float
    marked: int = 0
    said: float = 0
    """How likely she said that they were right, on average."""
    right: int = 0


class Insights:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock

    def by_day(self, days: int) -> list[Tally]:
        """One for each of the last `days` days, oldest first, today included."""
        found = {tally.name: tally for tally in self._tallies("substr(time, 1, 10)", days)}
        names = (str(self._clock().date() - timedelta(ago)) for ago in reversed(range(days)))
        return [found.get(name, Tally(name)) for name in names]

    def by_model(self, days: int) -> list[Tally]:
        return sorted(self._tallies("model", days), key=lambda tally: -tally.replies)

    def flag_counts(self, days: int) -> dict[str, int]:
        """How many replies raised each flag, commonest first."""
        sums = ", ".join([f"coalesce(sum({_RAISED}), 0)"] * len(MEANINGS))
        (counts,) = self._store.sql(f"SELECT {sums} {_SINCE}", *MEANINGS, self._start(days))
        return dict((+Counter(dict(zip(MEANINGS, counts, strict=True)))).most_common())

    def flagged(self, flag: str | None, days: int, limit: int = 20) -> list[str]:
        """The ids of the latest replies with that flag, or marked "wrong". With None, any of those."""
        which = "mark = ?" if flag == "wrong" else _RAISED if flag else "(flags IS NOT ? OR mark = 'wrong')"
        query = f"SELECT id {_SINCE} AND {which} ORDER BY position DESC LIMIT ?"
        return [id_ for (id_,) in self._store.sql(query, self._start(days), flag or None, limit)]

    def marks(self, model: str, fit: str) -> list[tuple[float, float, bool]]:
        """The risk of each lately marked answer by that fit, the shift that it held, and if it was wrong."""
        shift = "coalesce(json_extract(context, '$.shift'), 0)"
        query = f"SELECT risk, {shift}, mark = 'wrong' {_MARKED} AND model = ? AND coalesce(fit, '') = ?"
        rows = self._store.sql(f"{query} ORDER BY position DESC LIMIT ?", model, fit, _RECENT)
        return [(risk, shift, bool(wrong)) for risk, shift, wrong in rows if isinstance(shift, int | float)]

    def reliability(self, days: int) -> list[Reliability]:
        """The marked answers, in five bands of how likely she said that each was right."""
        band = f"min(cast((1 - risk) * {_BANDS} AS INTEGER), {_BANDS - 1})"
        query = f"SELECT {band}, count(*), avg(1 - risk), sum(mark = 'right') {_MARKED} AND position >= ?"
        found = {row[0]: row[1:] for row in self._store.sql(f"{query} GROUP BY 1", self._start(days))}
        return [Reliability(at / _BANDS, (at + 1) / _BANDS, *found.get(at, ())) for at in range(_BANDS)]

    def _tallies(self, group: str, days: int) -> list[Tally]:
        counts = "count(flags), sum(hedged IS TRUE), sum(mark IS 'right'), sum(mark IS 'wrong')"
        query = f"SELECT {group}, count(*), avg(confidence), {counts} {_SINCE} GROUP BY 1"
        return [Tally(*row) for row in self._store.sql(query, self._start(days))]

    def _start(self, days: int) -> int:
        midnight = self._clock().replace(hour=0, minute=0, second=0, microsecond=0)
        return microseconds(midnight - timedelta(days - 1))
