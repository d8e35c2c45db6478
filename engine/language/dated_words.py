"""Saying which day "yesterday" or "next month" meant when it was written. A model counts from today."""

from contextlib import suppress
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from engine.errors import InputError
from engine.language.calendar import MONTHS, date_words
from engine.language.numbers import plain
from engine.language.time_phrases import Parts, find_phrases
from engine.language.when import CLOCK_PARTS, day_of


def with_dates(text: str, written: date) -> str:
    """Each such phrase is followed by its date, in brackets. A bare weekday may be past or to come."""
    said, pieces, done = plain(text), [], 0
    for phrase in find_phrases(said.text):
        with suppress(InputError, ValueError, OverflowError):
            if meant := _meant(phrase.parts, written):
                pieces += [said.source(done, phrase.end), f" ({meant})"]
                done = phrase.end
    return "".join([*pieces, said.source(done)]) if pieces else text


def _meant(parts: Parts, written: date) -> str:
    named = parts.keys() - CLOCK_PARTS
    if named == {"year_shift"}:
        return str(written.year + parts["year_shift"])
    if named == {"month_shift"} or (named == {"months"} and parts["months"] < 0):
        months = int(parts[named.pop()])
        day = written + relativedelta(months=months)
        return str(day.year) if months and months % 12 == 0 else f"{MONTHS[day.month - 1]} {day.year}"
    if named == {"week_shift"}:
        return f"the week of {date_words(written + timedelta(7 * parts['week_shift'] - written.weekday()))}"
    if named in ({"ahead"}, {"weekday", "week_shift"}) or (named == {"days"} and parts["days"] < 0):
        return date_words(day_of(parts, written))
    return ""
