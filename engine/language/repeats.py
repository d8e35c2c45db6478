"""How often something comes round."""

import math
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from typing import Any, Literal, get_args

from dateutil import rrule
from dateutil.relativedelta import relativedelta

from engine.clock import after_seconds, zoned
from engine.language.calendar import clock_words, date_words, day_and_month, day_number
from engine.language.detect import TRANSLATED
from engine.language.numbers import listed, ordinal
from engine.language.phrases import choices, phrase
from engine.language.zones import zones_of

Unit = Literal["minute", "hour", "day", "week", "month", "year"]
_ELAPSED = {"minute": 60, "hour": 3600}
_SHORTEST = _ELAPSED | {"day": 86400, "week": 7 * 86400, "month": 28 * 86400, "year": 365 * 86400}
_FREQUENCIES: dict[str, Any] = {
    "day": rrule.DAILY,
    "week": rrule.WEEKLY,
    "month": rrule.MONTHLY,
    "year": rrule.YEARLY,
}


@dataclass(frozen=True)
class Repeat:
    """Minutes and hours are elapsed time. Longer units keep to the wall clock."""

    unit: Unit
    every: int = 1
    hour: int = 0
    minute: int = 0
    weekdays: tuple[int, ...] = ()
    """Monday is 0."""
    nth: int | None = None
    """Which such weekday of the month; -1 is the last, and -2 the one before."""
    day: int | None = None
    """Of the month. A month that is too short uses its last."""
    month: int | None = None
    until: str | None = None
    """The last minute, as an ISO time on the wall clock."""
    zone: str | None = None
    """Whose wall clock. With none, it is that of wherever the device is."""

    @property
    def elapsed(self) -> bool:
        return self.unit in _ELAPSED

    def around(self, first: datetime, now: datetime) -> tuple[datetime | None, datetime | None]:
        """The latest time at or before `now`, and the next after it, in the series that starts at `first`."""
        if there := zones_of(self.zone) if self.zone else None:
            found = replace(self, zone=None).around(first.astimezone(there[0]), now.astimezone(there[0]))
            last, coming = (at and after_seconds(at, 0, now) for at in found)
            return last, coming
        end = zoned(datetime.fromisoformat(self.until).replace(second=59), now) if self.until else None
        upto = min(now, end) if end else now
        if self.elapsed:
            step = self.every * _ELAPSED[self.unit]
            passed = max((upto.timestamp() - first.timestamp()) // step, -1)
            last, coming = (after_seconds(first, step * count, now) for count in (passed, passed + 1))
            return last if passed >= 0 else None, None if end and coming > end else coming
        before = None
        for wall in self._walls(first.date()):
            # Finding an offset is slow, and only the days beside `upto` need one.
            if (upto.date() - wall.date()).days > 1 or (
                at := zoned(wall, now)
            ).timestamp() <= upto.timestamp():
                before = wall
                continue
            return before and zoned(before, now), None if end and at > end else at
        return before and zoned(before, now), None

    def wound_back(self, first: datetime, now: datetime) -> datetime:
        """An earlier start for the same series, at or before `now`."""
        periods = max(math.ceil((first - now).total_seconds() / (self.every * _SHORTEST[self.unit])), 0)
        length: dict[str, Any] = {f"{self.unit}s": periods * self.every}
        return first - relativedelta(**length)

    def words(self, language: str = "en") -> str:
        """Such as "every Monday at 14:00"."""
        said = self._days_words(language)
        if not self.elapsed:
            said = phrase("day_at", language, day=said, time=clock_words(time(self.hour, self.minute)))
        if self.zone:
            said = phrase(
                "in_zone", language, time=said, place=self.zone.rpartition("/")[2].replace("_", " ")
            )
        if self.until:
            said = phrase(
                "until", language, each=said, date=date_words(datetime.fromisoformat(self.until), language)
            )
        return said

    def _days_words(self, language: str) -> str:
        days = listed([choices("weekdays", language)[day] for day in self.weekdays], phrase("and", language))
        units = choices("every_one" if self.every == 1 else "every_few", language, n=self.every)
        each = units[get_args(Unit).index(self.unit)]
        if self.nth:
            gender = choices("weekday_genders", language)[min(self.weekdays, default=0)]
            places = dict(zip((1, 2, 3, 4, 5, -2, -1), choices(f"places_{gender}", language), strict=True))
            return phrase("each_on_nth", language, each=each, place=places.get(self.nth, self.nth), days=days)
        if self.weekdays and self.every == 1:
            working = tuple(self.weekdays) == (0, 1, 2, 3, 4)
            return phrase("every_working_day" if working else "every_weekday", language, days=days)
        if self.weekdays:
            return phrase("each_on_weekdays", language, each=each, days=days)
        if self.month and self.day:
            return phrase(
                "each_on_date", language, each=each, date=day_and_month(self.day, self.month, language)
            )
        if self.day:
            day = day_number(self.day, language) if language in TRANSLATED else ordinal(self.day)
            return phrase(
                "each_on_last_day" if self.day == 31 else "each_on_day", language, each=each, day=day
            )
        return each

    def _walls(self, start: date) -> rrule.rrule:
        return rrule.rrule(
            _FREQUENCIES[self.unit],
            datetime.combine(start, time(self.hour, self.minute)),
            self.every,
            wkst=0,
            byweekday=[rrule.weekday(day, self.nth) for day in self.weekdays] or None,
            bymonth=self.month,
            bymonthday=(self.day, -1) if self.day else None,
            bysetpos=1 if self.day else None,
        )
