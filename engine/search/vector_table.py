"""One embedder's vectors in index.db. Each has a table of its own, so that two models' are never compared."""

import json
import logging
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from engine.errors import InputError
from engine.search.database import Database, Shelf
from engine.search.models import Embeddings, Encoded
from engine.search.token_vectors import matches, packed_signs
from engine.search.vectors import BACK_ENDS, Floats, NumpyVectors, Vectors, packed, unpacked

log = logging.getLogger(__name__)
_LOADED_AT_ONCE = 4096


@dataclass
class _Loaded:
    made_for: object
    vectors: Vectors
    seq: int = 0
    removals: int = 0


class VectorTable:
    def __init__(self, db: Database, embeddings: Embeddings, back_end: Callable[[], str]) -> None:
        self.embeddings = embeddings
        self.name = embeddings.role
        """Of its tables, and of the column that marks an item as done."""
        self._db = db
        self._back_end = back_end
        self._lock = threading.Lock()
        self._loaded: dict[Shelf, _Loaded] = {}

    def set(self, shelf: Shelf, n: int, encoded: Encoded | None, *, tokens: bool = False) -> None:
        """With None the item is passed over."""
        db, name = self._db, self.name
        with db.transaction():
            if db.sql(f"UPDATE item SET {name} = 1 WHERE n = ? AND NOT {name} RETURNING n", n) and encoded:
                db.sql(f"INSERT INTO {name}_vector VALUES (NULL, ?, ?, ?)", shelf, n, packed(encoded.vector))
                if tokens:
                    db.sql(f"INSERT INTO {name}_tokens VALUES (?, ?)", n, packed_signs(encoded.tokens))

    def nearest(self, shelf: Shelf, vector: Floats, count: int) -> dict[int, float]:
        with self._lock:
            loaded = self._vectors(shelf)
            return loaded.nearest(vector, count) if loaded else {}

    def compared(self, numbers: Iterable[int], query: Encoded) -> dict[int, tuple[float, Floats | None]]:
        """Of those that have a vector: its cosine, and the tokens' matches if those were kept."""
        rows = self._db.sql(
            f"SELECT n, data, signs FROM {self.name}_vector LEFT JOIN {self.name}_tokens USING (n) "
            "WHERE n IN (SELECT value FROM json_each(?))",
            json.dumps(list(numbers)),
        )
        if not rows or not self._current():
            return {}
        found, vectors, signs = zip(*rows, strict=True)
        cosines = (unpacked(vectors) * query.vector).sum(axis=1).tolist()
        matched = list(matches(query.tokens, signs)) if all(signs) else [None] * len(rows)
        return dict(zip(found, zip(cosines, matched, strict=True), strict=True))

    def load(self, shelf: Shelf) -> None:
        """Read its vectors now, so that a search need not."""
        with self._lock:
            self._vectors(shelf)

    def adopt_embedder(self) -> str | None:
        """Another embedder's vectors are dropped. With none installed they are kept, for its return."""
        db, name, identity = self._db, self.name, self.embeddings.identity
        if identity and db.get(name) != identity:
            with db.transaction():
                db.sql(f"DELETE FROM {name}_vector; DELETE FROM {name}_tokens")
                db.sql(f"UPDATE item SET {name} = 0 WHERE {name}")
                db.set(name, identity)
                db.set(f"{name}s", db.get(f"{name}s", 0) + 1)
        return identity

    def _current(self) -> bool:
        return bool(self._db.get(self.name, "") == self.embeddings.identity)

    def _vectors(self, shelf: Shelf) -> Vectors | None:
        """Brought up to date with what this or another process has written."""
        if not self._current():
            return None
        db, rows_of_shelf = self._db, f"FROM {self.name}_vector WHERE shelf = ?"
        back_end, removals = self._back_end(), db.get(f"removals:{shelf}", 0)
        made_for = (db.get("generation"), db.get(f"{self.name}s"), back_end)
        if shelf not in self._loaded or self._loaded[shelf].made_for != made_for:
            try:
                vectors = BACK_ENDS.get(back_end, NumpyVectors)()
            except InputError as error:
                log.warning("Searching with numpy instead: %s", error)
                vectors = NumpyVectors()
            self._loaded[shelf] = _Loaded(made_for, vectors, removals=removals)
        loaded = self._loaded[shelf]
        if loaded.removals != removals:
            loaded.vectors.keep([n for (n,) in db.sql(f"SELECT n {rows_of_shelf}", shelf)])
            loaded.removals = removals
        query = f"SELECT seq, n, data {rows_of_shelf} AND seq > ? ORDER BY seq LIMIT {_LOADED_AT_ONCE}"
        while rows := db.sql(query, shelf, loaded.seq):
            seqs, numbers, blobs = zip(*rows, strict=True)
            loaded.vectors.add(numbers, blobs)
            loaded.seq = seqs[-1]
        return loaded.vectors
