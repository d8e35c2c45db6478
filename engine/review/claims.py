"""The names, dates and numbers that a reply puts forward, and whether two replies put forward the same."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engine.language.numbers import plain
from engine.review.specifics import value_spans, without_code

_CAPITAL = r"[A-ZÀ-ÖØ-ÞА-ЯΑ-Ω]"
_NAME_PART = rf"(?:{_CAPITAL}\.(?= ?{_CAPITAL})|(?:St|Mt|Mr|Mrs|Ms|Dr)\.|{_CAPITAL}[\w'’-]*)"
_CLAIM = re.compile(
    rf"(?<![\w'’])(?:(?P<number>\d+(?:[,.:]\d+)*)|{_NAME_PART}(?:(?: (?:of|de|da|la|von|van|the))* "
    rf"?{_NAME_PART})*)"
)
_OPENS_SENTENCE = re.compile(r"(?:^|[.!?:\n])[\s\"“*_#>(-]*$")
_COMMON = """a an the this that these those there here it its he she they we you i ll ve his her
    their our your my in on at of for from to by with as and but or so if when while after before during since
    however although also yes no not some many most all each one what which who where why how today now then
    please sorry hello hi luna ai mr mrs ms dr answer sure certainly absolutely okay"""
_NOT_NAMES = frozenset(_COMMON.split())
_ENCLOSING = re.compile(r'(?<=["“«])\w[^"”»\n]{0,60}?(?=[.,]?["”»])|\d+[A-Za-z]+\b')
"""A title, or a number with its ending."""
_SENTENCE_END = re.compile(
    r"(?:(?<![A-Z])(?<!\bSt|\bDr|\bJr|\bMr|\bMt)[.!?][\"”)*]*(?= +[^\W\da-z])"
    r"|[。！？]|(?<=[^:\s])(?= *\n))(?P<after>)"
)
_JOINING = re.compile(r"[-–/ ]| (?:of|de) ")
"""What may stand between a number and the rest of its date or address."""


@dataclass(frozen=True)
class Claim:
    text: str
    start: int
    end: int
    number: bool
    words: frozenset[str]
    """Those that the question did not hold."""


def claim_words(text: str) -> list[str]:
    bare = re.sub(r"(?<=\d),(?=\d{3})|(?:['’](?:s|re|d|m)|n['’]t)\b", "", text.lower())
    return re.findall(r"\d+(?:\.\d+)?|[^\W\d]+", bare)


def claims(reply: str, question: str) -> list[Claim]:
    """In order. What the question already said is not her claim."""
    asked = {*claim_words(question), *claim_words(plain(question[:2000]).text)}
    stems = {word[:5] for word in asked if len(word) > 4 and not word[0].isdigit()}
    text, found = without_code(reply), []
    for match in _CLAIM.finditer(text):
        said = [word for word in claim_words(match[0]) if word not in _NOT_NAMES]
        new = frozenset(
            word
            for word in said
            if word not in asked and word[:5] not in stems and (len(word) > 1 or match["number"])
        )
        # A capital at the start of a sentence makes no name, unless the word stands alone as the answer.
        opens = not match["number"] and _OPENS_SENTENCE.search(
            text[max(match.start() - 8, 0) : match.start()]
        )
        if (
            opens
            and len(said) < 2
            and not re.match(r"[.*]|\s*$| (?:is|was) the\b", text[match.end() : match.end() + 10])
        ):
            continue
        if new:
            lead = re.match(r"(?:The|In|A|An|On|At|From|By|To|\w['’][a-z]+) (?:the )?", match[0])
            start = match.start() + (lead.end() if lead else 0)
            found.append(Claim(reply[start : match.end()], start, match.end(), bool(match["number"]), new))
    return found


def whole_claims(reply: str, question: str) -> list[Claim]:
    """As a reader would point at them: an address, a date, a title or a number with its unit is one claim."""
    text, whole = without_code(reply), list[Claim]()
    around = [*value_spans(text), *(each.span() for each in _ENCLOSING.finditer(text))]
    for claim in claims(reply, question):
        start, end, number, words = claim.start, claim.end, claim.number, claim.words
        for first, last in around:
            if first < claim.end and claim.start < last:
                start, end = min(start, first), max(end, last)
        if whole and _goes_on(whole[-1], claim, text[whole[-1].end : start]):
            before = whole.pop()
            start, end = min(start, before.start), max(end, before.end)
            number, words = number or before.number, words | before.words
        whole.append(Claim(reply[start:end], start, end, number, words))
    return whole


def _goes_on(before: Claim, claim: Claim, between: str) -> bool:
    day = bool(re.search(r"(?<![\d,.])\d\d?(?:st|nd|rd|th)?$", before.text))
    if between in (", ", ". "):  # "April 6, 1830" and "6. April"
        return day and (len(claim.text) == 4 and claim.number if between == ", " else before.text.isdigit())
    return not between or ((before.number or claim.number) and bool(_JOINING.fullmatch(between)))


def sentence_end(reply: str, past: int) -> int:
    """Where the sentence that goes on after character `past` ends."""
    return found.start("after") if (found := _SENTENCE_END.search(reply, max(past - 1, 0))) else len(reply)


def lead_end(reply: str, question: str) -> int:
    """The lead is what answers: all up to the end of the first sentence that makes a claim."""
    return next((sentence_end(reply, each.end) for each in claims(reply, question)), len(reply))


def own_words(reply: str, question: str) -> Iterator[re.Match[str]]:
    """The longer words that are neither common nor the question's."""
    asked = {word[:5] for word in claim_words(question)} | _NOT_NAMES
    return (
        word
        for word in re.finditer(r"[^\W\d]{4,}", reply)
        if not {word[0].lower(), word[0].lower()[:5]} & asked
    )


def asks_for_number(question: str) -> bool:
    return bool(
        re.search(
            r"(?i)\b(?:how (?:many|much|old|long|far|tall|high|big)|(?:what|which) year)\b|^when\b", question
        )
    )


def main_claim(found: Sequence[Claim], question: str, *, worked: bool = False) -> Claim | None:
    """The one that answers: the first of the kind asked for, or a worked problem's last number."""
    numbers = [claim for claim in found if claim.number]
    if worked:
        return numbers[-1] if numbers else None
    if asks_for_number(question):
        years = [
            claim for claim in numbers if len(claim.text) == 4 and not re.search(r"(?i)\bhow\b", question)
        ]
        return next(iter(years or numbers or found), None)
    return next(iter([claim for claim in found if not claim.number] or found), None)


def same(first: Claim, second: Claim) -> bool:
    """A surname is the same as the whole name. Two people who share a first name are not."""
    return first.words <= second.words or second.words <= first.words
