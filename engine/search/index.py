"""The texts that can be searched, with their keywords and vectors."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from engine.language.words import words
from engine.search.database import EMBEDDERS, SHELVES, Database, Shelf
from engine.search.models import Embeddings, is_foreign
from engine.search.vector_table import VectorTable

# A long message is found by all of its words, but by the meaning of only its start, which spares memory.
_TOKENS: dict[Shelf, int] = {"fact": 96, "episode": 128, "note": 256, "message": 96}
_MOST_RANKED = 4000  # ranking costs some microseconds for each text that holds any of the words
# What the first search in another language waits for: a second or two.
_AT_ONCE: dict[Shelf, int] = {"fact": 64, "episode": 8, "note": 8, "message": 24}
_IN = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Entry:
    text: str
    about: str = ""
    """Such as a title. It is searched too."""
    page: int | None = None


@dataclass(frozen=True)
class Item:
    n: int
    owner: str
    """A row's id, or a file's path."""
    place: int
    """Among its owner's entries."""
    text: str
    about: str
    page: int | None


class Index:
    def __init__(
        self, db: Database, embeddings: Embeddings, multilingual: Embeddings, back_end: Callable[[], str]
    ) -> None:
        self.db = db
        self.embeddings = embeddings
        self.english = VectorTable(db, embeddings, back_end)
        self.multilingual = VectorTable(db, multilingual, back_end)

    def put(self, shelf: Shelf, owner: str, entries: Sequence[Entry]) -> None:
        """In place of what the owner had. An entry that has not changed keeps its vector."""
        with self.db.transaction():
            old: dict[Entry, list[Item]] = {}
            for item in self.of(shelf, owner):
                old.setdefault(Entry(item.text, item.about, item.page), []).append(item)
            for place, entry in enumerate(entries):
                if old.get(entry):
                    if (item := old[entry].pop(0)).place != place:
                        self.db.sql("UPDATE item SET place = ? WHERE n = ?", place, item.n)
                    continue
                ((n,),) = self.db.sql(
                    "INSERT INTO item (shelf, owner, place, text, about, page) VALUES (?, ?, ?, ?, ?, ?) "
                    "RETURNING n",
                    *(shelf, owner, place, entry.text, entry.about, entry.page),
                )
                self.db.sql(
                    f"INSERT INTO {shelf}_words (rowid, text, about) VALUES (?, ?, ?)",
                    *(n, " ".join(words(entry.text)), " ".join(words(entry.about))),
                )
                self._count(f"size:{shelf}", 1)
            for item in (item for items in old.values() for item in items):
                self.db.sql(f"DELETE FROM {shelf}_words WHERE rowid = ?", item.n)
                for table in ("item", *(f"{a}_{b}" for a in EMBEDDERS for b in ("vector", "tokens"))):
                    self.db.sql(f"DELETE FROM {table} WHERE n = ?", item.n)
                self._count(f"size:{shelf}", -1)
                self._count(f"removals:{shelf}", 1)

    def of(self, shelf: Shelf, owner: str) -> list[Item]:
        return sorted(self._items("shelf = ? AND owner = ?", shelf, owner), key=lambda item: item.place)

    def items(self, numbers: Iterable[int]) -> list[Item]:
        return self._items(f"n {_IN}", json.dumps(list(numbers)))

    def owners(self, shelf: Shelf) -> Iterator[str]:
        """In JSON arrays, a page at a time."""
        page = "SELECT owner FROM item WHERE shelf = ? AND owner > ? ORDER BY owner LIMIT 5000"
        last = ""
        while True:
            ((owners, last),) = self.db.sql(
                f"SELECT json_group_array(owner), max(owner) FROM ({page})", shelf, last
            )
            if last is None:
                return
            yield owners

    def size(self, shelf: Shelf) -> int:
        return int(self.db.get(f"size:{shelf}", 0))

    def spread(self, shelf: Shelf, term: str) -> int:
        """How many texts hold the term, counted no further than it matters."""
        query = f"SELECT count(*) FROM (SELECT 1 FROM {shelf}_words(?) LIMIT {_MOST_RANKED + 1})"
        return int(self.db.sql(query, f'"{term}"')[0][0])

    def matching(self, shelf: Shelf, spreads: dict[str, int], count: int) -> dict[int, float]:
        """BM25 scores, best first, from as many of the rarest terms as can be ranked quickly."""
        used, total = [], 0
        for term in sorted((term for term in spreads if spreads[term]), key=spreads.__getitem__):
            if (total := total + spreads[term]) <= _MOST_RANKED:
                used.append(term)
        either = " OR ".join(f'"{term}"' for term in used)
        if not used:  # all are common: the latest texts that hold them all
            either = " ".join(f'"{term}"' for term in spreads if spreads[term])
        ranked = f"SELECT rowid, -bm25({shelf}_words) FROM {shelf}_words(?) ORDER BY rowid DESC"
        query = f"SELECT * FROM ({ranked} LIMIT {_MOST_RANKED}) ORDER BY 2 DESC LIMIT ?"
        return dict(self.db.sql(query, either, count)) if either else {}

    def latest(self, shelf: Shelf, terms: Sequence[str], count: int) -> list[int]:
        """Of the texts that hold every term."""
        query = f"SELECT rowid FROM {shelf}_words(?) ORDER BY rowid DESC LIMIT ?"
        return (
            [n for (n,) in self.db.sql(query, " ".join(f'"{term}"' for term in terms), count)]
            if terms
            else []
        )

    def tables(self, shelf: Shelf) -> list[VectorTable]:
        """Until a shelf meets another language, the multilingual embedder costs it nothing."""
        both = self.db.get(f"foreign:{shelf}") and self.multilingual.embeddings.identity
        return [self.english, self.multilingual] if both else [self.english]

    def expect_foreign(self, shelf: Shelf) -> None:
        """For a search in another language. The latest texts are made ready now, and the rest when idle."""
        if not self.db.get(f"foreign:{shelf}"):
            self.db.set(f"foreign:{shelf}", 1)
            self._embed(self.multilingual, shelf, _AT_ONCE[shelf])

    def load(self, shelf: Shelf) -> None:
        for table in self.tables(shelf):
            table.load(shelf)

    def waiting(self, shelves: Sequence[Shelf] = SHELVES) -> int:
        """Texts that lack a vector. None wait for an embedder that is not there."""
        query = "SELECT count(*) FROM item WHERE shelf = ? AND NOT {}"
        return sum(
            max(
                self.db.sql(query.format(table.name), shelf)[0][0] if table.adopt_embedder() else 0
                for table in self.tables(shelf)
            )
            for shelf in shelves
        )

    def embed(self, shelf: Shelf, count: int) -> int:
        """Give vectors to some of the texts that wait, the latest first. Returns how many."""
        done = self._embed(self.english, shelf, count)  # which may meet the first foreign text
        return max([done, *(self._embed(table, shelf, count) for table in self.tables(shelf)[1:])])

    def _embed(self, table: VectorTable, shelf: Shelf, count: int) -> int:
        if not (identity := table.adopt_embedder()):
            return 0
        items = self._items(f"shelf = ? AND NOT {table.name} ORDER BY n DESC LIMIT ?", shelf, count)
        texts = {each.n: f"{each.about}: {each.text}" if shelf == "note" else each.text for each in items}
        if table is self.english and (foreign := {each.n for each in items if is_foreign(each.text)}):
            self.db.set(f"foreign:{shelf}", 1)
            if self.multilingual in self.tables(shelf):
                texts = {n: text for n, text in texts.items() if n not in foreign}
        encoded = table.embeddings.encode(list(texts.values()), _TOKENS[shelf]) if texts else []
        if encoded is None or identity != table.embeddings.identity:
            return 0
        made, tokens = dict(zip(texts, encoded, strict=True)), shelf == "message" or table is not self.english
        with self.db.transaction():
            for item in items:
                table.set(shelf, item.n, made.get(item.n), tokens=tokens)
        return len(items)

    def _items(self, condition: str, *values: object) -> list[Item]:
        query = f"SELECT n, owner, place, text, about, page FROM item WHERE {condition}"
        return [Item(*row) for row in self.db.sql(query, *values)]

    def _count(self, key: str, more: int) -> None:
        self.db.sql(
            "INSERT INTO meta VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = value + ?2", key, more
        )
