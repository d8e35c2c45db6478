"""Searching the notes, and deciding which passages are close enough to join a turn unasked."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path, PurePath
from typing import Any

from engine.language.words import sentences, stems
from engine.notes.folders import Folders, NoteFile
from engine.search.hybrid import Hit, Query, Search, checked
from engine.search.indexer import Indexer, Progress

MOST_ATTACHED = 2
_MOST_READ = 3
_ADDS, _NEAR = 0.2, 0.27  # the share of a query's words, and a cosine
_WEIGHED = 12
_RERANKED, _RERANK_WEIGHT = 4, 0.03
_PAIR, _QUICK_PAIR = 80, 56  # tokens of a question and a sentence that the reranker reads
# Of closeness. The reranker takes time, so it is asked only between the first two.
_SURELY, _SURELY_NOT, _ENOUGH, _ENOUGH_UNCHECKED = 0.75, 0.3, 0.41, 0.54
# No reranker checks another language, and the best chance match rises with the number of passages.
_FOREIGN_LEAST, _FOREIGN_RISE, _FOREIGN_MOST, _FOREIGN_COVER = 0.4, 0.04, 0.6, 0.1
_AROUND, _SHORT_NOTE = 10, 2000  # passages, and characters
_RUNNER_UP = 0.12
_BY_WORDS_ALONE = 0.55


@dataclass(frozen=True)
class Passage:
    path: str
    page: int | None
    text: str
    about: str = ""
    """Its note's names, and its heading."""
    attach: bool = False
    """Whether it would join a turn unasked."""

    @property
    def name(self) -> str:
        return PurePath(self.path).name + (f", page {self.page}" if self.page else "")

    @property
    def label(self) -> str:
        """Its name, and the heading that it stands under."""
        heading = self.about.rpartition(", ")[2] if ", " in self.about else ""
        return f"{self.name}: {heading}" if heading else self.name

    def source(self) -> dict[str, Any]:
        """As a turn records it."""
        return {"path": self.path, "page": self.page, "text": self.text}


def _passage(hit: Hit) -> Passage:
    return Passage(hit.item.owner, hit.item.page, hit.item.text, hit.item.about)


def _closeness(query: Query, hit: Hit) -> float:
    """Holding the one word of "stop it" says little, so a short query's words count for less."""
    cover = hit.cover * math.sqrt(min(len(query.weights) / 3, 1))
    return hit.cosine + 0.4 * cover if hit.cosine is not None else cover


