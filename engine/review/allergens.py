"""Whether a reply offers something that a fact says somebody is allergic to. It knows words, not recipes."""

import re

from engine.language.statements import statement
from engine.language.words import sentences, stems

_WARNS = re.compile(r"(?i)allerg|\b(?:avoid\w*|without|instead of|leave out|skip|steer clear)\b")
_FREE_OF = re.compile(r"(?i)\b\w+[- ]free\b|\bno \w+")


def offers_allergen(reply: str, fact: str) -> bool:
    said = statement(fact)
    if said.negated or not said.slot.endswith("allergy"):
        return False
    listed = re.split(r"(?i),| and | or |/", re.sub(r"(?i)^allergic to ", "", said.value))
    # The last word names the kind: to somebody allergic to cow's milk, "milk" is reason enough.
    allergens = frozenset().union(*(stems(each.split()[-1]) for each in listed if each.strip()))
    spoken = (reply[start:end] for start, end in sentences(reply))
    return any(allergens & stems(_FREE_OF.sub("", each)) for each in spoken if not _WARNS.search(each))
