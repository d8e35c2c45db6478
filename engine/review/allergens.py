"""Whether a reply offers something that a fact says somebody must not eat. It knows words, not recipes."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache

from engine.language.words import sentences, stem, words
from engine.paths import ASSETS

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
    return f" {' '.join(map(stem, words(text)))} "


@cache
def _groups() -> list[dict[str, list[str]]]:
    listed = tomllib.loads((ASSETS / "allergens.toml").read_text(encoding="utf-8"))
    return [
        {key: [each.strip() for each in phrases.split(",")] for key, phrases in group.items()}
        for group in listed.values()
    ]


def _groups_of(allergen: str) -> list[dict[str, list[str]]]:
    return [group for group in _groups() if stem(allergen) in map(stem, group["names"])]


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


def _found(phrases: list[str], text: str, safe: list[str]) -> str:
    said = _stemmed(text)
    for phrase in safe:
        said = said.replace(_stemmed(phrase), " , ")
    return next((each for each in phrases if _stemmed(each) in said), "")


def offered(reply: str, fact: str) -> str:
    """The food that may hold the allergen, or nothing."""
    allergens = dict.fromkeys(_allergens(fact.lower()))
    on_offer = _on_offer(reply) if allergens else ""
    for allergen in allergens:
        for group in _groups_of(allergen) or [{"names": [allergen], "foods": []}]:
            # "Dairy-free" and "vegan" answer for the food that they describe, and not for the next.
            free = "|".join(rf"{re.escape(name)}s?[- ]free" for name in group["names"])
            free += "|vegan" * bool({"milk", "egg", "fish", "shellfish"} & set(group["names"]))
            text = re.sub(rf"\b(?:{free})(?: (?!and\b|or\b|with\b)[\w-]+){{0,3}}", " , ", on_offer)
            text = re.sub(r"\b\w+[- ]free\b", " ", text)
            if food := _found([allergen, *group["foods"]], text, group.get("safe", [])):
                return food
    return ""
