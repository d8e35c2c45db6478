"""Whether a reply reports a tool's result truly: its figures and days are the tool's or the user's."""

import re
from collections.abc import Iterator
from itertools import combinations

from engine.language.detect import LANGUAGES
from engine.language.phrases import choices

_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_MOST_FIGURES = 60
_CLOCK = re.compile(r"\b(\d\d?):(\d\d)\b")
_DAYS = {day.lower(): number for each in LANGUAGES for number, day in enumerate(choices("weekdays", each))}
_WEEKDAY = re.compile(rf"\b(?:{'|'.join(_DAYS)})\b")


def readings(figure: str) -> set[float]:
    """What it may mean, since a comma is a decimal point in much of the world."""
    forms = (figure.replace(",", ""), figure.replace(".", "").replace(",", "."))
    return {float(form) for form in forms if form.count(".") <= 1}


def figures(text: str) -> set[float]:
    return {value for figure in _FIGURE.findall(text) for value in readings(figure)}


def adds_up(reply: str, told: str) -> bool:
    """Whether it has new figures, and each is what two of those told make, or the sum of three."""
    known = [value for figure in _FIGURE.findall(told) for value in readings(figure)][:_MOST_FIGURES]
    made = {value for a, b in combinations(known, 2) for value in (a + b, abs(a - b), a * b)}
    made = {round(value, 2) for value in made | set(map(sum, combinations(known, 3)))}
    new = [readings(figure) for figure in _FIGURE.findall(reply) if not readings(figure) & set(known)]
    return bool(new) and all(each & made for each in new)


def gives(reply: str, result: str) -> bool:
    """Whether it holds the result's figure, perhaps rounded."""
    return bool(figures(reply) & {round(value, places) for value in figures(result) for places in (1, 2, 3)})


def strays(reply: str, told: str) -> Iterator[str]:
    """The reply's figures and weekdays that `told` does not hold. It may round, and use either clock."""
    known = figures(told)
    known |= {round(value, places) for value in known for places in range(4)}
    for hour, minute in _CLOCK.findall(told):
        known |= {
            float(f"{each}.{part}") for each in (int(hour), int(hour) % 12 or 12) for part in (minute, 0)
        }
    unnumbered = re.sub(r"(?m)^\s*\d+[.)] ", "", reply)
    yield from (figure for figure in _FIGURE.findall(unnumbered) if not readings(figure) & known)
    days = {_DAYS[day] for day in _WEEKDAY.findall(told.lower())}
    yield from (day for day in _WEEKDAY.findall(reply.lower()) if days and _DAYS[day] not in days)
