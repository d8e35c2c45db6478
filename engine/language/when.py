"""From the parts of a time phrase to a moment, or to the question that would settle it."""

import locale
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from typing import Literal

from dateutil.relativedelta import relativedelta, weekday

from engine.clock import after_seconds, zoned
from engine.errors import InputError
from engine.language.calendar import HOLIDAYS, MONTHS, WEEKDAYS, date_words, moment_words
from engine.language.numbers import plain
from engine.language.repeats import Repeat
from engine.language.time_phrases import Parts, find_phrases
from engine.language.zones import zones_of

USUAL_HOUR = 9
MOST_YEARS = 100
DAY_PARTS = frozenset(
    {"year", "month", "day", "pair", "holiday", "weekday", "nth", "last_day", "ahead", "days", "months"}
    | {"week_shift", "month_shift", "year_shift", "working_days"}
)
CLOCK_PARTS = frozenset({"hour", "minute", "second", "half", "lead", "period", "zone"})
_PERIOD_HOURS = {"morning": USUAL_HOUR, "afternoon": 15, "evening": 18, "night": 20}
Leaning = Literal["waking hours", "soonest", "morning"]
"""What an hour with no am or pm most likely means."""


class UnclearTimeError(InputError):
    """The message is the question to ask. `kept` holds the parts that are still good.

    `key` is that of a shorter question, which is there in other languages.
    """

    def __init__(self, question: str, kept: Parts | None = None, *, key: str = "ask_when") -> None:
        super().__init__(question)
        self.kept = kept or {}
        self.key = key


@dataclass(frozen=True)
class When:
    at: datetime
    repeat: Repeat | None = None
    hour_assumed: bool = False
    period: str = ""
    """The part of the day that the assumed hour stands for, if one was named."""


def seconds_in(length: Parts) -> float:
    return float(length.get("seconds", 0) + 86400 * length.get("days", 0))


def read_parts(text: str) -> Parts | None:
    """The parts of a text that is one time phrase and nothing else."""
    words = plain(text).text.strip(" .!?")
    phrases = find_phrases(words, expected=True)
    if len(phrases) == 1 and not re.search(r"\w", words[: phrases[0].start] + words[phrases[0].end :]):
        return phrases[0].parts
    return None


def read_when(text: str, now: datetime, leaning: Leaning = "waking hours") -> When:
    if parts := read_parts(text):
        return resolve(parts, now, leaning)
    raise UnclearTimeError(f"I can't read “{text[:80]}” as a time. Try “tomorrow at 9am” or “in 20 minutes”.")


def resolve(parts: Parts, now: datetime, leaning: Leaning = "waking hours") -> When:
    """The next moment that fits."""
    if "unclear" in parts:
        raise UnclearTimeError(f"I need something more exact than “{parts['unclear']}”. When should it be?")
    if parts.get("clash"):
        raise UnclearTimeError("I see more than one time there, and I set one at a time. Which should it be?")
    if parts.get("anchored") and not parts.keys() & {"hour", *DAY_PARTS} - {"days", "months"}:
        raise UnclearTimeError("I don't know when that is. What day and time should it be?")
    if parts.keys() & {"until", "except"}:
        parts = {"repeat": "day"} | parts
    try:
        when = _repeating(parts, now, leaning) if "repeat" in parts else _once(parts, now, leaning)
    except (ValueError, OverflowError, OSError):
        raise UnclearTimeError("There is no such day or time. When should it be?") from None
    if when.at.year > now.year + MOST_YEARS:
        raise UnclearTimeError(f"That is more than {MOST_YEARS} years away. When should it be?")
    if when.at.timestamp() <= now.timestamp():
        if when.hour_assumed and when.at.date() == now.date():
            raise UnclearTimeError("What time today?", parts, key="ask_time_today")
        raise UnclearTimeError(
            f"That would be {moment_words(when.at, now)}, which has passed. When should it be?",
            {name: parts[name] for name in parts.keys() & CLOCK_PARTS},
            key="ask_passed",
        )
    return replace(when, period=parts.get("period", ""))


def _once(parts: Parts, now: datetime, leaning: Leaning) -> When:
    seconds, dated = parts.get("seconds", 0), bool(parts.keys() & DAY_PARTS)
    if "seconds" in parts and not parts.get("anchored"):
        if "hour" in parts or (parts.keys() & DAY_PARTS - {"days", "months"} and parts.get("ahead") != 0):
            return resolve({"clash": True}, now)
        wall = datetime.combine(day_of(parts, now.date()), now.time())
        return When(after_seconds(zoned(wall, now) if dated else now, seconds, now))
    there = _there(parts, now)
    clocks = _clocks(parts, leaning, today=not dated or day_of(parts, there.date()) == there.date())
    # A bare time or weekday, when today's time has gone, means the next day that it fits. And in the small
    # hours, "tonight" may be the night that began yesterday.
    recurs = parts.keys() & DAY_PARTS <= {"weekday"}
    tonight = parts.keys() & DAY_PARTS == {"ahead"} and parts["ahead"] == 0
    for shift in [-1] * (tonight or not dated) + [0] + [1] * recurs:
        midnight = datetime.combine(day_of(parts, there.date() + timedelta(shift)), time())
        times = [after_seconds(zoned(midnight + clock, there), seconds, now) for clock in clocks]
        if coming := [at for at in times if at.timestamp() > now.timestamp()]:
            return When(coming[0], hour_assumed="hour" not in parts)
    return When(times[-1], hour_assumed="hour" not in parts)


