"""The clock and the calendar: the time anywhere, and arithmetic on dates."""

from datetime import datetime, time, tzinfo
from typing import Annotated

from dateutil.relativedelta import relativedelta

from engine.clock import Clock, after_seconds, zoned
from engine.errors import InputError
from engine.language.calendar import clock_words, date_words, length_words
from engine.language.numbers import counted, listed
from engine.language.time_phrases import Parts
from engine.language.when import DAY_PARTS, day_of, read_parts, time_of_day
from engine.language.zones import zones_of
from engine.tools.tool import Caller

_NOW = ("", "now", "right now", "the current time")


class Dates:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock

    def get_datetime(
        self,
        _: Caller,
        when: Annotated[str, "such as 'in 45 days' or '3 weeks before 2027-03-01'; empty for now"] = "",
        place: Annotated[str, "a city or time zone; empty for here"] = "",
        until: Annotated[str, "a later date, to count the days to it"] = "",
    ) -> str:
        """The date, weekday and time, anywhere and at any time. Use it for all calendar arithmetic."""
        if until:
            end = self.moment(until)
            start = self.moment(when)
            start = self.moment(when, past=True) if start > end else start
            gap = self.gap(start, end, timed=self.timed(until))
            return f"From {date_words(start)} to {date_words(end)} is {gap}."
        at = self.moment(when)
        if place.lower() not in ("", "here"):
            return "; ".join(f"{self.words(there)} in {name}" for name, there in self.elsewhere(at, place))
        if self.timed(when) or when.strip().lower() in _NOW:
            return self.words(at)
        # A small model asks for the date when it is asked how far off that is.
        days = (at.date() - self._clock().date()).days
        return date_words(at) + f", in {counted(days, 'day')}" * (days > 1)

    def moment(self, words: str, *, past: bool = False) -> datetime:
        now, parts = self._clock(), self._parts(words)
        there = now.astimezone(zones_of(parts["zone"])[0]) if "zone" in parts else now
        try:
            wall = datetime.combine(day_of(parts, there.date(), past=past), there.time())
            if "hour" in parts:
                wall = datetime.combine(wall.date(), time()) + time_of_day(parts)
            start = zoned(wall, there) if parts.keys() & {"hour", *DAY_PARTS} else now
            return after_seconds(start, parts.get("seconds", 0), now)
        except (ValueError, OverflowError, OSError):
            raise InputError(f"There is no such date or time as “{words[:80]}”.") from None

    def timed(self, words: str) -> bool:
        """Whether the words name a time of day as well as a day."""
        return bool(self._parts(words).keys() & {"hour", "seconds"})

    @staticmethod
    def elsewhere(at: datetime, place: str) -> list[tuple[str, datetime]]:
        """The same moment in a place, or in each of its zones if they differ."""
        if not (zones := zones_of(place)):
            raise InputError(f"I don't know the time zone of “{place[:80]}”. Try the nearest big city.")
        distinct: dict[object, tzinfo] = {}
        for zone in zones:
            distinct.setdefault(at.astimezone(zone).utcoffset(), zone)
        if len(distinct) == 1:
            return [(place, at.astimezone(zones[0]))]
        return [
            (str(zone).rsplit("/")[-1].replace("_", " "), at.astimezone(zone)) for zone in distinct.values()
        ]

    @staticmethod
    def words(at: datetime) -> str:
        offset = f"{at:%z}"
        return f"{date_words(at)}, {clock_words(at)} (UTC{offset[:3]}:{offset[3:5]})"

    @staticmethod
    def gap(start: datetime, end: datetime, *, timed: bool, unit: str = "day") -> str:
        start, end = sorted([start, end])
        days = (end.date() - start.date()).days
        if timed:
            return length_words(round((end.timestamp() - start.timestamp()) / 60) * 60)
        apart = relativedelta(end.date(), start.date())
        counts = {
            "week": {"week": days // 7, "day": days % 7},
            "month": {"month": apart.years * 12 + apart.months, "day": apart.days},
            "year": {"year": apart.years, "month": apart.months, "day": apart.days},
        }.get(unit, {"day": days})
        return listed([counted(count, name) for name, count in counts.items() if count]) or "0 days"

    @staticmethod
    def _parts(words: str) -> Parts:
        parts = {} if words.strip().lower() in _NOW else read_parts(words)
        if parts is None or parts.keys() & {"clash", "unclear", "repeat"}:
            raise InputError(
                f"I can't read “{words[:80]}” as one date or time. Write it like 2027-03-01 or “in 45 days”."
            )
        return parts
