"""Reading talk of allergies in French, Spanish, German, Italian and Portuguese."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from functools import cache

from engine.language.words import sentences
from engine.paths import ASSETS


@cache
def _wording() -> dict[str, dict[str, str]]:
    return tomllib.loads((ASSETS / "allergy_wording.toml").read_text(encoding="utf-8"))


def folded(text: str) -> str:
    """In lower case, without accents."""
    text = unicodedata.normalize("NFD", text.casefold().replace("œ", "oe").replace("’", "'"))
    return re.sub("[\u0300-\u036f]", "", text)


def split_compounds(text: str) -> str:
    """German's "Nussallergie" becomes "nuss allergie"."""
    return re.sub(r"(?<=\w)-?(?=allergi|intoleran|unvertraglich)", " ", folded(text))


def allergy_clauses(fact: str, language: str) -> list[str]:
    """Those that say that something must not be eaten."""
    said = _wording()[language]
    clauses = re.split(rf";|\b(?:{said['but']})\b", split_compounds(fact))
    return [
        each
        for each in clauses
        if re.search(said["harms"], each) and not re.search(rf"\b(?:{said['denied']})", each)
    ]


def named_in(clause: str, language: str) -> list[str]:
    """The word after each "allergic to"."""
    return re.findall(rf"{_wording()[language]['named']}(\w{{4,}})", clause)


def on_offer(reply: str, language: str, names: Iterable[str]) -> str:
    """Without what it steers clear of, and without a food that it says is free of one of `names`."""
    said, name = _wording()[language], "|".join(re.escape(folded(each)) for each in names)
    joins, but = f"{said['joins']}|{said['suggests']}|{said['but']}", said["but"]
    word = rf"(?!(?:{joins})\b)[\w'-]+"
    left_out = (
        rf"\b(?:{word} ){{0,3}}(?:sans|sin|senza|sem|ohne) (?:{name})s?\b",
        rf"\b(?:{name})frei\w*(?: {word}){{0,2}}",
        r"\b\w+(?:frei(?:e[mnrs]?)?|-?allergie|-?intoleranz)\b",
        rf"\b(?:{said['avoid']})\b.*?(?=[;:]|\b(?:{but}|{said['suggests']})\b|$)",
        rf"\b(?:{said['without']})\b(?:\s*[\w'-]+)?(?: {word}){{0,3}}",
    )
    spoken = (folded(reply[start:end]) for start, end in sentences(reply))
    kept = (each for each in spoken if not re.search(rf"\b(?:{said['unsafe']})\b", each))
    return " . ".join(re.sub("|".join(left_out), " , ", each) for each in kept)
