"""The month or the day that a question names, and how well a message's date fits it."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from fnmatch import fnmatchcase

from engine.language.calendar import MONTHS

_DAY = r"(\d\d?)(?:st|nd|rd|th)?\b"
_NAMED = re.compile(
    rf"(?i)\b(?:{_DAY} (?:of )?|(?:in|of|on|during|last|early|mid|late|around)[ -])"
    rf"({'|'.join(MONTHS)})\b(?: {_DAY})?(?:,? ?(\d{{4}}))?"
)
# People tell of a thing on the day before it, or a few days after.
_DAYS_LATER, _DAYS_AFTER_A_MONTH = range(-1, 4), 7


@dataclass(frozen=True)
class NamedDays:
    month: int
    day: int | None
    year: int | None

    @classmethod
    def read(cls, text: str) -> "NamedDays | None":
        if not (found := _NAMED.search(text)):
            return None
        day, year = int(found[1] or found[3] or 0), int(found[4] or 0)
        return cls(MONTHS.index(found[2].title()) + 1, day or None, year or None)

    def patterns(self) -> list[str]:
        """Globs for the times of messages about the day. None for a whole month."""
        first = date(2000, self.month, 1)  # a leap year
        days = [first + timedelta(self.day - 1 + later) for later in _DAYS_LATER] if self.day else []
        return [f"{self.year + day.year - 2000 if self.year else '????'}-{day:%m-%d}*" for day in days]

    def fit(self, said: date) -> int:
        """2 near the day, 1 in or just after the month, and otherwise 0."""
        if any(fnmatchcase(said.isoformat(), pattern) for pattern in self.patterns()):
            return 2
        days = (said, date.fromordinal(max(said.toordinal() - _DAYS_AFTER_A_MONTH, 1)))
        return any(day.month == self.month and self.year in (None, day.year) for day in days)