class Notes:
    def __init__(
        self, folders: Folders, search: Search, indexer: Indexer, joins: Callable[[str], bool]
    ) -> None:
        """`joins` says whether a message is of a kind that is given notes."""
        self.folders = folders
        self._joins = joins
        self._search = search
        self._indexer = indexer

    def add(
        self, path: str | Path, on_progress: Callable[[Progress], None] = lambda _: None
    ) -> list[NoteFile]:
        """Returns once the folder, or file, is indexed. `folders.add` leaves that to the background."""
        added = self.folders.add(path)
        self._indexer.wait(["note"], on_progress)
        return self.folders.files(added)

    def search(self, text: str, limit: int = 5) -> list[Passage]:
        """Best first. There may be none."""
        query = self._search.query("note", checked(text, limit))
        hits = self._search.candidates("note", query, max(2 * limit, _WEIGHED))
        attached = self.bearing_on(text) if hits and self._joins(text) else []
        hits = [hit for hit in hits if hit.above_floor or _passage(hit) in attached]
        first = [self._gist(query, hit) for hit in hits[:_RERANKED]] if len(hits) > 1 else []
        found = self._search.reranked(query, hits, first, _RERANK_WEIGHT, _PAIR)[:limit]
        return [replace(_passage(hit), attach=_passage(hit) in attached) for hit in found]

    def bearing_on(self, text: str) -> list[Passage]:
        if not self._search.index.size("note"):
            return []
        query = self._search.query("note", text)
        return list(
            map(_passage, self._attached(query, self._search.candidates("note", query, _WEIGHED // 2)))
        )

    def enough_for(self, text: str, found: Sequence[Passage], room: int, *, whole: bool) -> list[Passage]:
        """For a question that is known to be about the notes: `found`, and what else its answer may take.

        That is the runners-up, and a passage for any part of the question that the others leave out.
        The first one's note comes whole if it is short, since search often finds the right note and the wrong
        part of it. With `whole`, it is that note alone, however long. `room` is in characters.
        """
        query = self._search.query("note", text)
        hits = self._search.candidates("note", query, _WEIGHED) if self._search.index.size("note") else []
        chosen = list(found)
        for hit in hits:
            held = [part for each in chosen for part in (each.about, each.text)]
            adds = query.cover(*held, hit.item.about, hit.item.text) - query.cover(*held)
            near = (hit.cosine is None or hit.cosine >= _NEAR) and (hit.above_floor or adds >= _ADDS)
            # A list of many things is far in meaning from a question on any one of them.
            close = hit.score >= hits[0].score - _RUNNER_UP and hit.above_floor
            listed = hit.cover >= _BY_WORDS_ALONE and (close or adds > 0)
            if _passage(hit) not in chosen and (near or listed):
                chosen.append(_passage(hit))
        note = self.around(chosen[0]) if chosen else []
        if whole or sum(len(each.text) for each in note) <= min(_SHORT_NOTE, room // 2):
            others = [each for each in chosen if each.path != note[0].path and not whole]
            chosen = note + others[: _MOST_READ - 1]
        else:
            chosen = chosen[: max(_MOST_READ, len(found))]
        sizes = accumulate(len(each.text) for each in chosen)
        return [
            each for at, (each, size) in enumerate(zip(chosen, sizes, strict=True)) if size <= room or not at
        ]

    def still(self, sources: Sequence[dict[str, Any]]) -> list[Passage]:
        """An earlier turn's passages, if their files still say the same."""
        return [
            Passage(item.owner, item.page, item.text, item.about)
            for source in sources
            for item in [
                each for each in self._search.index.of("note", source["path"]) if each.text == source["text"]
            ][:1]
        ]

    def has_heading(self, sources: Sequence[dict[str, Any]], text: str) -> bool:
        """Whether a text says no more than a heading of those notes does, as "and the ingredients?" may."""
        items = (each for source in sources for each in self._search.index.of("note", source["path"]))
        return bool(asked := stems(text)) and any(
            asked <= stems(each.about.partition(", ")[2]) for each in items
        )

    def around(self, passage: Passage) -> list[Passage]:
        """Its note's passages in order, or in a long note those nearest to it."""
        items = self._search.index.of("note", passage.path)
        at = next((at for at, each in enumerate(items) if each.text == passage.text), 0)
        near = items[max(at - _AROUND, 0) : at + _AROUND + 1]
        return [Passage(each.owner, each.page, each.text, each.about) for each in near] or [passage]

    def _attached(self, query: Query, hits: list[Hit]) -> list[Hit]:
        if not hits or not query.weights:
            return []
        best = _closeness(query, hits[0])
        if hits[0].cosine is None:
            close = best >= _BY_WORDS_ALONE and (
                len(query.weights) > 1 or query.cover(hits[0].item.about) > 0
            )
        elif hits[0].multilingual:  # its cosine already counts the words that match
            enough = _FOREIGN_LEAST + _FOREIGN_RISE * math.log1p(self._search.index.size("note"))
            close = hits[0].cosine + _FOREIGN_COVER * hits[0].cover >= min(enough, _FOREIGN_MOST)
        elif not _SURELY_NOT <= best < _SURELY:
            close = best >= _SURELY
        elif odds := self._search.odds(query.text, [self._gist(query, hits[0])], _QUICK_PAIR):
            close = best + _RERANK_WEIGHT * odds[0] >= _ENOUGH
        else:
            close = best >= _ENOUGH_UNCHECKED
        return [hit for hit in hits[:MOST_ATTACHED] if close and hit.score >= hits[0].score - _RUNNER_UP]

    @staticmethod
    def _gist(query: Query, hit: Hit) -> str:
        """The sentence with most of the query's words, under its title. A whole passage takes too long."""
        text = hit.item.text
        return f"{hit.item.about[:60]}: {max((text[a:b] for a, b in sentences(text)), key=query.cover)}"