def _there(parts: Parts, now: datetime) -> datetime:
    """Now, in the zone that the phrase names, if it names one."""
    if "zone" not in parts:
        return now
    if len({now.astimezone(zone).utcoffset() for zone in zones_of(parts["zone"])}) > 1:
        raise UnclearTimeError("That place has several time zones. When should it be, in your own time?")
    return now.astimezone(zones_of(parts["zone"])[0])


def _clocks(parts: Parts, leaning: Leaning, *, today: bool) -> list[timedelta]:
    """The times of day that the phrase could mean, likeliest first.

    The small hours of a night are past 24.
    """
    period, half = parts.get("period"), parts.get("half")
    if "hour" not in parts:
        return [timedelta(hours=_PERIOD_HOURS.get(period or "", USUAL_HOUR))]
    hour, minute = parts["hour"], parts.get("minute", 0)
    if hour > 24 or minute > 59 or parts.get("second", 0) > 59 or (half == "am" and hour > 12):
        raise ValueError("no such time")
    if half == "exact":
        hours = [hour]
    elif period == "night" and half != "pm" and hour % 12 < 5:
        hours = [hour % 12 + 24]
    elif half or period:
        hours = [hour % 12 + 12 * (half == "pm" if half else period != "morning")]
    elif hour == 12:
        hours = [12]
    elif leaning == "morning":
        hours = [hour]
    elif leaning == "soonest" and today:
        hours = [hour, hour + 12]
    elif hour < (4 if leaning == "soonest" else 7):
        hours = [hour + 12]
    else:
        hours = [hour, hour + 12] if today else [hour]
    return [
        timedelta(hours=h, minutes=minute + parts.get("lead", 0), seconds=parts.get("second", 0))
        for h in hours
    ]


def time_of_day(parts: Parts) -> timedelta:
    return _clocks(parts, "waking hours", today=False)[0]


def day_of(parts: Parts, today: date, *, past: bool = False) -> date:
    """The day that a phrase names: the next that fits, or with `past` the last.

    Raises ValueError if none does.
    """
    if "pair" in parts:
        day = _either_order(parts, today, past)
    elif parts.keys() & {"holiday", "day", "nth", "last_day"}:
        day = _dated(parts, today, past)
    elif "ahead" in parts:
        day = today + timedelta(parts["ahead"])
    elif "weekday" in parts and parts.keys() & {"days", "months"} and not parts.get("anchored"):
        # In "Friday in two weeks" it picks the day of that week. In "Friday, in 3 days" it has to agree.
        day = _shifted(today, parts)
        if parts.get("days", 0) % 7 == 0:
            day += timedelta(parts["weekday"] - day.weekday())
        parts = parts | {"days": 0, "months": 0}
    elif "weekday" in parts:
        day = _on_weekday(parts, today, past)
    elif parts.keys() & {"week_shift", "month_shift", "year_shift"}:
        raise UnclearTimeError("Which day?", parts, key="ask_day")
    else:
        day = today
    if "weekday" in parts and day.weekday() != parts["weekday"]:
        raise UnclearTimeError(
            f"That date is {date_words(day)}, not a {WEEKDAYS[parts['weekday']]}. Which day did you mean?",
            {name: parts[name] for name in parts.keys() & CLOCK_PARTS},
            key="ask_day",
        )
    return _shifted(day, parts)


def _shifted(day: date, parts: Parts) -> date:
    for _ in range(parts.get("working_days", 0)):
        day += timedelta({4: 3, 5: 2}.get(day.weekday(), 1))
    months, fraction = divmod(parts.get("months", 0), 1)
    return day + relativedelta(months=int(months), days=int(parts.get("days", 0) + 30 * fraction))


def _on_weekday(parts: Parts, today: date, past: bool) -> date:
    ahead, shift = parts["weekday"] - today.weekday(), parts.get("week_shift")
    if shift == -1 or (past and shift is None):
        return today - timedelta(-ahead % 7 or 7)
    return today + timedelta(ahead + 7 * shift if shift else ahead % 7)


