"""Candidates by keyword and by meaning, fused, and then put in order by the reranker if there is one.

Each hit carries its measurements, so that a caller can ask more of it than the floor does.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from engine.errors import InputError
from engine.language.detect import detected
from engine.language.words import is_pair, stem, stems, terms
from engine.search.database import Shelf
from engine.search.index import Index, Item
from engine.search.models import Encoded, Reranking, is_foreign
from engine.search.vector_table import VectorTable
from engine.search.vectors import Floats

MAX_QUERY = 2000
"""Characters."""
MAX_HITS = 200
_MOST_TERMS = 24
_FLOOR_COSINE, _FLOOR_COVER, _FLOOR_ODDS = 0.33, 0.5, -2.0
_BOTH_COSINE, _BOTH_COVER = 0.25, 0.2
_FLOOR_FOREIGN_SUM = 0.45
_KEYWORD_SHARE = 0.4
# These bring the multilingual embedder's cosine and token matches to the scale of the English one's cosine.
_OF_COSINE, _OF_TOKENS, _OFFSET = 0.45, 1.05, -0.24
_LONG_WORD = 6


@dataclass(frozen=True)
class Query:
    text: str
    spreads: dict[str, int]
    """For each term, how many texts hold it."""
    weights: dict[str, float]
    """For each stem, how telling it is. They add up to 1."""
    encoded: dict[VectorTable, Encoded]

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
    matches: Floats | None = field(default=None, compare=False)
    """How well it matches each of the query's tokens. They add up to about a cosine."""
    multilingual: bool = False
    """Whether it was that embedder that measured it."""

    @property
    def above_floor(self) -> bool:
        if self.cover >= _FLOOR_COVER or (self.odds is not None and self.odds >= _FLOOR_ODDS):
            return True
        if self.cosine is None:
            return self.cover >= _BOTH_COVER
        if self.multilingual and self.cosine + self.cover >= _FLOOR_FOREIGN_SUM:
            return True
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
        text, size = text[:MAX_QUERY], self.index.size(shelf)
        foreign = bool(size) and is_foreign(text)
        spreads = {term: self.index.spread(shelf, term) for term in terms(text)[:_MOST_TERMS]}
        # Only English's commonest words are listed. Another language's are told by being short.
        weights = {
            stem(term): math.log(1 + (size + 10) / (spread + 1)) * min(len(term), _LONG_WORD) ** (2 * foreign)
            for term, spread in spreads.items()
            if not is_pair(term) or all(map(is_pair, spreads))
        }
        total = sum(weights.values())
        shares = {each: weight / total for each, weight in weights.items()}
        return Query(
            text, spreads, shares, self._encoded(shelf, text, foreign) if by_meaning and size else {}
        )

    def candidates(self, shelf: Shelf, query: Query, count: int) -> list[Hit]:
        """The best `count` by keyword and the best by meaning, best first, with no floor."""
        keyword = self.index.matching(shelf, query.spreads, 4 * count)
        near = (n for table, each in query.encoded.items() for n in table.nearest(shelf, each.vector, count))
        return self.measured(query, self.index.items({*list(keyword)[:count], *near}), keyword)

    def measured(self, query: Query, items: Sequence[Item], keyword: Mapping[int, float]) -> list[Hit]:
        english, multilingual = (
            table.compared((each.n for each in items), query.encoded[table]) if table in query.encoded else {}
            for table in (self.index.english, self.index.multilingual)
        )
        best, hits = max(keyword.values(), default=0) or 1, []
        for item in items:
            cosine, matches = english.get(item.n, (None, None))
            hit = Hit(item, 0, query.cover(item.about, item.text), cosine, matches=matches)
            whole, matches = multilingual.get(item.n, (0, None))
            if matches is not None:
                other = min(_OF_COSINE * whole + _OF_TOKENS * float(matches.sum()) + _OFFSET, 1)
                # A short text may be in any language, and then the embedder that sees more in it decides.
                if cosine is None or (
                    other > cosine and {detected(query.text), detected(item.text)} != {"en"}
                ):
                    hit = replace(hit, cosine=(cosine := other), matches=matches, multilingual=True)
            words = (keyword.get(item.n, 0) / best + hit.cover) / 2
            score = words if cosine is None else _KEYWORD_SHARE * words + (1 - _KEYWORD_SHARE) * cosine
            hits.append(replace(hit, score=score))
        return ranked(hits)

    def _encoded(self, shelf: Shelf, text: str, foreign: bool) -> dict[VectorTable, Encoded]:
        if foreign:
            self.index.expect_foreign(shelf)
        english, *others = self.index.tables(shelf)
        encoded = {table: each[0] for table in others if (each := table.embeddings.encode([text]))}
        useful = english.embeddings.reads(text) and not (foreign and encoded)
        return encoded | (
            {english: each[0]} if useful and (each := english.embeddings.encode([text])) else {}
        )

    def odds(self, question: str, passages: Sequence[str], most: int = 256) -> list[float] | None:
        """None unless all are in English, which is all that the reranker reads."""
        usable = passages and self._reranks() and not any(map(is_foreign, [question, *passages]))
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
