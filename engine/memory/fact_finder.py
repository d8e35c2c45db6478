"""Finding facts: by a loose description, by what they bear on, and by the question that they answer."""

import re
import tomllib
import zlib
from collections.abc import Collection, Sequence
from functools import cache
from statistics import fmean

from engine.language.kinds import others_beyond, others_in, qualifiers, shape
from engine.language.numbers import plain
from engine.language.statements import ME, Statement
from engine.language.words import stem, stems, terms
from engine.memory.fact_records import Fact, FactRecords, Status
from engine.memory.index_feed import IndexFeed
from engine.paths import ASSETS
from engine.search.hybrid import Hit, Query, Search, ranked
from engine.search.index import Entry
from engine.store.store import Store

MOST_RECALLED = 4
_WEIGHED = 20
_BEARS, _BEARS_WITH_A_WORD = 0.42, 0.27  # cosines
_CLOSE, _CLEARLY = 0.08, 0.45
_NEAR, _NEAR_IF_FOREIGN, _NEAR_BY_WORDS, _SAME_SORT, _A_PLACE = 0.25, 0.15, 0.2, 0.5, 0.02
_FRESH = 8  # facts that are given their vectors on the spot
_RESTRICTING = ("diet", "allergy", "medicine")
# What else a subject or an attribute is asked about by, keyed by its last word.
_ALSO = {
    "name": "called", "age": "old", "home": "live city town country address", "job": "work profession",
    "allergy": "food", "medicine": "dose medication take", "liking": "like love enjoy", "card": "gpu",
    "car": "drive", "phone": "mobile",
}  # fmt: skip
_CUES = {" called ": "name", " drive a": "car", " work as ": "job profession"}
_EMPTY = """know remember recall tell told say said mention get got kind sort type current currently right now
    day time date week exactly thing stuff anything fact use own one came before previous previously used
    earlier former last"""