def _dated(parts: Parts, today: date, past: bool) -> date:
    yearly = bool(parts.keys() & {"month", "holiday"})
    start = today + relativedelta(day=1, months=parts.get("month_shift", 0), years=parts.get("year_shift", 0))
    start += relativedelta(year=parts.get("year"), month=parts.get("month"))
    fixed = parts.keys() & {"year", "month_shift", "year_shift"}
    for step in range(1 if fixed else 9):  # 29 February can be eight years off
        first = start + relativedelta(months=step * (12 if yearly else 1) * (-1 if past else 1))
        with suppress(ValueError):
            day = _in_month(parts, first)
            # "Friday the 13th" is the next 13th that is a Friday, if one is near. Otherwise it is a slip.
            if fixed or (day <= today if past else day >= today):
                near = (
                    []
                    if yearly or fixed or "day" not in parts
                    else [day + relativedelta(months=n) for n in (1, 2)]
                )
                fitting = (
                    each
                    for each in [day, *near]
                    if (each.weekday(), each.day) == (parts.get("weekday"), day.day)
                )
                return next(fitting, day)
    if "month" in parts and "day" in parts:
        raise UnclearTimeError(
            f"There is no {parts['day']} {MONTHS[parts['month'] - 1]}{f' in {first.year}' * bool(fixed)}. "
            "Which day did you mean?",
            key="ask_day",
        )
    raise ValueError("no such day")


def _in_month(parts: Parts, first: date) -> date:
    if "holiday" in parts:
        return next(on for name, on in HOLIDAYS.items() if re.fullmatch(name, parts["holiday"]))(first.year)
    if "nth" in parts:
        day = first + relativedelta(
            day=31 if parts["nth"] < 0 else 1, weekday=weekday(parts["weekday"], parts["nth"])
        )
        if day.month == first.month:
            return day
        if parts.keys() & {"month", "month_shift"}:
            raise UnclearTimeError(
                f"{MONTHS[first.month - 1]} {first.year} has only four {WEEKDAYS[day.weekday()]}s. "
                "Which day did you mean?",
                key="ask_day",
            )
        raise ValueError("not in this month")
    return first + relativedelta(day=31) if "last_day" in parts else first.replace(day=parts["day"])


def _either_order(parts: Parts, today: date, past: bool) -> date:
    """3/4 follows the device's region, unless only the other order exists or falls on the weekday named."""
    region = locale.getlocale()[0] or "C"
    month_first = region == "C" or region.endswith(("_US", "_United States", "_PH"))
    days = []
    for month, day in (parts["pair"], parts["pair"][::-1])[:: 1 if month_first else -1]:
        with suppress(UnclearTimeError):
            days += [_dated(parts | {"month": month, "day": day}, today, past)] if 1 <= month <= 12 else []
    if not days:
        raise ValueError("no such day")
    return next((day for day in days if day.weekday() == parts.get("weekday")), days[0])


def _repeating(parts: Parts, now: datetime, leaning: Leaning) -> When:
    unit, every = parts["repeat"], parts.get("every", 1)
    if unit == "second" or not every:
        raise UnclearTimeError("Once a minute is as often as I can repeat. How often should it be?")
    own = ("repeat", "every", "weekdays", "until", "except")
    rest, limit = {name: value for name, value in parts.items() if name not in own}, parts.get("until", {})
    by_hours = unit in ("minute", "hour")
    if limit.keys() & {"hour", "seconds"} or (by_hours and parts.keys() & {"range", "except"}):
        raise UnclearTimeError(
            "I can't repeat something for only part of the day or week. When should it be?"
        )
    last_day = day_of(limit, now.date()) if limit else None
    if by_hours:
        step = every * (60 if unit == "minute" else 3600)
        first = _once(rest, now, leaning).at if rest else after_seconds(now, step, now)
        end = (
            datetime.combine(last_day, now.time() if limit.get("bare") else time(23, 59))
            if last_day
            else None
        )
        return When(first, Repeat(unit, every, until=end.isoformat(timespec="minutes") if end else None))
    if "zone" in rest:
        there = _there(rest, now)
        found = _repeating({name: parts[name] for name in parts.keys() - {"zone"}}, there, leaning)
        kept = found.repeat and replace(found.repeat, zone=str(there.tzinfo))
        return replace(found, at=after_seconds(found.at, 0, now), repeat=kept)
    start, clock = day_of(rest, now.date()), _clocks(rest, leaning, today=False)[0]
    wall = datetime.combine(start, time()) + clock
    weekdays = parts.get("weekdays") or ([start.weekday()] if unit == "week" or "nth" in parts else [])
    if "except" in parts:
        unit, weekdays = "week", sorted(set(weekdays or range(7)) - set(parts["except"]))
        if not weekdays or every > 1 or parts["repeat"] not in ("day", "week"):
            raise ValueError("no such days")
    by_date = unit in ("month", "year") and "nth" not in parts
    repeat = Repeat(
        unit,
        every,
        wall.hour,
        wall.minute,
        tuple(sorted((day + (wall.date() - start).days) % 7 for day in weekdays)),
        parts.get("nth"),
        (31 if "last_day" in parts else parts.get("day", start.day)) if by_date else None,
        start.month if unit == "year" else None,
    )
    # The count of weeks or months runs from the first time that it rings.
    coming = replace(repeat, every=1).around(zoned(wall - timedelta(not rest.keys() & DAY_PARTS), now), now)[
        1
    ]
    if coming and limit.get("bare"):
        last_day = day_of(limit, coming.date()) - timedelta(1)
    if coming is None or (last_day and last_day < coming.date()):
        raise UnclearTimeError("That would end before it began. When should it be?")
    return When(coming, replace(repeat, until=f"{last_day}T23:59" if last_day else None), "hour" not in parts)
