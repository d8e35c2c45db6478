"""Everyday units. The names are listed, since a general library reads "10 am in pm" as two lengths."""

import re
from dataclasses import dataclass
from fractions import Fraction

from engine.errors import InputError
from engine.language.numbers import figure

_POUND, _US_GALLON, _UK_GALLON = Fraction("0.45359237"), Fraction("3.785411784"), Fraction("4.54609")
_INCH = Fraction("0.0254")


@dataclass(frozen=True)
class Unit:
    measures: str
    size: Fraction
    one: str
    many: str
    zero: Fraction = Fraction(0)
    """Where its scale starts, in its own steps."""


def _table() -> dict[str, Unit]:
    # A row is a size, a name with any irregular plural, and what else it is called.
    rows: dict[str, list[tuple[Fraction | str, str, str]]] = {
        "length": [
            *(("0.001", "millimetre", "mm"), ("0.01", "centimetre", "cm"), ("1", "metre", "m")),
            *(
                ("1000", "kilometre", "km|kms|k"),
                (_INCH, "inch,inches", "in"),
                (12 * _INCH, "foot,feet", "ft"),
            ),
            *((36 * _INCH, "yard", "yd|yds"), (63_360 * _INCH, "mile", "mi"), ("1852", "nautical mile", "")),
        ],
        "weight": [
            *(("1e-6", "milligram", "mg"), ("0.001", "gram", "g"), ("1", "kilogram", "kg|kgs|kilo|kilos")),
            *(("1000", "tonne", ""), (_POUND / 16, "ounce", "oz"), (_POUND, "pound", "lb|lbs")),
            (14 * _POUND, "stone,stone", "st|stones"),
        ],
        "volume": [
            *(("0.001", "millilitre", "ml"), ("0.01", "centilitre", "cl"), ("1", "litre", "l")),
            *((_US_GALLON / 768, "US teaspoon", "tsp"), (_US_GALLON / 256, "US tablespoon", "tbsp")),
            *((_US_GALLON / 128, "US fluid ounce", "fl oz"), (_US_GALLON / 16, "US cup", "")),
            *(
                (_US_GALLON / 8, "US pint", ""),
                (_US_GALLON / 4, "US quart", ""),
                (_US_GALLON, "US gallon", ""),
            ),
            (_UK_GALLON / 160, "UK fluid ounce", ""),
            (_UK_GALLON / 8, "UK pint", "imperial pint|imperial pints"),
            (_UK_GALLON, "UK gallon", "imperial gallon|imperial gallons"),
        ],
        "time": [
            *(("1", "second", "sec|secs"), ("60", "minute", "min|mins"), ("3600", "hour", "hr|hrs")),
            *(("86400", "day", ""), ("604800", "week", "")),
        ],
        "speed": [("1", "km/h,km/h", "kph|kmh"), ("1.609344", "mph,mph", "miles per hour")],
    }
    units: dict[str, Unit] = {}
    for measures, listed in rows.items():
        for size, names, others in listed:
            one, _, many = names.partition(",")
            unit = Unit(measures, Fraction(size), one, many or f"{one}s")
            for name in (unit.one.lower(), unit.many.lower(), *filter(None, others.split("|"))):
                spellings = (name, re.sub(r"(?<=met|lit)re", "er", name), name.removeprefix("us "))
                units |= dict.fromkeys(spellings, unit)
    for size, zero, shown, names in (
        ("1", "273.15", "°C", "c celsius centigrade"),
        ("5/9", "459.67", "°F", "f fahrenheit"),
        ("1", "0", "K", "kelvin"),
    ):
        units |= dict.fromkeys(
            names.split(), Unit("temperature", Fraction(size), shown, shown, Fraction(zero))
        )
    return units


_UNITS = _table()
_UNSAID = {"foot": "inch", "stone": "pound", "pound": "ounce", "hour": "minute", "minute": "second"}


def unit_named(name: str) -> Unit | None:
    return _UNITS.get(re.sub(r"^(?:°|degrees?\b)", "", name).strip(" ."))


def part_of(whole: Unit, name: str) -> Unit | None:
    """The second unit in "5 feet 10 inches". People often leave its name out."""
    part = unit_named(name or _UNSAID.get(whole.one, ""))
    if not part or part == whole or part.zero or whole.zero:
        return None
    return part if part.measures == whole.measures and whole.size % part.size == 0 else None


def comparable(source: Unit, target: Unit) -> tuple[Unit, Unit] | None:
    """As they were meant: beside a UK gallon, pints are UK pints, and beside a volume, ounces are fluid."""

    def beside(unit: Unit, other: Unit) -> Unit:
        unit = _UNITS["fl oz"] if unit.one == "ounce" and other.measures == "volume" else unit
        return (
            _UNITS.get(f"uk{unit.one[2:]}", unit) if (unit.one[:3], other.one[:3]) == ("US ", "UK ") else unit
        )

    source, target = beside(source, target), beside(target, source)
    measures = {source.measures, target.measures}
    return (source, target) if len(measures) == 1 or measures == {"weight", "volume"} else None


def converted(given: list[tuple[Fraction, Unit]], target: Unit, part: Unit | None = None) -> str:
    """As a whole equation. With a `part`, the answer is in both units, as in feet and inches."""
    if (measures := given[0][1].measures) != target.measures:
        raise InputError(
            f"One is a {measures} and the other a {target.measures}, so it depends on what is being measured."
        )
    last = part or target
    value = sum((amount + unit.zero) * unit.size for amount, unit in given) / last.size - last.zero
    rounded = Fraction(f"{float(value):.2f}" if abs(value) >= 10 else f"{float(value):.4g}")
    answer = [(rounded, last)]
    if part and (wholes := rounded * part.size // target.size) > 0:
        answer = [(Fraction(wholes), target), (rounded - wholes * target.size / part.size, part)]
    left, right = (" ".join(_worded(*each) for each in side) for side in (given, answer))
    return f"{left} {'=' if rounded == value else '≈'} {right}"


def _worded(amount: Fraction, unit: Unit) -> str:
    number = figure(amount) if Fraction(figure(amount, grouped=False)) == amount else str(amount)
    return f"{number} {unit.one if amount == 1 else unit.many}"
