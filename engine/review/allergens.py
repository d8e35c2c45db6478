"""Whether a reply offers something that a fact says somebody must not eat. It knows words, not recipes."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from engine.language.detect import LANGUAGES, TRANSLATED, detected
from engine.language.phrases import language_of
from engine.language.words import sentences, stem, words
from engine.paths import ASSETS
from engine.review.allergy_wording import (
    allergy_clauses,
    folded,
    named_in,
    on_offer,
    split_compounds,
)

_WHAT = r"[\w'’ ,/-]+?(?= (?:because|so|since|and (?:i|he|she|they))\b|[^\w'’ ,/-]|$)"
_KEPT_FROM = re.compile(
    rf"(?:allerg(?:ic|y|ies)|intoleran(?:t|ce)) to ({_WHAT})"
    r"|\b(?:ha(?:ve|s)|got|with) ([\w'’ ,/-]+?) (?:allerg(?:y|ies)|intolerances?)\b(?! to)"
    rf"|(\w+)[ -]intolerant(?! to)|\b(co?eliac)|(?:can['’]?t|cannot|mustn['’]t) (?:eat|digest) ({_WHAT})"
)
# These are said of much besides food, so they count only beside an allergen that is listed.
_HARMS = re.compile(
    r"allerg|intoleran|anaphyla|\b(?:react\w*|hives|rash|swell\w*|cramps?|ill|sick|hospital|epi-?pen|avoid"
    r"|(?:stay|keep) (?:off|away)|(?:can['’]?t|cannot|mustn['’]t) (?:have|drink))\b"
    r"|n['’o]t (?:tolerate|agree with)"
)
_DENIED = re.compile(r"(?:\b(?:not|no|never)|n['’]t)(?: \w+){0,3} (?:allerg|intoleran|co?eliac)")
_I_AM = re.compile(r"\bsoy (?=(?:muy )?(?:al[eé]rgic[oa]|intolerante|cel[ií]ac[oa]))")  # in Spanish
# What follows is not on offer: a list, as far as the next suggestion, or one thing, as far as the comma.
_STEERS = re.compile(
    r"\b(?:avoid\w*|leav(?:e|ing) out|skip|(?:steer|stay|keep) (?:clear|away)"
    r"|free (?:from|of)|can['’]?t (?:have|eat))\b"
    r".*?(?=[;:]|\b(?:but|try|have|go|use|make|choose|opt|pick|stick)\b|$)"
    r"|\b(?:without|traces of|instead of|in place of|rather than|allergic to"
    r"|(?:alternative|substitute|stand-in|replacement|swap) (?:to|for))\b.*?(?=[,;:]|\b(?:but|try|with)\b|$)"
    r"|\bno \w+(?: or \w+)?|\b\w+ (?:allergy|intolerance)"
)
_UNSAFE = re.compile(
    r"(?:\bnot|n['’]t) (?:be )?(?:safe|suitable)|\b(?:unsafe|avoided|avoid (?:it|them)|off[ -]limits)"
)


def _stemmed(text: str) -> str:
    """With a space at each end, so that `in` finds only whole words."""
    return f" {' '.join(map(stem, words(text.replace('œ', 'oe'))))} "


@dataclass(frozen=True)
class _Foods:
    names: tuple[str, ...] = ()
    foods: tuple[str, ...] = ()
    safe: tuple[str, ...] = ()


_Group = dict[str, _Foods]
"""By language."""


@cache
def _groups() -> list[_Group]:
    def read(table: dict[str, Any]) -> _Foods:
        lists = {key: " ".join(each.split()) for key, each in table.items() if isinstance(each, str)}
        return _Foods(**{key: tuple(each.split(", ")) for key, each in lists.items()})

    listed = tomllib.loads((ASSETS / "allergens.toml").read_text(encoding="utf-8"))
    return [
        {"en": read(group)} | {language: read(group[language]) for language in TRANSLATED}
        for group in listed.values()
    ]


def _groups_of(text: str, languages: Iterable[str] = ("en",)) -> list[_Group]:
    """Those that it names."""
    said = _stemmed(text)
    return [
        group
        for group in _groups()
        if any(_stemmed(name) in said for language in languages for name in group[language].names)
    ]


def _allergens(fact: str) -> Iterator[str]:
    """Of one that is not listed, the last word names the kind: "mustard", of "English mustard"."""
    for clause in (each for each in re.split(r";|\bbut\b", fact) if not _DENIED.search(each)):
        for match in _KEPT_FROM.finditer(clause):
            for said in map(words, re.split(",| and | or |/", match[match.lastindex or 0])):
                yield from [word for word in said if _groups_of(word)] or said[-1:]
        if _HARMS.search(clause):
            yield from (word for word in words(clause) if _groups_of(word))


def _on_offer(reply: str) -> str:
    spoken = (reply[start:end].lower() for start, end in sentences(reply))
    return " . ".join(_STEERS.sub(" , ", each) for each in spoken if not _UNSAFE.search(each))


def _kept_from(fact: str, known: str) -> Iterator[tuple[str, _Group]]:
    """Each allergen's own word, if there is one to look for, and its group, which may be empty."""
    spoken = detected(fact)
    for allergen in dict.fromkeys(() if spoken in TRANSLATED else _allergens(_I_AM.sub("", fact.lower()))):
        yield from ((allergen, group) for group in _groups_of(allergen) or [{}])
    for language in (each for each in TRANSLATED if spoken != "en" and spoken in (each, None, "")):
        for clause in allergy_clauses(fact, language):
            yield from (("", group) for group in _groups_of(clause, [language]))
            unlisted = (word for word in named_in(clause, language) if word not in ("fruits", "frutos"))
            yield from ((word, {}) for word in unlisted if not _groups_of(word, [language]))
    for each in re.split(r"[,;/&]| (?:and|or|et|ou|y|und|oder|e) ", split_compounds(known)):
        groups = _groups_of(each, LANGUAGES)
        yield from (("", group) for group in groups)
        said = [word for word in words(each) if not re.match(r"al+erg|intol+eran|\d", word)]
        yield from ((word, {}) for word in said[-1:] if not groups)


