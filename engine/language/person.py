"""Saying the user's words back to them, and pinning words like "yesterday" to a date."""

import re
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from engine.language.calendar import MONTHS, WEEKDAYS, date_words
from engine.language.kinds import is_a
from engine.language.numbers import plain
from engine.language.phrases import language_of

_SWAPS = {
    "i am": "you are", "i was": "you were", "i wasn't": "you weren't", "am i": "are you", "i'm": "you're",
    "im": "you're", "i've": "you've", "i'd": "you'd", "i'll": "you'll", "i": "you", "me": "you", "my": "your",
    "mine": "yours", "myself": "yourself", "we": "you", "we're": "you're", "we've": "you've", "our": "your",
    "ours": "yours", "you are": "I am", "you're": "I'm", "you": "I", "your": "my", "yours": "mine",
}  # fmt: skip
_PERSON = re.compile(
    rf"(?i)\"[^\"]*\"|“[^”]*”|(?<![\w.@/-])(?:{'|'.join(sorted(_SWAPS, key=len)[::-1])})(?![\w'@/-]|\.\w)"
)
_DAYS = {
    "the day before yesterday": -2, "the day after tomorrow": 2, "yesterday": -1, "last night": -1,
    "today": 0, "tonight": 0, "this morning": 0, "this afternoon": 0, "this evening": 0, "tomorrow": 1,
}  # fmt: skip
_UNIT = r"(day|week|month|year)s?"
_RELATIVE = re.compile(
    rf"\b(?:on )?(?:({'|'.join(_DAYS)})(?!')|(?<!the )(last|this|next) ({'|'.join(WEEKDAYS).lower()}|week"
    r"|month|year)"
    rf"|(an?|\d{{1,3}}) {_UNIT} ago|(?<=is )in (an?|\d{{1,3}}) {_UNIT})\b"
)


def to_you(text: str) -> str:
    """To follow "that": "My choir is on Tuesdays" becomes "your choir is on Tuesdays"."""

    def swap(found: re.Match[str]) -> str:
        word, before = found[0], found.string[: found.start()]
        named = before and (
            word in ("ME", "MY", "IM") or (word == "I" and re.search(r"\w [A-Z]\w+ $", before))
        )
        if named or word.lower() not in _SWAPS:
            return word
        is_object = (
            word.lower() == "you" and before and not re.search(r"(?i)\b(?:that|if|when|and) $", before)
        )
        return "me" if is_object else _SWAPS[word.lower()]

    said = _PERSON.sub(swap, text.replace("’", "'")).rstrip(". ")
    said = re.sub(r"\b(you (?:\w+ )+?and) am\b", r"\1 are", said)
    return re.sub(
        r"^(?:The|An?|It|He|She|They|There|This|That|On|In|At|Every|When|If|All|No|Never|Always)\b",
        lambda found: found[0].lower(),
        said,
    )


def reported(text: str, language: str) -> str:
    """As `to_you` in English, or else quoted."""
    return to_you(text) if language == language_of(text) == "en" else f"“{text.rstrip('.')}”"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + "." * (text[-1:] not in ".!?。")


def dated(text: str, today: date) -> str:
    """With each day, week, month or year that is named from today written out."""
    once = re.search(rf"(?i)(\w+) (?:is|starts)( on) (?:{'|'.join(WEEKDAYS)})\b(?! \d)", text)
    if once and is_a(once[1], "events") and not re.search(r"(?i)\b(?:every|weekly|usually|always)\b", text):
        text = f"{text[: once.start(2)]} this{text[once.end(2) :]}"
    said = plain(text)
    pieces, done = [], 0
    for found in _RELATIVE.finditer(said.text):
        if found.start() and said.source(found.start())[0].isupper() and not text.isupper():
            continue  # a title
        words = _written(found, today)
        bare = re.search(r"\b(?:since|until|till|from|by|before|after|of|for) $", said.text[: found.start()])
        pieces += [said.source(done, found.start()), words.split(" ", 1)[1] if bare else words]
        done = found.end()
    return "".join([*pieces, said.source(done)])


def _written(found: re.Match[str], today: date) -> str:
    day, which, unit, back, back_unit, ahead, ahead_unit = found.groups()
    if day:
        return f"on {date_words(today + timedelta(_DAYS[day]))}"
    if unit and unit.capitalize() in WEEKDAYS:
        gap = (WEEKDAYS.index(unit.capitalize()) - today.weekday()) % 7
        return f"on {date_words(today + timedelta({'last': gap - 7, 'this': gap, 'next': gap or 7}[which]))}"
    count = back or ahead or "1"
    steps = {"last": -1, "this": 0}.get(which, -1 if back else 1) * (int(count) if count.isdigit() else 1)
    unit = unit or back_unit or ahead_unit
    then = today + relativedelta(**{f"{unit}s": steps})  # type: ignore[arg-type]
    monday = date_words(then - timedelta(then.weekday())).removeprefix("Monday ")
    return {
        "day": f"on {date_words(then)}",
        "week": f"in the week of {monday}",
        "month": f"in {MONTHS[then.month - 1]} {then.year}",
        "year": f"in {then.year}",
    }[unit]
