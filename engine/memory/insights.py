"""Confidence and flags, over time and by model. Conversations in the bin are left out."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

from engine.clock import Clock, microseconds
from engine.review.flags import MEANINGS
from engine.store.store import Store

_RECENT = 100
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
        """The ids of the latest replies with that flag, with any, or for "wrong" those marked so."""
        which = "mark = ?" if flag == "wrong" else _RAISED if flag else "flags IS NOT ?"
        query = f"SELECT id {_SINCE} AND {which} ORDER BY position DESC LIMIT ?"
        return [id_ for (id_,) in self._store.sql(query, self._start(days), flag or None, limit)]

    def recent_risks(self, model: str) -> list[float]:
        """Of that model's latest answers to open messages."""
        answers = "FROM message WHERE model = ? AND kind = 'open' AND risk IS NOT NULL"
        query = f"SELECT risk {answers} ORDER BY position DESC LIMIT ?"
        return [risk for (risk,) in self._store.sql(query, model, _RECENT)]

    def _tallies(self, group: str, days: int) -> list[Tally]:
        counts = "count(flags), sum(hedged IS TRUE), sum(mark IS 'right'), sum(mark IS 'wrong')"
        query = f"SELECT {group}, count(*), avg(confidence), {counts} {_SINCE} GROUP BY 1"
        return [Tally(*row) for row in self._store.sql(query, self._start(days))]

    def _start(self, days: int) -> int:
        midnight = self._clock().replace(hour=0, minute=0, second=0, microsecond=0)
        return microseconds(midnight - timedelta(days - 1))