def _found(phrases: Iterable[str], text: str, safe: Iterable[str]) -> str:
    said = _stemmed(text)
    for phrase in safe:
        said = said.replace(_stemmed(phrase), " , ")
    return next((each for each in phrases if each and _stemmed(each) in said), "")


def _found_in_english(reply: str, allergen: str, known: _Foods) -> str:
    # "Dairy-free" and "vegan" answer for the food that they describe, and not for the next.
    free = "|".join(rf"{re.escape(name)}s?[- ]free" for name in known.names or [allergen])
    free += "|vegan" * bool({"milk", "egg", "fish", "shellfish"} & set(known.names))
    text = re.sub(rf"\b(?:{free})(?: (?!and\b|or\b|with\b)[\w-]+){{0,3}}", " , ", _on_offer(reply))
    return _found([allergen, *known.foods], re.sub(r"\b\w+[- ]free\b", " ", text), known.safe)


def _found_in(language: str, reply: str, allergen: str, english: _Foods, own: _Foods) -> str:
    text, foods = on_offer(reply, language, own.names or [allergen]), [*own.names, *own.foods]
    if language == "de":  # a food may start or end a longer word
        for phrase in own.safe:
            text = text.replace(folded(phrase), "")
        for food in (each for each in foods if len(each) > 3):
            if re.search(rf"\b{folded(food)}|{folded(food)}(?:e|e?n|e?s)?\b", text):
                return food
    return _found([allergen, *foods, *english.foods], text, [*own.safe, *english.safe])


def offered(reply: str, fact: str, *, known_allergen: str = "") -> str:
    """The food that may hold the allergen, or nothing. `known_allergen` is one, whatever the fact says."""
    for allergen, group in _kept_from(fact, known_allergen):
        language, english = language_of(reply, fact), group.get("en", _Foods())
        if language in TRANSLATED:
            food = _found_in(language, reply, allergen, english, group.get(language, _Foods()))
        else:
            food = _found_in_english(reply, allergen, english)
        if food:
            return food
    return ""
