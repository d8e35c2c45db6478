"""Numbers and signs in English words, as they are read out."""

import re
from collections.abc import Callable

from engine.language.calendar import MONTHS

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_LARGE = ((10**12, "trillion"), (10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred"))
_ORDINALS = {"one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth"}
_ORDINALS |= {"nine": "ninth", "twelve": "twelfth"}
_MONEY = {"$": "dollar", "£": "pound", "€": "euro"}
_UNITS = {"km": "kilometer", "cm": "centimeter", "mm": "millimeter", "kg": "kilogram", "mg": "milligram"}
_UNITS |= {"g": "gram", "ml": "milliliter", "lb": "pound", "lbs": "pound", "oz": "ounce", "min": "minute"}
_UNITS |= {"tbsp": "tablespoon", "tsp": "teaspoon", "mcg": "microgram", "µg": "microgram"}
_SIGNS = {"%": "percent", "&": "and", "+": "plus", "=": "equals", "×": "times", "÷": "over", "@": "at"}
_SIGNS |= {"°C": "degrees celsius", "°F": "degrees fahrenheit", "°": "degrees", "≈": "about", "−": "minus"}
_SIGNS |= {"½": "a half", "¼": "a quarter", "¾": "three quarters", "²": "squared", "^": "to the power"}
_SIGNS |= {"e.g.": "for example", "i.e.": "that is", "Dr.": "doctor", "Mr.": "mister", "Mrs.": "missus"}
_NUMBER = r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?"


def _whole(number: int) -> str:
    for size, name in _LARGE:
        if number >= size:
            return f"{_whole(number // size)} {name} {_whole(number % size) * bool(number % size)}".strip()
    return (
        _SMALL[number]
        if number < 20
        else f"{_TENS[number // 10 - 2]} {_SMALL[number % 10]}".removesuffix(" zero")
    )


def _digits(text: str) -> str:
    return " ".join(_SMALL[int(each)] for each in text)


def _number(text: str) -> str:
    """A telephone's or an account's is read digit by digit."""
    whole, _, rest = text.partition(".")
    bare = whole.replace(",", "")
    by_digit = len(bare) > 15 or (len(whole) > 1 and whole[0] == "0") or (len(whole) > 6 and whole == bare)
    return (_digits(bare) if by_digit else _whole(int(bare))) + f" point {_digits(rest)}" * bool(rest)


def _in_pairs(first: str, second: str, even: str) -> str:
    """A year, or a time of day."""
    return (
        f"{_whole(int(first))} {even if second == '00' else 'oh ' * (second[0] == '0') + _whole(int(second))}"
    )


def _ordinal(text: str) -> str:
    before, _, last = _number(text).rpartition(" ")
    return f"{before} {_ORDINALS.get(last) or re.sub('y$', 'ie', last) + 'th'}"


def _counted(number: str, unit: str) -> str:
    return f"{number} {unit}{'s' * (number != '1')}"


_STEPS: tuple[tuple[str, Callable[[re.Match[str]], str]], ...] = (
    (r"\b(\d{4})-(0[1-9]|1[0-2])-(\d\d)\b", lambda it: f"{MONTHS[int(it[2]) - 1]} {int(it[3])}th, {it[1]}"),
    (r"([$£€])([\d,]*\d)\.(\d\d)\b", lambda it: f"{_counted(it[2], _MONEY[it[1]])} {it[3].lstrip('0')}"),
    (rf"([$£€])((?:{_NUMBER})(?: [mb]illion)?)", lambda it: _counted(it[2], _MONEY[it[1]])),
    (rf"({_NUMBER}) ?({'|'.join(_UNITS)})\b", lambda it: _counted(it[1], _UNITS[it[2]])),
    (r"(?i)(?<=\d) ?([ap])\.?m\b", lambda it: f"{it[1].upper()}M"),
    (
        r"\b(\d\d?):([0-5]\d)(?!\d)( ?[AP]M)?",
        lambda it: _in_pairs(it[1], it[2], "" if it[3] else "o'clock") + f" {it[3] or ''}",
    ),
    (r"(?<=\d) ?– ?(?=\d)|(?<=\b\d)-(?=\d\d?\b)|(?<=\b\d\d)-(?=\d\d\b)", lambda _: "to"),
    (r"(?<![\w)])-(?=\d)", lambda _: "minus"),
    (r"(?<=\d) ?([*/]) ?(?=\d)", lambda it: "times" if it[1] == "*" else "over"),
    ("|".join(map(re.escape, _SIGNS)), lambda it: _SIGNS[it[0]]),
    (r"\b(\d{1,6})(?:st|nd|rd|th)\b", lambda it: _ordinal(it[1])),
    (
        r"(?<![\d,.])(1[1-9]|20(?!0))(\d\d)(?![,.]?\d)(s\b)?",
        lambda it: re.sub("ys$", "ies", _in_pairs(it[1], it[2], "hundred") + (it[3] or "")),
    ),
    (_NUMBER, lambda it: _number(it[0])),
)


def in_words(text: str) -> str:
    for pattern, words in _STEPS:
        text = re.sub(pattern, lambda found: f" {words(found)} ", text)  # noqa: B023 - it is used at once
    return re.sub(r" (?=[,.;:!?])", "", " ".join(text.split()))
