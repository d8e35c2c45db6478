"""The names of days, months and holidays, and times in words. The locale plays no part."""

from collections.abc import Callable
from datetime import date, datetime, time

from dateutil.easter import easter
from dateutil.relativedelta import FR, MO, TH, relativedelta

from engine.language.numbers import listed
from engine.language.phrases import choices, phrase

WEEKDAYS = tuple(choices("weekdays", "en"))
MONTHS = tuple(choices("months", "en"))
HOLIDAYS: dict[str, Callable[[int], date]] = {
    r"(?:christmas|xmas) eve": lambda year: date(year, 12, 24),
    r"(?:christmas|xmas)(?: day)?": lambda year: date(year, 12, 25),
    r"boxing day": lambda year: date(year, 12, 26),
    r"new year'?s'? eve": lambda year: date(year, 12, 31),
    r"new year(?:'?s)?(?: day)?": lambda year: date(year, 1, 1),
    r"valentine'?s(?: day)?": lambda year: date(year, 2, 14),
    r"(?:st\.?|saint) patrick(?:'?s)?(?: day)?": lambda year: date(year, 3, 17),
    r"good friday": lambda year: easter(year) - relativedelta(days=2),
    r"easter monday": lambda year: easter(year) + relativedelta(days=1),
    r"easter(?: sunday| day)?": easter,
    r"april fool'?s'?(?: day)?": lambda year: date(year, 4, 1),
    r"earth day": lambda year: date(year, 4, 22),
    r"memorial day": lambda year: date(year, 5, 31) + relativedelta(weekday=MO(-1)),
    r"juneteenth": lambda year: date(year, 6, 19),
    r"labor day": lambda year: date(year, 9, 1) + relativedelta(weekday=MO(1)),
    r"black friday": lambda year: date(year, 11, 2) + relativedelta(weekday=FR(4)),
    r"hallowe'?en": lambda year: date(year, 10, 31),
    r"thanksgiving(?: day)?": lambda year: date(year, 11, 1) + relativedelta(weekday=TH(4)),
}


def clock_words(at: datetime | time) -> str:
    return f"{at:%H:%M}"


def day_number(day: int, language: str) -> str:
    return phrase("first_day", language) if day == 1 else str(day)


def day_and_month(day: int, month: int, language: str) -> str:
    named = choices("months", language)[month - 1]
    return phrase("day_and_month", language, day=day_number(day, language), month=named)


def date_words(day: date, language: str = "en", *, year: bool = True) -> str:
    weekday = choices("weekdays", language)[day.weekday()]
    said = phrase(
        "weekday_and_date", language, weekday=weekday, date=day_and_month(day.day, day.month, language)
    )
    return phrase("date_and_year", language, date=said, year=day.year) if year else said


def day_words(day: date, today: date, language: str = "en") -> str:
    """To follow a verb: "today", "tomorrow, Friday 5 March" or "on Monday 8 March"."""
    named, ahead = date_words(day, language, year=day.year != today.year), (day - today).days
    if abs(ahead) <= 1:
        return choices("near_days", language, date=named)[1 + ahead]
    return phrase("on_date", language, date=named)


def moment_words(at: datetime, now: datetime, language: str = "en") -> str:
    return phrase("day_at", language, day=day_words(at.date(), now.date(), language), time=clock_words(at))


def length_words(seconds: float, language: str = "en") -> str:
    """Such as "1 hour and 30 minutes"."""
    left, parts = round(seconds), []
    ones, many = choices("one_unit", language), choices("many_units", language)
    for one, several, size in zip(ones, many, (86400, 3600, 60, 1), strict=True):
        count, left = divmod(left, size)
        parts += [f"{count:,} {one if count == 1 else several}"] * bool(count)
    return listed(parts, phrase("and", language)) or f"0 {many[-1]}"
