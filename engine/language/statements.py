"""The few plain statements that code reads by itself, at once and on any model. The model reads the rest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from engine.language.kinds import DAY, EVENT, shape
from engine.language.numbers import plain
from engine.language.words import sentences

ME = "me"
_OPENING = re.compile(r"(?:(?:actually|btw|by the way|fyi|also|oh|no|sorry|hi|hello|luna|ok)\b[,:.! ]*)*")
_CLOSING = re.compile(r"(?:,? (?:now|these days|any ?more|instead|too|by the way|btw))*[.! ]*$")
_CHANGE = re.compile(
    r"\b(?:now|these days|any ?more|no longer|instead|actually|moved|changed|switched|upgraded|sold)\b"
    r"|^(?:no|sorry)\b"
)
_I_AM, _I_DO = r"i(?:'m| am) (?P<no>not |no longer )?", r"i (?P<no>don't |do not |no longer )?"
_MY = r"(?:my|our) (?:new )?(?P<subject>[\w' -]{1,40}?)"
_NAME, _A_FEW_WORDS = r"[A-ZÀ-Þ]\S*(?: [A-ZÀ-Þ]\S*){0,2}", r"[\w-]+(?:(?:,| and|) [\w-]+){0,3}"
_VAGUE = re.compile(
    r"(?i)\b(?:it|that|this|those|these|them|the|him|her|you|your|u|what|when|how|if|but|to|both|\w+thing"
    r"|today|mornings?|\w+days?|work|people|meetings|lol|haha|jk)\b"
)
# Each is an attribute, its form of words, and the values with which it is kept without "remember".
_FORMS = (
    ("name", r"(?:my name(?: is|'s)|call me|i go by) (?P<value>.+)", _NAME),
    ("home", rf"(?:{_I_DO}live in|i(?:'ve| have)? moved to) (?P<value>.+)", _NAME),
    ("allergy", rf"{_I_AM}allergic to (?P<value>.+)", _A_FEW_WORDS),
    ("diet", rf"{_I_AM}(?:a )?(?P<value>vegetarian|vegan|pescatarian)", r".+"),
    ("liking", rf"{_I_DO}(?:like|love) (?P<value>.+)", r"[\w-]+(?: [\w-]+)?"),
    ("name", rf"{_MY}(?:'s name is| is called| is named) (?P<value>.+)", _NAME),
    ("successor", r"i(?:'ve| have)? (?:upgraded|switched) to (?P<value>.+)", ""),
    ("sold", rf"i(?:'ve| have)? sold {_MY}(?P<value>)", ""),
    ("", r"(?:the|my|our) (?P<subject>[\w' -]{1,40}?) (?:is|are) (?P<no>not )?(?P<value>.+)", ""),
)


@dataclass(frozen=True)
class Statement:
    text: str
    subject: str = ""
    """Who or what it is about: "me", "choir", "sister"."""
    attribute: str = ""
    value: str = ""
    """As the user wrote it."""
    sure: bool = False
    """It can be kept without asking."""
    negated: bool = False
    changed: bool = False
    """It says that something is different from before."""


def clauses(text: str) -> Iterator[str]:
    """Each sentence, parted where a new "I" or "my" begins, if every part can be read."""
    for start, end in sentences(text):
        parts = re.split(r"(?i)(?:[,;] (?:and |but )?| (?:and|but) )(?=(?:i|i['’]\w+|my) )", text[start:end])
        yield from parts if all(statement(part).subject for part in parts) else [text[start:end]]


@lru_cache(maxsize=4096)
def statement(text: str) -> Statement:
    """It has no subject if it fits no form."""
    said = plain(text.strip())
    start = opening.end() if (opening := _OPENING.match(said.text)) else 0
    end = closing.start() if (closing := _CLOSING.search(said.text, start)) else len(said.text)
    kept = re.sub(r"(?i),? (?:by the way|btw)$", "", said.source(start).rstrip(".! "))
    kept = re.sub(r"^[a-z]+\b(?![.@/])", lambda word: word[0].capitalize(), kept)
    base = Statement(kept, changed=bool(_CHANGE.search(said.text)))
    when = EVENT.search(said.text, start, end) if " moved to " in said.text else None
    if when and not re.fullmatch(r"in \d+|.+ years ago|last year", when[0]):  # or others may have followed
        end = when.start() - 1
    for attribute, form, sure in _FORMS:
        if found := re.compile(form).fullmatch(said.text, start, end):
            value, parts = said.source(*found.span("value")) if found["value"] else "", found.groupdict()
            if attribute == "home" and not re.fullmatch(_NAME, value):
                break
            weekly = not attribute and re.fullmatch(rf"my .+ on {DAY}(?<=s)(?: at \S+)?", found[0])
            return replace(
                base,
                subject=parts.get("subject") or ME,
                attribute=attribute or shape(value),
                value=value,
                sure=bool(weekly or (sure and re.fullmatch(sure, value) and not _VAGUE.search(value))),
                negated=bool(parts.get("no")),
            )
    return base