_PLACES = "Bristol, Ohio, Portugal, Nairobi, Osaka, a small town, a village, Toronto, Mumbai, Perth"
_NOT_PLACES = (
    "software, an app, a department, a job, a room, a brand, a schedule, a programming language, a phone, "
    "a website"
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


def has_a_topic(text: str) -> bool:
    return bool(_tags(text, "asks"))


def _attribute_tag(subject: str, attribute: str) -> str:
    return f"part{zlib.crc32(f'{sorted(stems(subject))} {attribute}'.encode())}"


def _heeded(fact: Fact) -> bool:
    """An allergy counts even before it is confirmed."""
    return fact.status == "active" or (fact.status == "candidate" and fact.attribute == "allergy")


def _thing(said: Statement) -> str:
    return "" if said.subject == ME else said.subject


def _about(said: Statement) -> str:
    also = (_ALSO.get(each.rpartition(" ")[2], "") for each in (said.subject, said.attribute))
    cued = (word for cue, word in _CUES.items() if cue in said.text)
    return " ".join([_thing(said), said.attribute, *also, *cued])


def _entry(found: list[Fact]) -> Entry | None:
    for fact in found:
        said = fact.said()
        tags = _tags(f"{fact.text} {said.subject} {said.attribute}", "facts")
        tags += [_attribute_tag(said.subject, said.attribute)] * bool(said.subject)
        return Entry(fact.text, " ".join([*_about(said).split(), *tags]))
    return None


def _shapes(said: Statement) -> set[str]:
    """Every sort of answer that it holds."""
    pieces = re.split(r" (?=(?:in|at|on|under|behind|every) )", said.text)
    found = {shape(piece) for piece in [said.value, *pieces]}
    placed = said.attribute in ("home", "employer", "address") or re.search(r" (?:in|at) [A-Z]", said.text)
    numbered = {"digit", "date"} if re.search(r"\b(?:19|20)\d\d\b", said.text) else {"digit"}
    return (
        found
        | ({"place"} if placed else set())
        | (numbered if re.search(r"\d", plain(said.text).text) else set())
    )


class FactFinder:
    def __init__(self, store: Store, book: FactRecords, search: Search) -> None:
        self.feed = IndexFeed(store, search.index, "fact", lambda row: _entry(book.among([row.id])))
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

        def bears(fact: Fact, hit: Hit) -> bool:
            thing = _thing(fact.said())
            shared = telling & stems(f"{hit.item.text} {thing}")
            if shared and fact.pinned and any(len(each) > 4 for each in shared):
                return True
            if hit.cosine is None:
                return bool(shared) and (hit.cover >= 0.25 or len(shared) > 1)
            named = shared & stems(thing) and re.search(r"(?i)\b(?:my|our)\b", text)
            return bool(named) or hit.cosine >= (_BEARS_WITH_A_WORD if shared else _BEARS)

        topical = [fact for fact, _ in self._facts(self._topical(query)) if _heeded(fact)]
        rules = [fact for fact in topical if fact.said().attribute in _RESTRICTING or fact.said().negated]
        found = self._facts(self._search.candidates("fact", query, _WEIGHED // 2))
        near = [fact for fact, hit in found if _heeded(fact) and bears(fact, hit)]
        return list(dict.fromkeys([*rules[:2], *near, *topical]))[:MOST_RECALLED]

    def answering(self, question: str, status: Status = "active") -> list[Fact]:
        """Those that hold all of the question's words, and the sort of answer that it asks for."""
        wanted = stems(re.sub(r"(?i)\bmy old\b", "", question) if status == "retired" else question) - stems(
            _EMPTY
        )
        lowered = question.lower()
        sorts = next((sorts for asks, sorts in _ASKED_FOR.items() if re.match(rf"(?:{asks})\b", lowered)), ())
        mine = bool(re.search(r"\b(?:i|my|me|our|we)\b", lowered))
        slot = {"do i do": "job", "who am i": "name"}
        asked = next((name for words, name in slot.items() if words in lowered and not wanted), "")
        if not wanted and not asked:
            return []
        self.feed.catch_up()
        holding = self._index.latest(
            "fact", [term for term in terms(question) if stem(term) in wanted], 3 * _WEIGHED
        )
        found = self._of(ME, asked) if asked else self._numbered(holding)[::-1]

        def answers(fact: Fact) -> bool:
            said, held, thing = fact.said(), self._stems(fact), _thing(fact.said())
            if fact.status != status or not wanted <= held or (sorts and not _shapes(said) & set(sorts)):
                return False
            if lowered.startswith("who") and said.attribute == "name" and wanted <= stems(said.value):
                return True
            if others_beyond(fact.text, wanted) - stems(said.value if said.attribute == "job" else ""):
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
            if wanted & stems(thing):
                return bool(sorts) or status == "retired" or (not own and stems(thing) <= wanted)
            return not own and len(wanted) > 1 and wanted < held

        fitting = list(filter(answers, found))
        so = [fact for fact in fitting if not fact.said().negated]
        return so if so and lowered.startswith("wh") and not re.search(r"n't|\bnot\b", lowered) else fitting

    def naming(self, question: str) -> list[Fact]:
        """Those that hold a name of the question's: "my Ramipril dose" asks for the one on Ramipril."""
        asked = stems(question)
        return [
            fact
            for fact in self.bearing_on(question)
            if asked & stems(" ".join(re.findall(r"(?<= )[A-Z]\w+", fact.text))) - others_in(question)
            and others_in(question) == others_in(fact.text)
            and fact.status == "active"
        ]

    def like(self, said: Statement) -> list[Fact]:
        """Those whose words show that a new statement might repeat or contradict them."""
        self.feed.catch_up()
        query = self._search.query("fact", said.text, by_meaning=False)
        worded = [fact for fact, _ in self._facts(self._search.candidates("fact", query, _WEIGHED))]
        alike = self._of(said.subject, said.attribute) if said.subject else ()
        return list(dict.fromkeys([*self._book.worded(said.text), *worded, *alike]))

    def near(self, text: str, parts: Sequence[Statement]) -> list[Fact]:
        """Those that a message might change, in any language, for the model to judge. The likeliest first."""
        hits = [
            hit
            for words in (text, *(f"{_about(each)} {each.value}" for each in parts))
            for hit in self._search.candidates("fact", self._query(words), _WEIGHED // 2)
            if (hit.cosine or 0) >= (_NEAR_IF_FOREIGN if hit.multilingual else _NEAR)
            or hit.cover >= _NEAR_BY_WORDS
        ]
        alike = [fact for each in parts for fact in self._of(each.subject, each.attribute)[-2:]]
        near = [fact for fact, _ in self._facts(ranked(hits))]
        return [fact for fact in dict.fromkeys([*near[:1], *alike, *near]) if not fact.withdrawn]

    def nearest(self, text: str) -> list[Fact]:
        """Of those that hold now, however far they are."""
        found = self._facts(self._search.candidates("fact", self._query(text), _WEIGHED // 2))
        return [fact for fact, _ in found if fact.status == "active"]

    def the_one_about(self, thing: str) -> list[Fact]:
        """Of the user's own, if there is just one."""
        found = [each for each in self.all_about(thing) if each.status == "active" and each.text[:2] == "I "]
        return found if len(found) == 1 and not others_in(found[0].text) else []

    def of_the_same_sort(self, value: str) -> list[Fact]:
        """The one thing of the user's that is of this sort, if there is just one."""
        found = self._facts(self._search.candidates("fact", self._query(value), _FRESH))
        olds = [fact for fact, _ in found if fact.status == "active" and _thing(fact.said())]
        scores = self._cosines(value, [fact.said().value for fact in olds])
        alike = [fact for fact, score in zip(olds, scores, strict=False) if score >= _SAME_SORT]
        return alike if len(alike) == 1 else []

    def is_place(self, value: str) -> bool:
        """Rather than one of the other things that people move to. False with no embedder."""
        places, others = (sorted(self._cosines(value, each.split(", "))) for each in (_PLACES, _NOT_PLACES))
        return bool(places) and fmean(places[-3:]) - fmean(others[-3:]) >= _A_PLACE

    def _cosines(self, text: str, others: list[str]) -> list[float]:
        vectors = self._index.embeddings.embed([text, *others]) if others else None
        return [] if vectors is None else list((vectors[1:] * vectors[0]).sum(axis=1).tolist())

    def _of(self, subject: str, attribute: str) -> list[Fact]:
        self.feed.catch_up()
        return self._numbered(self._index.latest("fact", [_attribute_tag(subject, attribute)], _WEIGHED))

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
        return stems(f"{fact.text} {_about(fact.said())}")
