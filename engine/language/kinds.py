"""What kind of thing a word or a value is: a person, an amount, a day of the week."""

import re
import tomllib
from functools import cache
from typing import Any

from engine.language.calendar import MONTHS, WEEKDAYS
from engine.language.numbers import plain
from engine.language.words import stems, words
from engine.paths import ASSETS

DAY = rf"(?:(?:{'|'.join(WEEKDAYS).lower()}|weekend|weekday)s?)"
_MONTH = "|".join(rf"{month[:3]}(?:{month[3:]})?" for month in map(str.lower, MONTHS))
TIME = r"(?:\d\d?(?:[:.]\d\d)? ?[ap]\.?m\b|\d\d?:\d\d|(?<=at )\d\d?\b(?! \w)|noon|midnight)"
AMOUNT = r"\b\d+(?:[.,]\d+)?(?:mg|mcg|g|kg|ml|iu)\b"
EVENT = re.compile(
    r"\b(?:today|tonight|tomorrow|yesterday|(?:last|this|next) \w+|\w+ \w+ ago"
    rf"|(?:on {DAY} \d+ \w+|in the week of \d+ \w+|in(?: (?:{_MONTH}))?) (?:19|20)\d\d)$"
)


@cache
def _kinds() -> dict[str, Any]:
    return tomllib.loads((ASSETS / "kinds.toml").read_text(encoding="utf-8"))


@cache
def _listed(*kinds: str) -> frozenset[str]:
    return frozenset(word for kind in kinds for word in _kinds()[kind].split())


def is_a(text: str, *kinds: str) -> bool:
    """Whether the phrase's last word is one of these kinds."""
    last = (text.lower().split() or [""])[-1]
    return bool({last, last.removesuffix("s")} & _listed(*kinds))


def others_in(text: str) -> frozenset[str]:
    """The stems of the people and pets that it speaks of."""
    named = re.findall(r"\b([A-Z]\w+)['’]s\b", text)
    return stems(" ".join([*named, *(word for word in words(text) if is_a(word, "people", "pets"))]))


def others_beyond(text: str, asked: frozenset[str]) -> frozenset[str]:
    """Those of `others_in` whom a question leaves out. "My sister Ann" is one person, by either word."""
    left = others_in(text)
    for role, name in re.findall(r"\b(\w+),? ([A-Z]\w+)", text):
        if is_a(role, "people", "pets") and (person := stems(f"{role} {name}")) & asked:
            left -= person
    return left - asked


def shape(value: str) -> str:
    """What sort of value it is.

    A choir may be on Tuesdays and at seven, but not on Tuesdays and Thursdays.
    """
    tests = {
        "name": r"^(?:called|named) ",
        "date": (
            rf"\b(?:\d+(?:st|nd|rd|th)? (?:of )?(?:{_MONTH})|(?:{_MONTH}) \d+\w*|in (?:{_MONTH})"
            rf"|\d+[/-]\d+[/-]\d+)\b|{EVENT.pattern}"
        ),
        "day": rf"\b{DAY}\b",
        "time": TIME,
        "age": r"^\d+ (?:years?|months?) old$",
        "place": (
            r"^(?:in|at|on|under|behind|near|inside|next to|parked|kept) (?!an? (?:minute|moment|sec|bit"
            r"|while))"
        ),
        "amount": rf"^{AMOUNT}$",
        "number": r"^(?:number )?[$£€#+]?\d[\d .,/-]*(?:\w{0,3}|pounds|dollars|euros|quid|miles|kilos)$",
        "allergy": r"^allergic to ",
    }
    lowered = plain(value).text
    return next((name for name, pattern in tests.items() if re.search(pattern, lowered)), "")


def qualifiers(text: str) -> frozenset[str]:
    """Words that make a thing another thing: "my old address" is not "my address"."""
    return stems(
        " ".join(
            re.findall(
                r"(?i)\b(?:my|our) (old|former|previous|ex|other|second|work|childhood)\b[ -](?!is\b)", text
            )
        )
    )
