"""Lengths of time in English, such as "an hour and a half"."""

import re

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "f": 14 * 86400}
UNIT = r"(?:sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|days?|w(?:ee)?ks?|fortnights?|months?|y(?:ea)?rs?)\b"
_COUNT = (
    r"(?:\d{1,6}(?:\.\d{1,3})?(?: and a half| 1/2)?|half(?: of)? an?|(?:a )?half|1/2"
    r"|(?:a )?quarter(?: of an)?|3 quarters of an|an?(?: couple(?: of)?)?|another)"
)
_STRETCH = rf"(?:{_COUNT}[ -]?(?:more )?{UNIT}(?: and a half)?|\d{{1,4}}[smhd](?![a-z]))"
LENGTH = rf"{_STRETCH}(?:(?:,? and |,? ?){_STRETCH})*"


def length_parts(text: str, sign: int = 1) -> dict[str, float]:
    """Days and months follow the calendar; anything shorter, or a part of a day, is elapsed time."""
    parts: dict[str, float] = {}
    for stretch in re.findall(_STRETCH, text):
        unit = re.findall(rf"{UNIT}|(?<=\d)[smhd]\b", stretch)[-1]
        if "quarter" in stretch:
            count = 0.75 if stretch.startswith("3") else 0.25
        elif stretch.startswith(("half", "a half", "1/2")):
            count = 0.5
        else:
            digits = re.match(r"[\d.]+", stretch)
            count = float(digits[0]) if digits else 1 + ("couple" in stretch)
            count += 0.5 * ("and a half" in stretch or " 1/2" in stretch)
        if unit.startswith(("mo", "y")):
            name, amount = "months", count * (12 if unit[0] == "y" else 1)
        else:
            amount = count * _UNITS[unit[0]]
            name, amount = (
                ("days", amount / 86400) if unit[0] in "dwf" and not amount % 86400 else ("seconds", amount)
            )
        parts[name] = parts.get(name, 0) + sign * amount
    return parts
