"""Facts that two devices wrote apart. Each device mends them by the same rule, so they cannot disagree."""

from engine.memory.fact_book import FactBook
from engine.store.store import Store

_LIVE = "until IS NULL AND forgotten IS NULL AND text IS NOT NULL"
_WORDING = "lower(rtrim(text, '.'))"


def mend(store: Store, facts: FactBook) -> None:
    for rows in _cycles(store):
        facts.change({}, rows[-1], until=None, successor=None)
    twins = f"SELECT {_WORDING} FROM fact WHERE {_LIVE} GROUP BY 1 HAVING count(*) > 1"
    for (wording,) in store.sql(twins):
        query = (
            f"SELECT id FROM fact WHERE {_LIVE} AND {_WORDING} = ? ORDER BY coalesce(candidate, 0), "
            "position, id"
        )
        with store.transaction():
            same = facts.among([row for (row,) in store.sql(query, wording)])
            for other in same[1:]:
                facts.end({}, other, same[0].id)
                if other.pinned:
                    facts.change({}, same[0].id, pinned=True)


def _cycles(store: Store) -> list[list[str]]:
    """Facts that have each been retired in favour of the next, oldest first."""
    query = "SELECT id, successor FROM fact WHERE successor > '' AND until IS NOT NULL ORDER BY position, id"
    successors = dict(store.sql(query))
    age = {row: number for number, row in enumerate(successors)}
    cycles, seen = [], set()
    for row in successors:
        path = []
        while row in successors and row not in seen:
            seen.add(row)
            path.append(row)
            row = successors[row]
        if row in path:
            cycles.append(sorted(path[path.index(row) :], key=age.__getitem__))
    return cycles
