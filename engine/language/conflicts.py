"""How a new statement stands to an earlier one, where the words alone show it. The model judges the rest."""

import re
from typing import Literal

from engine.language.kinds import AMOUNT, DAY, TIME, is_a
from engine.language.numbers import listed, plain
from engine.language.statements import Statement
from engine.language.words import stems, words

Relation = Literal["same", "replaces", "unsure", "apart"]
MANY = ("allergy", "liking")
"""Attributes that hold several values at once."""
_FILLER = frozenset(("a", "an", "the", "am", "is", "are", "really", "that", "now", "also", "too"))


def _gist(text: str) -> list[str]:
    """With the signs that tell C from C++, and the "n't" that `words` drops."""
    said = [word for word in words(plain(text).text.replace("n't", " not")) if word not in _FILLER]
    return said + re.findall(r"[+#-]+(?!\w)", text)


def relation(new: Statement, old: Statement) -> Relation:
    if new.negated == old.negated and _gist(new.text) == _gist(old.text):
        return "same"
    if new.attribute == "sold":
        return "replaces" if old.attribute != "sold" and stems(new.subject) == stems(old.subject) else "apart"
    if new.subject and (stems(new.subject), new.attribute) == (stems(old.subject), old.attribute):
        return _of_one_attribute(new, old)
    mine, theirs = _gist(new.text), _gist(old.text)
    differing = [pair for pair in zip(mine, theirs, strict=False) if pair[0] != pair[1]]
    if len(mine) != len(theirs) or len(differing) != 1 or len(mine) < 3:
        return "apart"
    if all(re.fullmatch(AMOUNT, word) for word in differing[0]):
        return "replaces"
    if not (_is_detail(differing[0][0], new.text) and _is_detail(differing[0][1], old.text)):
        return "apart"
    # A second name may be a second medicine.
    return "replaces" if new.changed and differing[0][0][0].isdigit() else "unsure"


def _is_detail(word: str, text: str) -> bool:
    """A number or a name."""
    return word[0].isdigit() or f" {word.capitalize()}" in text


def _of_one_attribute(new: Statement, old: Statement) -> Relation:
    if _value(new.value) == _value(old.value) or remainder(old, new):
        return "same" if new.negated == old.negated else "replaces"
    if new.negated or old.negated or new.attribute in MANY:
        return "apart"
    if not new.attribute:  # much is true of one thing at once
        named = all(re.search(r"[A-Z\d]", each.value) for each in (new, old))
        return "apart" if not named else "replaces" if new.changed else "unsure"
    # There may be two sisters.
    return "unsure" if is_a(new.subject, "people", "pets") and not new.changed else "replaces"


def _value(text: str) -> frozenset[str]:
    return frozenset(_gist(text)) - {"on", "at", "in", "every"}


def remainder(old: Statement, new: Statement) -> str:
    """What still holds of a list, once the new statement has struck one item out."""
    items = re.split(r",? (?:and|or|&) |, ", old.value) if old.attribute == new.attribute in MANY else []
    left = [item for item in items if _value(item) != _value(new.value)]
    return revalued(old, listed(left)) if 0 < len(left) < len(items) else ""


def revalued(old: Statement, value: str) -> str:
    """The old statement with a new value in its place: "on Tuesdays at 7" and "Thursdays" keep the hour."""
    for part in (rf"\b{DAY}(?:(?:,| and) {DAY})*\b", TIME, AMOUNT, r"\b\d[\d,.]*\b(?!.*\d)"):
        new = re.fullmatch(rf"(?i)(?:on |at |every )?({part})", value)
        if new and len(was := re.findall(part, old.text, re.IGNORECASE)) == 1:
            return str(new[1]).join(old.text.rsplit(was[0], 1))
    return value.join(old.text.rsplit(old.value, 1)) if old.value and old.value in old.text else ""
