"""Candidates by keyword and by meaning, fused, and then put in order by the reranker if there is one.

Each hit carries its measurements, so that a caller can ask more of it than the floor does.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from engine.errors import InputError
from engine.language.words import is_pair, stem, stems, terms
from engine.search.database import Shelf
from engine.search.index import Index, Item
from engine.search.models import Reranking
from engine.search.vectors import Floats

MAX_QUERY = 2000
"""Characters."""
MAX_HITS = 200
_MOST_TERMS = 24
_FLOOR_COSINE, _FLOOR_COVER, _FLOOR_ODDS = 0.33, 0.5, -2.0
_BOTH_COSINE, _BOTH_COVER = 0.25, 0.2
_KEYWORD_SHARE = 0.4


@dataclass(frozen=True)
class Query:
    text: str
    spreads: dict[str, int]
    """For each term, how many texts hold it."""
    weights: dict[str, float]
    """For each stem, how telling it is. They add up to 1."""
    vector: Floats | None

    def cover(self, *texts: str) -> float:
        held = [stems(text) for text in texts]
        return sum(weight for each, weight in self.weights.items() if any(each in some for some in held))


@dataclass(frozen=True)
class Hit:
    item: Item
    score: float
    """For ordering one search's hits."""
    cover: float
    """The share of the query's words that it holds, the rarer counting for more."""
    cosine: float | None
    odds: float | None = None
    """The reranker's log odds that it answers the query."""

    @property
    def above_floor(self) -> bool:
        if self.cover >= _FLOOR_COVER or (self.odds is not None and self.odds >= _FLOOR_ODDS):
            return True
        if self.cosine is None:
            return self.cover >= _BOTH_COVER
        return self.cosine >= _FLOOR_COSINE or (self.cosine >= _BOTH_COSINE and self.cover >= _BOTH_COVER)


def checked(query: str, limit: int) -> str:
    if not query.strip():
        raise InputError("Give some words to search for.")
    if len(query) > MAX_QUERY:
        raise InputError(f"A search can be {MAX_QUERY:,} characters long, and that is {len(query):,}.")
    if not 1 <= limit <= MAX_HITS:
        raise InputError(f"A search can return 1 to {MAX_HITS} hits, not {limit}.")
    return query.encode(errors="replace").decode().replace("\0", " ").strip()


def ranked(hits: Iterable[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: (-hit.score, -hit.item.n))


class Search:
    def __init__(self, index: Index, reranking: Reranking, reranks: Callable[[], bool]) -> None:
        self.index = index
        self._reranking = reranking
        self._reranks = reranks

    def query(self, shelf: Shelf, text: str, *, by_meaning: bool = True) -> Query:
        text, size, embeddings = text[:MAX_QUERY], self.index.size(shelf), self.index.embeddings
        spreads = {term: self.index.spread(shelf, term) for term in terms(text)[:_MOST_TERMS]}
        weights = {
            stem(term): math.log(1 + (size + 10) / (spread + 1))
            for term, spread in spreads.items()
            if not is_pair(term) or all(map(is_pair, spreads))
        }
        total = sum(weights.values())
        vectors = embeddings.embed([text]) if by_meaning and size and embeddings.reads(text) else None
        shares = {each: weight / total for each, weight in weights.items()}
        return Query(text, spreads, shares, None if vectors is None else vectors[0])

    def candidates(self, shelf: Shelf, query: Query, count: int) -> list[Hit]:
        """The best `count` by keyword and the best by meaning, best first, with no floor."""
        keyword = self.index.matching(shelf, query.spreads, 4 * count)
        near = self.index.nearest(shelf, query.vector, count) if query.vector is not None else {}
        return self.measured(query, self.index.items({*list(keyword)[:count], *near}), keyword)

    def measured(self, query: Query, items: Sequence[Item], keyword: Mapping[int, float]) -> list[Hit]:
        cosines = {} if query.vector is None else self.index.cosines((each.n for each in items), query.vector)
        best, hits = max(keyword.values(), default=0) or 1, []
        for item in items:
            cover, cosine = query.cover(item.about, item.text), cosines.get(item.n)
            words = (keyword.get(item.n, 0) / best + cover) / 2
            score = words if cosine is None else _KEYWORD_SHARE * words + (1 - _KEYWORD_SHARE) * cosine
            hits.append(Hit(item, score, cover, cosine))
        return ranked(hits)

    def odds(self, question: str, passages: Sequence[str], most: int = 256) -> list[float] | None:
        usable = passages and self._reranks() and self._reranking.reads(question)
        return self._reranking.scores(question, passages, most) if usable else None

    def reranked(
        self, query: Query, hits: Sequence[Hit], passages: Sequence[str], weight: float, most: int = 256
    ) -> list[Hit]:
        """`passages` stand for the first of the hits. The rest stay behind them."""
        odds = self.odds(query.text, passages, most)
        if odds is None:
            return list(hits)
        judged = (
            replace(hit, odds=each, score=hit.score + weight * (each - min(odds)))
            for hit, each in zip(hits, odds, strict=False)
        )
        return ranked(judged) + list(hits[len(odds) :])
