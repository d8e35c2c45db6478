"""Numbers as people write them."""

import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
    fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_VALUES = (
    {word: value for value, word in enumerate(_SMALL.split())}
    | {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
    | {word: value for value, word in enumerate(_ORDINALS.split(), 1)}
    | {"thirtieth": 30}
)
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}


def _any(words: list[str]) -> str:
    return "(?:" + "|".join(sorted(words, key=len, reverse=True)) + r")\b"


_UNDER_100 = rf"(?:{_any(_TENS.split())}(?:[ -]{_any(_SMALL.split()[1:10])})?|{_any(_SMALL.split())})"
_SCALE = _any(list(_SCALES))
_SPELLED = re.compile(
    # "second" is the unit after a count, and before a timer.
    r"\b(?P<ordinal>(?<!\d )(?<!\d-)(?<!\ba )(?!thirty[ -]second)"
    rf"(?:(?:twenty|thirty)[ -])?{_any(_ORDINALS.split())}"
    r"(?! (?:timer|alarm|countdown)))"
    rf"|(?<![\w.,])(?:(?:half an?|an?|\d{{1,12}}(?:\.\d{{1,6}})?)(?= {_SCALE})|{_UNDER_100})"
    rf"(?: point(?: {_any(_SMALL.split()[:10])})+)?(?: {_SCALE}(?: (?:and )?{_UNDER_100})?)*(?P<unit>[ "
    r"-]second\b)?"
)
_SAME_LENGTH = str.maketrans("’‘`“”–—−\u00a0\u202f\t", "'''\"\"---   ")


@dataclass(frozen=True)
class Plain:
    """Text in lower case, with plain punctuation, single spaces and digits for spelled numbers."""

    text: str
    original: str
    _origins: tuple[int, ...]

    def source(self, start: int, end: int | None = None) -> str:
        """What the user wrote for a stretch of `text`."""
        return self.original[self._origins[start] : self._origins[len(self.text) if end is None else end]]


def plain(original: str) -> Plain:
    lowered = "".join(char.lower()[0] for char in original).translate(_SAME_LENGTH)
    kept = [at for at, char in enumerate(lowered) if char != " " or lowered[at - 1 : at] != " "]
    text = "".join(lowered[at] for at in kept)
    pieces: list[str] = []
    origins: list[int] = []
    done = 0
    for match in _SPELLED.finditer(text):
        end = match.start("unit") if match["unit"] else match.end()
        value = _value(text[match.start() : end])
        digits = ordinal(int(value)) if match["ordinal"] else figure(value, grouped=False)
        pieces += [text[done : match.start()], digits]
        origins += [*kept[done : match.start()], *[kept[match.start()]] * len(digits)]
        done = end
    return Plain("".join([*pieces, text[done:]]), original, (*origins, *kept[done:], len(original)))


def _value(spelled: str) -> Fraction:
    total = current = Fraction(0)
    place = Fraction(1)
    for word in re.split("[ -]", spelled):
        if word == "point":
            place /= 10
        elif place < 1 and word in _VALUES:
            current, place = current + _VALUES[word] * place, place / 10
        elif word in _SCALES:
            current = (current or Fraction(1)) * _SCALES[word]
            if _SCALES[word] >= 1000:
                total, current = total + current, Fraction(0)
        elif word == "half":
            current = Fraction(1, 2)
        elif word not in ("a", "an", "and"):
            current += _VALUES[word] if word in _VALUES else Fraction(word)
    return total + current


def ordinal(number: int) -> str:
    return f"{number}{'th' if 10 < number % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def figure(value: Fraction | float, *, grouped: bool = True) -> str:
    """Whole numbers in full, others to twelve significant digits."""
    comma = "," * grouped
    if value == int(value) and abs(int(value)) < (10**40 if isinstance(value, Fraction) else 10**15):
        return f"{int(value):{comma}}"
    exact = Fraction(value)
    rounded = Decimal(f"{Decimal(exact.numerator) / exact.denominator:.12g}").normalize()
    return f"{rounded:{comma}f}" if -7 < rounded.adjusted() < 15 else f"{rounded:e}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: list[str], word: str = "and") -> str:
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else "".join(items)
