"""The texts that can be searched, with their keywords and vectors."""

import json
import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from engine.errors import InputError
from engine.language.words import words
from engine.search.database import SHELVES, Database, Shelf
from engine.search.models import Embeddings
from engine.search.vectors import BACK_ENDS, Floats, NumpyVectors, Vectors, packed, unpacked

log = logging.getLogger(__name__)
# A long message is found by all of its words, but by the meaning of only its start, which spares memory.
_TOKENS: dict[Shelf, int] = {"fact": 96, "episode": 128, "note": 256, "message": 96}
_MOST_RANKED = 4000  # ranking costs some microseconds for each text that holds any of the words
_LOADED_AT_ONCE = 4096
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


@dataclass
class _Loaded:
    made_for: object
    vectors: Vectors
    seq: int = 0
    removals: int = 0


class Index:
    def __init__(self, db: Database, embeddings: Embeddings, back_end: Callable[[], str]) -> None:
        self.db = db
        self.embeddings = embeddings
        self._back_end = back_end
        self._lock = threading.Lock()
        self._loaded: dict[Shelf, _Loaded] = {}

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
                self.db.sql("DELETE FROM vector WHERE n = ?", item.n)
                self.db.sql("DELETE FROM item WHERE n = ?", item.n)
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

    def nearest(self, shelf: Shelf, vector: Floats, count: int) -> dict[int, float]:
        with self._lock:
            loaded = self._vectors(shelf)
            return loaded.nearest(vector, count) if loaded else {}

    def cosines(self, numbers: Iterable[int], vector: Floats) -> dict[int, float]:
        """Of those that have a vector."""
        rows = self.db.sql(f"SELECT n, data FROM vector WHERE n {_IN}", json.dumps(list(numbers)))
        if not rows or not self._current():
            return {}
        scores = (unpacked([data for _, data in rows]) * vector).sum(axis=1).tolist()
        return {n: score for (n, _), score in zip(rows, scores, strict=True)}

    def load(self, shelf: Shelf) -> None:
        """Read its vectors now, so that a search need not."""
        with self._lock:
            self._vectors(shelf)

    def waiting(self, shelves: Sequence[Shelf] = SHELVES) -> int:
        """Texts that have no vector yet. None wait while there is no embedder."""
        if not self._adopt_embedder():
            return 0
        query = "SELECT count(*) FROM item WHERE shelf = ? AND NOT embedded"
        return sum(self.db.sql(query, shelf)[0][0] for shelf in shelves)

    def embed(self, shelf: Shelf, count: int) -> int:
        """Give vectors to some of the texts that wait, the latest first. Returns how many."""
        identity = self._adopt_embedder()
        items = self._items("shelf = ? AND NOT embedded ORDER BY n DESC LIMIT ?", shelf, count)
        texts = [f"{item.about}: {item.text}" if shelf == "note" else item.text for item in items]
        vectors = self.embeddings.embed(texts, _TOKENS[shelf]) if identity and items else None
        if vectors is None or identity != self.embeddings.identity:
            return 0
        self.set_vectors(shelf, [item.n for item in items], vectors)
        return len(items)

    def set_vectors(self, shelf: Shelf, numbers: Sequence[int], vectors: Floats) -> None:
        with self.db.transaction():
            for n, vector in zip(numbers, vectors, strict=True):
                if self.db.sql("UPDATE item SET embedded = 1 WHERE n = ? AND NOT embedded RETURNING n", n):
                    self.db.sql("INSERT INTO vector VALUES (NULL, ?, ?, ?)", shelf, n, packed(vector))

    def _items(self, condition: str, *values: object) -> list[Item]:
        query = f"SELECT n, owner, place, text, about, page FROM item WHERE {condition}"
        return [Item(*row) for row in self.db.sql(query, *values)]

    def _count(self, key: str, more: int) -> None:
        self.db.sql(
            "INSERT INTO meta VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = value + ?2", key, more
        )

    def _current(self) -> bool:
        return bool(self.db.get("embedder", "") == self.embeddings.identity)

    def _adopt_embedder(self) -> str | None:
        """Another embedder's vectors are dropped. With none installed they are kept, for its return."""
        identity = self.embeddings.identity
        if identity and self.db.get("embedder") != identity:
            with self.db.transaction():
                self.db.sql("DELETE FROM vector; UPDATE item SET embedded = 0 WHERE embedded")
                self.db.set("embedder", identity)
                self._count("embedders", 1)
        return identity

    def _vectors(self, shelf: Shelf) -> Vectors | None:
        """Brought up to date with what this or another process has written."""
        if not self._current():
            return None
        name, removals = self._back_end(), self.db.get(f"removals:{shelf}", 0)
        made_for = (self.db.get("generation"), self.db.get("embedders"), name)
        if shelf not in self._loaded or self._loaded[shelf].made_for != made_for:
            try:
                vectors = BACK_ENDS.get(name, NumpyVectors)()
            except InputError as error:
                log.warning("Searching with numpy instead: %s", error)
                vectors = NumpyVectors()
            self._loaded[shelf] = _Loaded(made_for, vectors, removals=removals)
        loaded = self._loaded[shelf]
        if loaded.removals != removals:
            loaded.vectors.keep([n for (n,) in self.db.sql("SELECT n FROM vector WHERE shelf = ?", shelf)])
            loaded.removals = removals
        query = (
            "SELECT seq, n, data FROM vector WHERE shelf = ? AND seq > ? ORDER BY seq LIMIT "
            f"{_LOADED_AT_ONCE}"
        )
        while rows := self.db.sql(query, shelf, loaded.seq):
            seqs, numbers, blobs = zip(*rows, strict=True)
            loaded.vectors.add(numbers, blobs)
            loaded.seq = seqs[-1]
        return loaded.vectors
