"""Facts that were written apart, and so were never weighed against each other."""

import json
from collections.abc import Iterator
from datetime import datetime
from itertools import combinations

from engine.language.conflicts import MANY, relation, remainder
from engine.language.statements import statement
from engine.memory.fact_records import Fact, FactRecords
from engine.memory.facts import Facts
from engine.store.store import Store

_TIDIED = "tidied"
_AT_ONCE, _MOST_RIVALS = 500, 8
_LIVE = "until IS NULL AND forgotten IS NULL AND text IS NOT NULL"
_WORDING = "lower(rtrim(text, '.'))"


def tidy(store: Store, facts: Facts) -> Iterator[Fact | None]:
    """Retire what repeats a fact in other words, or is outdated by one. Restoring it undoes that.

    It yields each that it retires, and None at each step, so that it can be left off at once.
    """

    def written(fact: Fact) -> tuple[int, str]:
        stamps = (each.stamp for each in store.changes(fact.id) if each.fields.keys() & {"text", "until"})
        return max(stamps, default=0), fact.id

    mend(store, facts)
    while (seq := store.local(_TIDIED) or 0) < store.head:
        changed, seq = store.changed_since("fact", seq, _AT_ONCE)
        for id_ in changed:
            for fact in (each for each in facts.among([id_]) if each.status == "active"):
                said = facts.read(fact.text)
                weighed = [each for each in facts.weigh(said) if each[0].status == "active"]
                earlier = [(old, how) for old, how in weighed if written(old) < written(fact)]
                for old, how in earlier:
                    if how in ("same", "replaces") and not remainder(statement(old.text), said):
                        with store.transaction():
                            retired = facts.end({}, old, fact.id)
                            facts.change({}, old.id, twin="reworded" if how == "same" else None)
                            if old.pinned and not said.negated:
                                facts.change({}, fact.id, pinned=True)
                        yield retired
            yield None
        store.set_local(_TIDIED, seq)
        yield None


def mend(store: Store, facts: FactRecords) -> None:
    """Word-for-word twins, and cycles. Each device follows the same rule, so they cannot disagree."""
    for rows in _cycles(store):
        facts.change({}, rows[-1], until=None, successor=None, twin=None)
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
                if other.confidence > same[0].confidence:
                    facts.change({}, same[0].id, confidence=other.confidence)
    _mark_twins(store, facts)


def settle_rivals(store: Store, facts: Facts) -> None:
    """Of two values for what can have one, told to two devices, the later stands."""
    live = f"{_LIVE} AND NOT coalesce(candidate, 0) AND subject > ''"
    groups = (
        f"SELECT json_group_array(id), attribute FROM fact WHERE {live} GROUP BY subject, attribute "
        f"HAVING count(*) BETWEEN 2 AND {_MOST_RIVALS}"
    )
    for ids, attribute in store.sql(groups):
        found = facts.among(json.loads(ids)) if attribute not in MANY else []
        found.sort(key=lambda each: (datetime.fromisoformat(each.since), each.id))
        for old, new in combinations(found, 2):
            if not facts.is_settled(old.id, new.id) and not facts.is_settled(new.id, old.id):
                how = relation(statement(new.text), statement(old.text))
                if how == "replaces" and facts.read(new.text).subject and facts.read(old.text).subject:
                    facts.end({}, facts.get(old.id), new.id)
                elif how == "unsure" and not old.rival:
                    facts.change({}, old.id, rival=new.id)


def _mark_twins(store: Store, facts: FactRecords) -> None:
    """Those that gave way to a fact in the same words."""
    query = (
        f"SELECT id FROM fact AS old WHERE successor > '' AND twin IS NULL AND {_WORDING} = "
        f"(SELECT {_WORDING} FROM fact WHERE id = old.successor)"
    )
    for (row,) in store.sql(query):
        facts.change({}, row, twin="exact")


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
