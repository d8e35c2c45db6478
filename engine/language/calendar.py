"""The names of days, months and holidays, and times in words. They are English whatever the locale."""

from collections.abc import Callable
from datetime import date, datetime, time

from dateutil.easter import easter
from dateutil.relativedelta import FR, MO, TH, relativedelta

from engine.language.numbers import counted, listed

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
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


def date_words(day: date, *, year: bool = True) -> str:
    return f"{WEEKDAYS[day.weekday()]} {day.day} {MONTHS[day.month - 1]}" + f" {day.year}" * year


def day_words(day: date, today: date) -> str:
    """To follow a verb: "today", "tomorrow, Friday 5 March" or "on Monday 8 March"."""
    named = date_words(day, year=day.year != today.year)
    near = {0: "today", 1: f"tomorrow, {named},", -1: "yesterday"}
    return near.get((day - today).days, f"on {named}")


def moment_words(at: datetime, now: datetime) -> str:
    return f"{day_words(at.date(), now.date())} at {clock_words(at)}"


def length_words(seconds: float) -> str:
    """Such as "1 hour and 30 minutes"."""
    left, parts = round(seconds), []
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1)):
        count, left = divmod(left, size)
        parts += [counted(count, unit)] * bool(count)
    return listed(parts) or "0 seconds"
