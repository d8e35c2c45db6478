"""Checkable specifics: what they are, and whether a source holds them. They are matched by value."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal

from engine.language.numbers import plain
from engine.types import Specific

# Each line starts with a dimension. A unit's spellings are joined by "/", and then comes its size.
_MEASURES = """
dollar: $/dollar/usd/buck 1, cent 0.01
pound: £/gbp/quid 1, pound 1
euro: €/euro/eur 1
yen: ¥/yen/jpy 1
share: %/percent/per cent 1
time: ms/millisecond 0.001, sec/second 1, min/minute 60, h/hr/hour 3600, day 86400, week 604800
month: month 1, year/yr 12, decade 120, century/centuries 1200
length: nm 1e-9, mm/millimetre/millimeter 0.001, cm/centimetre/centimeter 0.01, m/metre/meter 1
length: km/kilometre/kilometer 1000
inch: inch/inches 1, ft/foot/feet 12, yard 36, mi/mile 63360
mass: mcg/µg 0.000001, mg/milligram 0.001, g/gram 1, kg/kilo/kilogram 1000, tonne/ton 1e6
ounce: oz/ounce 1, lb 16
volume: ml/millilitre/milliliter 0.001, l/litre/liter 1
spoon: tsp/teaspoon 1, tbsp/tablespoon 3, cup 48, pint 96, gallon 768
bytes: byte 1, kb/kib/kilobyte 1e3, mb/mib/megabyte 1e6, gb/gib/gigabyte/gig 1e9, tb/tib/terabyte 1e12
rate: kbps 1e3, mbps 1e6, gbps 1e9
frequency: hz/hertz 1, khz 1e3, mhz 1e6, ghz 1e9
power: w/watt 1, kw/kilowatt 1e3
energy: kwh 1
voltage: v/volt 1
charge: mah 1
food: kcal/calorie 1
celsius: °c/° c/degrees celsius/degrees c/celsius 1
fahrenheit: °f/° f/degrees fahrenheit/degrees f/fahrenheit 1
degree: °/degree 1
mph: mph/miles per hour 1
kmh: kph/kmh/kilometres per hour/kilometers per hour 1
frames: fps 1
pixels: px/pixel 1
turns: rpm 1
pressure: psi 1
"""
_UNITS = {
    spelling: (dimension, Decimal(size))
    for dimension, _, units in (line.partition(": ") for line in _MEASURES.strip().splitlines())
    for spellings, _, size in (unit.rpartition(" ") for unit in units.split(", "))
    for spelling in spellings.split("/")
} | {"km/h": ("kmh", Decimal(1))}
_SCALES = {
    "k": 10**3,
    "thousand": 10**3,
    "m": 10**6,
    "million": 10**6,
    "bn": 10**9,
    "billion": 10**9,
    "trillion": 10**12,
}
# A bare "degrees" or "pounds" can stand for either of its kinds.
_KINDRED = [{"degree", "celsius"}, {"degree", "fahrenheit"}]
_UNIT = "|".join(map(re.escape, sorted(_UNITS, key=len, reverse=True)))
_NUMBER = r"(?:\d{1,3}(?:,\d{3}){1,6}|\d{1,20})(?:\.\d{1,12})?"
_CODE = re.compile(r"(?s:(```|~~~).*?(?:\1|\Z))|`[^`\n]*`|(?m:^[ \t>#*]*(?:[Ss]tep )?\d{1,3}[.):](?=[\s*]))")
_FOUND = re.compile(
    r"(?P<link>\b(?:https?://|www\.)[^\s<>()\[\]\"']+|(?<![\w@./-])(?:[a-z0-9-]+\.){1,4}(?:com|org|net|gov|edu|io|dev|co\.uk)\b(?:/[^\s<>()\[\]\"']*)?)"
    r"|(?P<path>(?<![\w/.:<])(?:(?:~|\.\.?)(?:/[\w.@+-]+)+|(?:/[\w.@+-]+){2,}|/[\w-]+\.\w+|[a-z]:\\[\w.\\ "
    r"-]*?[\w-](?=[\s,;)]|\.?$|\.\s)|(?:[\w.-]+/)+[\w-]+\.[a-z]\w{0,4}\b))"
    r"|(?:\bports? (?:number )?(?:is |to |of )?|(?:(?<=localhost)|(?<=\.\d)|(?<=\.\d\d)|(?<=\.\d\d\d)):)"
    r"(?P<port>\d{1,5})\b(?!\.\d)"
    r"|(?<![\w.])(?:(?:version |v)(?P<version>\d+(?:\.\d+)*)|(?P<dotted>\d+(?:\.\d+){2,}))\b"
    r"|(?<![\w.:])(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::\d\d)?(?: ?(?P<half>[ap])\.?m\b)?| "
    r"?(?P<only_half>[ap])\.?m\b)"
    rf"|(?<![\w.])(?<!\d,)(?P<sign>[$£€¥])? ?(?P<number>{_NUMBER})"
    rf"(?:(?: ?[-–] ?| to )[$£€¥]?(?P<upper>{_NUMBER})"
    rf"(?= ?(?:{_UNIT})s?\b| ?%))?"
    r"(?: ?(?P<scale>thousand|million|billion|trillion|bn|k|(?(sign)m|(?!)))\b)?(?:[ "
    rf"-]?(?P<unit>{_UNIT})s?(?!\w|'[a-z]))?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Value:
    text: str
    kind: str
    """One of quantity, price, version, year, port, time, link and path, or number for a bare one."""
    keys: frozenset[object]
    """What a source must hold one of."""


def without_code(text: str) -> str:
    """Of the same length, with code and list numbering blanked."""
    return _CODE.sub(lambda match: re.sub(r"\S", " ", match[0]), text)


def values(text: str) -> Iterator[Value]:
    for m in _FOUND.finditer(text):
        said = m[0].strip().rstrip(".,;:!?*")
        if m["link"]:
            yield Value(
                said, "link", frozenset([re.sub(r"^(?:https?://)?(?:www\.)?", "", said.lower()).rstrip("/")])
            )
        elif m["path"]:
            yield Value(said, "path", frozenset([said.replace("\\", "/").rstrip("/")]))
        elif m["port"]:
            yield Value(said.lstrip(":"), "port", frozenset([Decimal(m["port"])]))
        elif version := m["version"] or m["dotted"]:
            yield Value(said, "version", frozenset([version]))
        elif m["hour"]:
            half, hour = (m["half"] or m["only_half"] or "").lower(), int(m["hour"])
            hours = (
                [hour % 12 + 12 * (half == "p")]
                if half
                else [hour, (hour + 12) % 24]
                if 0 < hour <= 12
                else [hour]
            )
            yield Value(said, "time", frozenset((each, int(m["minute"] or 0)) for each in hours))
        else:
            for number in filter(None, (m["number"], m["upper"])):
                yield _amount(m, number, said)


def value_spans(text: str) -> list[tuple[int, int]]:
    """Where each stands, with its sign and its unit."""
    found = (
        (m.start() + m[0].startswith(" "), m[0].strip().rstrip(".,;:!?*")) for m in _FOUND.finditer(text)
    )
    return [(start, start + len(said)) for start, said in found]


def _amount(m: re.Match[str], number: str, said: str) -> Value:
    amount = Decimal(number.replace(",", "")) * _SCALES.get((m["scale"] or "").lower(), 1)
    if unit := _UNITS.get((m["sign"] or m["unit"] or "").lower()):
        dimension, size = unit
        kin = {dimension}.union(*(group for group in _KINDRED if dimension == "degree" or dimension in group))
        kind = "price" if dimension in ("dollar", "pound", "euro", "yen") else "quantity"
        return Value(
            said,
            kind,
            frozenset([("bare", amount), *((each, amount * size) for each in kin - {"degree"} or kin)]),
        )
    before, after = m.string[max(m.start() - 30, 0) : m.start("number")], m.string[m.end() : m.end() + 20]
    if re.fullmatch(r"1\d{3}|20\d\d", said) and not re.match(r"[a-rt-z]| (?!was|is|has|as)[a-z]+s\b", after):
        return Value(said, "year", frozenset([amount]))
    if "." in number and re.search(
        r"[\w,] +[A-Z][\w+#]* $|\b(?i:python|ubuntu|android|ios|macos|node|java|release) $", before
    ):
        return Value(f"{before.split()[-1]} {said}", "version", frozenset([number]))
    return Value(said, "quantity" if m["scale"] else "number", frozenset([amount]))


def _held(text: str) -> set[object]:
    """All that a source can vouch for. A number with no unit vouches for that number with any."""
    held: set[object] = set()
    spelled = plain(text).text
    for hour, minute in re.findall(r"\b([01]?\d|2[0-3])[.h]([0-5]\d)\b", text):  # as in "at 7.45"
        held |= {(int(hour), int(minute)), ((int(hour) + 12) % 24, int(minute))}
    for value in [*values(text), *(values(spelled) if spelled != text.lower() else ())]:
        held |= {key for key in value.keys if not (isinstance(key, tuple) and key[0] == "bare")}
        if value.kind in ("number", "year", "port"):
            held |= {("bare", key) for key in value.keys} | {value.text.split()[-1]}
        elif value.kind in ("link", "path", "version"):  # and a long one for each that it begins with
            (key,) = map(str, value.keys)
            held |= {
                key[: cut.start()]
                for cut in re.finditer(r"\." if value.kind == "version" else r"[/?#:]", key)
            }
            held |= {Decimal(port) for port in re.findall(r"(?<=\w):(\d{1,5})\b", key)}
    return held


def grounding(reply: str, sources: Mapping[str, str]) -> tuple[Specific, ...]:
    """Each specific in the reply, with the name of the first source that holds it."""
    claims = [value for value in values(without_code(reply)) if value.kind != "number"]
    held = {name: _held(text) for name, text in sources.items() if claims and text}
    found: dict[str, Specific] = {}
    for claim in claims:
        source = next((name for name, keys in held.items() if keys & claim.keys), None)
        if claim.text not in found or source is None:  # a range is one specific, and both ends must be found
            found[claim.text] = Specific(claim.text, claim.kind, source)
    return tuple(found.values())
