"""Finding facts: by a loose description, by what they bear on, and by the question that they answer."""

import re
import tomllib
import zlib
from collections.abc import Collection
from functools import cache
from statistics import fmean
from typing import Any

from engine.language.kinds import others_beyond, others_in, qualifiers, shape
from engine.language.numbers import plain
from engine.language.statements import Statement, statement
from engine.language.words import stem, stems, terms
from engine.memory.fact_records import Fact, FactRecords, Status
from engine.memory.index_feed import IndexFeed
from engine.paths import ASSETS
from engine.search.hybrid import Hit, Query, Search
from engine.search.index import Entry
from engine.store.store import Store

MOST_RECALLED = 4
_WEIGHED = 20
_BEARS, _BEARS_WITH_A_WORD = 0.42, 0.27  # cosines
_CLOSE, _CLEARLY = 0.08, 0.45
_FRESH = 8  # facts that are given their vectors on the spot
# What else a slot is asked about by, keyed by its last word.
_ALSO = {
    "name": "name called", "age": "age old", "home": "live home city town country address",
    "employer": "work employer company job", "job": "job work living profession occupation",
    "origin": "come country originally", "birthday": "birthday born", "year": "born", "birthplace": "born",
    "liking": "like love enjoy", "allergy": "allergy food", "diet": "diet", "marriage": "married marital",
    "card": "gpu video", "processor": "cpu", "car": "drive", "phone": "mobile", "system": "os",
    "speak": "language", "play": "instrument sport game", "study": "study learning", "fear": "afraid scared",
    "laptop": "computer", "support": "team", "hand": "hand handed",
}  # fmt: skip
_EMPTY = """know remember recall tell told say said mention get got kind sort type current currently right now
    day time date week exactly thing stuff anything fact use own one came before previous previously used
    earlier former last"""
_PLACES = (
    "Bristol",
    "Ohio",
    "Portugal",
    "Nairobi",
    "Osaka",
    "a small town",
    "a village",
    "Toronto",
    "Mumbai",
    "Perth",
)
_NOT_PLACES = (
    "software",
    "an app",
    "a department",
    "a job",
    "a room",
    "a brand",
    "a schedule",
    "a programming language",
    "a phone",
    "a website",
)
_WEAK = "like love enjoy want need good make go new favourite think best"
_ASKED_FOR = {
    r"when|what (?:day|date|month|year)|which (?:day|month|year)": ("day", "date", "time"),
    r"what time": ("time",),
    r"where": ("place",),
    r"how old|how many": ("digit",),
}


@cache
def _topics() -> dict[str, dict[str, frozenset[str]]]:
    listed = tomllib.loads((ASSETS / "topics.toml").read_text(encoding="utf-8"))
    return {
        f"topic{name}": {side: stems(text) for side, text in sides.items()} for name, sides in listed.items()
    }


def _tags(text: str, side: str) -> list[str]:
    said = stems(text)
    return [tag for tag, sides in _topics().items() if said & sides[side]]


def _slot_tag(slot: str) -> str:
    return f"slot{zlib.crc32(slot.encode())}"


def _about(said: Statement) -> str:
    return f"{said.thing} {_ALSO.get(said.slot.rpartition(' ')[2], '')}"


def _entry(row: Any) -> Entry:
    said = statement(row.text)
    tags = [*_tags(f"{row.text} {said.thing}", "facts"), *[_slot_tag(said.slot)] * bool(said.slot)]
    return Entry(row.text, " ".join([_about(said), *tags]).strip())


def _shapes(said: Statement) -> set[str]:
    """Every sort of answer that it holds."""
    pieces = re.split(r" (?=(?:in|at|on|under|behind|every) )", said.text)
    found = {shape(piece) for piece in [said.value, *pieces]}
    placed = said.slot.endswith(("home", "employer", "origin", "childhood", "birthplace", "address", "goes"))
    numbered = {"digit", "date"} if re.search(r"\b(?:19|20)\d\d\b", said.text) else {"digit"}
    return (
        found
        | ({"place"} if placed else set())
        | (numbered if re.search(r"\d", plain(said.text).text) else set())
    )


class FactFinder:
    def __init__(self, store: Store, book: FactRecords, search: Search) -> None:
        self.feed = IndexFeed(store, search.index, "fact", _entry)
        self._book = book
        self._search = search
        self._index = search.index

    def search(self, text: str, statuses: Collection[Status], limit: int) -> list[tuple[Fact, Hit]]:
        query = self._query(text)
        topical = self._topical(query)
        found = self._facts([*self._search.candidates("fact", query, max(2 * limit, _WEIGHED)), *topical])
        kept = {hit.item.n for hit in topical}
        return [
            each
            for each in found
            if each[0].status in statuses and (each[1].above_floor or each[1].item.n in kept)
        ][:limit]

    def described(self, text: str, statuses: tuple[Status, ...] = ("active",)) -> list[Fact]:
        """The one that is meant, or all that are too close to choose between."""
        wanted = stems(text) - stems(_EMPTY)
        found = [(fact, hit) for fact, hit in self.search(text, statuses, _WEIGHED) if hit.above_floor]
        if whole := [fact for fact, _ in found if wanted and wanted <= self._stems(fact)]:
            exact = [fact for fact in whole if stems(fact.text) <= wanted]
            # "My birthday" is not a son's, but "the yoga thing" may as well be the teacher as the class.
            mine = re.search(r"(?i)\b(?:i|my|our)\b", text)
            return exact or [fact for fact in whole if mine and not others_beyond(fact.text, wanted)] or whole
        # "My brother's name" is close to a fact about a sister, and must not find it.
        found = [(fact, hit) for fact, hit in found if others_in(text) <= self._stems(fact)]
        return [fact for fact, hit in found if hit.score >= found[0][1].score - _CLOSE]

    def all_about(self, text: str) -> list[Fact]:
        """Every one that holds all of the description's words, past and suggested ones too."""
        self.feed.catch_up()
        found = self._numbered(self._index.latest("fact", terms(text), 5 * _WEIGHED))
        return [fact for fact in found if fact.status != "forgotten"]

    def names(self, text: str, fact: Fact) -> bool:
        """Whether a description is in the fact's own words, and not merely near it."""
        return stems(text) - stems(_EMPTY) <= self._stems(fact) and qualifiers(fact.text) <= stems(text)

    def clearly(self, text: str, fact: Fact) -> bool:
        """Whether a description in other words is near enough to act on without asking."""
        return any(
            each == fact and (hit.cosine or 0) >= _CLEARLY and qualifiers(fact.text) <= stems(text)
            for each, hit in self.search(text, [fact.status], 3)
        )

    def bearing_on(self, text: str) -> list[Fact]:
        """The few that a reply should take into account."""
        query = self._query(text)
        telling = stems(text) - stems(f"{_EMPTY} {_WEAK}")

        def bears(hit: Hit) -> bool:
            shared = telling & stems(f"{hit.item.text} {statement(hit.item.text).thing}")
            if hit.cosine is None:
                return bool(shared) and (hit.cover >= 0.25 or len(shared) > 1)
            named = shared & stems(statement(hit.item.text).thing) and re.search(r"(?i)\b(?:my|our)\b", text)
            return bool(named) or hit.cosine >= (_BEARS_WITH_A_WORD if shared else _BEARS)

        topical = self._topical(query)
        rules = [hit for hit in topical if self._restricts(statement(hit.item.text))]
        near = [hit for hit in self._search.candidates("fact", query, _WEIGHED // 2) if bears(hit)]
        found = [fact for fact, _ in self._facts([*rules[:2], *near, *topical]) if fact.status == "active"]
        return found[:MOST_RECALLED]

    def answering(self, question: str, status: Status = "active") -> list[Fact]:
        """Those that hold all of the question's words, and the sort of answer that it asks for."""
        wanted = stems(re.sub(r"(?i)\bmy old\b", "", question) if status == "retired" else question) - stems(
            _EMPTY
        )
        lowered = question.lower()
        sorts = next((sorts for asks, sorts in _ASKED_FOR.items() if re.match(rf"(?:{asks})\b", lowered)), ())
        mine = bool(re.search(r"\b(?:i|my|me|our|we)\b", lowered))
        slot = {"do i do": "job", "am i from": "origin", "who am i": "name"}
        asked = next((name for words, name in slot.items() if words in lowered and not wanted), "")
        if not wanted and not asked:
            return []
        self.feed.catch_up()
        holding = self._index.latest(
            "fact", [term for term in terms(question) if stem(term) in wanted], 3 * _WEIGHED
        )
        found = self.in_slot(asked) if asked else self._numbered(holding)[::-1]

        def answers(fact: Fact) -> bool:
            said, held = statement(fact.text), self._stems(fact)
            if fact.status != status or not wanted <= held or (sorts and not _shapes(said) & set(sorts)):
                return False
            if lowered.startswith("who") and said.slot.endswith("name") and wanted <= stems(said.value):
                return True
            if others_beyond(fact.text, wanted) - stems(said.value if said.slot.endswith("job") else ""):
                return False
            # "Does Jo owe me?" is not answered by "I owe Jo".
            reversed_ = re.search(r"\bme\b", lowered) and re.match(r"(?i)i\b(?!.*\bme\b)", fact.text)
            if reversed_ or (
                re.search(r"\bi\b", lowered) and re.match(r"(?i)(?!.*\b(?:i|my)\b).*\bme\b", fact.text)
            ):
                return False
            if mine or wanted & others_in(fact.text) & stems(" ".join(re.findall(r"\w+(?=['’]s )", lowered))):
                return qualifiers(fact.text) <= stems(question)
            # "What is jazz?" is not answered by "I like jazz".
            own = re.match(r"(?i)(?:i|my|our|we)\b", fact.text)
            if said.thing and wanted & stems(said.thing):
                return bool(sorts) or status == "retired" or (not own and stems(said.thing) <= wanted)
            return not own and len(wanted) > 1 and wanted < held

        fitting = list(filter(answers, found))
        so = [fact for fact in fitting if not statement(fact.text).negated]
        return so if so and lowered.startswith("wh") and not re.search(r"n't|\bnot\b", lowered) else fitting

    def like(self, said: Statement) -> list[Fact]:
        """Those that a new statement might repeat or contradict."""
        self.feed.catch_up()
        query = self._search.query("fact", f"{said.text} {said.thing}", by_meaning=False)
        worded = [fact for fact, _ in self._facts(self._search.candidates("fact", query, _WEIGHED))]
        same = self._book.worded(said.text)
        return list(
            dict.fromkeys([*same, *worded, *(self.in_slot(said.slot) if said.holds != "many" else ())])
        )

    def in_slot(self, slot: str) -> list[Fact]:
        self.feed.catch_up()
        return self._numbered(self._index.latest("fact", [_slot_tag(slot)], _WEIGHED))

    def alike_in_value(self, said: Statement) -> list[tuple[Fact, float]]:
        """Active facts whose values are the same sort of thing as this one's, by cosine, best first."""
        found = self._facts(self._search.candidates("fact", self._query(said.value), _FRESH))
        olds = [fact for fact, _ in found if fact.status == "active" and statement(fact.text).value][:5]
        texts = [said.value, *(statement(fact.text).value for fact in olds)]
        vectors = self._index.embeddings.embed(texts) if olds else None
        scores = [] if vectors is None else (vectors[1:] * vectors[0]).sum(axis=1).tolist()
        return sorted(zip(olds, scores, strict=False), key=lambda each: -each[1])

    def placeness(self, value: str) -> float:
        """Above 0, it is more like a place than like the other things that people move to.

        0 with no embedder.
        """
        vectors = self._index.embeddings.embed([value, *_PLACES, *_NOT_PLACES])
        if vectors is None:
            return 0.0
        scores = (vectors[1:] * vectors[0]).sum(axis=1).tolist()
        return fmean(sorted(scores[: len(_PLACES)])[-3:]) - fmean(sorted(scores[len(_PLACES) :])[-3:])

    def _query(self, text: str) -> Query:
        self.feed.catch_up()
        if self._index.size("fact") and 0 < self._index.waiting(["fact"]) <= _FRESH:
            self._index.embed("fact", _FRESH)
        return self._search.query("fact", text)

    def _topical(self, query: Query) -> list[Hit]:
        numbers = [
            n for tag in _tags(query.text, "asks") for n in self._index.latest("fact", [tag], 2 * _WEIGHED)
        ]
        return self._search.measured(query, self._index.items(numbers), {}) if numbers else []

    def _numbered(self, numbers: list[int]) -> list[Fact]:
        return self._book.among([item.owner for item in self._index.items(numbers)[::-1]])

    def _facts(self, hits: list[Hit]) -> list[tuple[Fact, Hit]]:
        owned = {hit.item.owner: hit for hit in reversed(hits)}
        return [
            (fact, owned[fact.id])
            for fact in self._book.among(list(dict.fromkeys(hit.item.owner for hit in hits)))
        ]

    @staticmethod
    def _stems(fact: Fact) -> frozenset[str]:
        return stems(f"{fact.text} {_about(statement(fact.text))}")

    @staticmethod
    def _restricts(said: Statement) -> bool:
        return said.slot in ("diet", "allergy", "trait") or said.negated
