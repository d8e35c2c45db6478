import time
from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.language.when import UnclearTimeError, read_when
from tests.conftest import Clock

NOW = Clock().now  # Wednesday 10 March 2027, 10:00
TIMES = """
in 2 seconds | 03-10T10:00:02
in twenty-five minutes | 03-10T10:25
in half an hour | 03-10T10:30
in an hour and a half | 03-10T11:30
in 1h30m | 03-10T11:30
in two and a half hours | 03-10T12:30
in a quarter of an hour | 03-10T10:15
in a couple of hours | 03-10T12:00
in 1 hour, 5 minutes and 10 seconds | 03-10T11:05:10
90 mins from now | 03-10T11:30
in 96 hours | 03-14T11:00
in 4 days | 03-14T09:00
in a fortnight | 03-24T09:00
in 2 months | 05-10T09:00
in 3 working days | 03-15T09:00
at 5 | 03-10T17:00
at 11 | 03-10T11:00
at 8 | 03-10T20:00
at 8am | 03-11T08:00
at 08:00 | 03-11T08:00
at 17:45 | 03-10T17:45
7.30 p.m. | 03-10T19:30
730pm | 03-10T19:30
at seven thirty pm | 03-10T19:30
at seven oh five pm | 03-10T19:05
at half past six | 03-10T18:30
at a quarter to nine tomorrow | 03-11T08:45
ten to 6 | 03-10T17:50
twenty after five tomorrow morning | 03-11T05:20
at noon | 03-10T12:00
at 12am | 03-11T00:00
friday at midnight | 03-13T00:00
tonight | 03-10T20:00
tonight at 1 | 03-11T01:00
8 in the evening | 03-10T20:00
this afternoon | 03-10T15:00
tomorrow | 03-11T09:00
tomorrow evening at 7 | 03-11T19:00
the day after tomorrow | 03-12T09:00
a week from tomorrow | 03-18T09:00
on Friday | 03-12T09:00
Wednesday at 3pm | 03-10T15:00
Wednesday | 03-17T09:00
next Friday | 03-19T09:00
Tuesday next week at 4 | 03-16T16:00
Friday in two weeks | 03-26T09:00
Saturday, in 3 days | 03-13T09:00
on Friday not Thursday | 03-12T09:00
on Thursday, no Friday | 03-12T09:00
Friday at 3, an hour before | 03-12T14:00
1 hour 20 | 03-10T11:20
this weekend | 03-13T09:00
on the 15th | 03-15T09:00
on the 3rd | 04-03T09:00
the 3rd of next month | 04-03T09:00
April the twenty-first | 04-21T09:00
21 April at 10 am | 04-21T10:00
5 May 10 am | 05-05T10:00
Monday, March 15th, 2027 at 2:15pm | 03-15T14:15
1 March | 2028-03-01T09:00
29 February | 2028-02-29T09:00
25/12 | 12-25T09:00
2027-06-01 14:30 | 06-01T14:30
2027-06-01T14:30:00Z | 06-01T10:30
the last Friday of April | 04-30T09:00
the second to last Friday of April | 04-23T09:00
the 5th Monday of May 2028 | 2028-05-29T09:00
end of the month | 03-31T09:00
the evening before the 22nd of April at 7 | 04-21T19:00
the morning after Christmas at 8 | 12-26T08:00
22nd at 7am | 03-22T07:00
two days before Christmas | 12-23T09:00
10 minutes before 3pm | 03-10T14:50
Easter | 03-28T09:00
from 3 to 4pm | 03-10T15:00
at 6pm London time | 03-10T13:00
on 14 March at 2:30am | 03-14T03:30
"""
REPEATS = """
every day at 14:00 | 03-10T14:00 | every day at 14:00
daily at 7am | 03-11T07:00 | every day at 07:00
every morning | 03-11T09:00 | every day at 09:00
every weekday at 7:15 | 03-11T07:15 | every weekday at 07:15
on Mondays and Thursdays at 6pm | 03-11T18:00 | every Monday and Thursday at 18:00
every other Monday | 03-15T09:00 | every 2 weeks on Monday at 09:00
every day except weekends at 8am | 03-11T08:00 | every weekday at 08:00
mon-fri at 8 | 03-11T08:00 | every weekday at 08:00
at 7am for the next 3 days | 03-11T07:00 | every day at 07:00 until Saturday 13 March 2027
every 8 hours for 5 days | 03-10T18:00 | every 8 hours until Monday 15 March 2027
every 2 hours | 03-10T12:00 | every 2 hours
every month on the 31st | 03-31T09:00 | every month on the last day at 09:00
the first Monday of every month | 04-05T09:00 | on the 1st Monday of every month at 09:00
every second Tuesday of the month | 04-13T09:00 | on the 2nd Tuesday of every month at 09:00
the fifth Friday of every month | 04-30T09:00 | on the 5th Friday of every month at 09:00
the 5th Sunday of each month | 05-30T09:00 | on the 5th Sunday of every month at 09:00
the first Monday of every other month | 04-05T09:00 | on the 1st Monday of every 2 months at 09:00
next to last Friday of each month | 03-19T09:00 | on the second to last Friday of every month at 09:00
the last day of every 3 months | 03-31T09:00 | every 3 months on the last day at 09:00
every year on 5 May | 05-05T09:00 | every year on 5 May at 09:00
every day at 8pm until Friday | 03-10T20:00 | every day at 20:00 until Friday 12 March 2027
every day at 8pm for 5 days | 03-10T20:00 | every day at 20:00 until Sunday 14 March 2027
"""


def rows(table):
    return [line.split(" | ") for line in table.strip().splitlines()]


@pytest.mark.parametrize(("phrase", "expected"), rows(TIMES))
def test_a_phrase_means_the_next_moment_that_fits(phrase, expected):
    assert read_when(phrase, NOW).at.isoformat().removeprefix("2027-").startswith(expected)


@pytest.mark.parametrize(("phrase", "first", "words"), rows(REPEATS))
def test_repeats(phrase, first, words):
    when = read_when(phrase, NOW)
    assert (when.at.isoformat()[5:16], when.repeat.words()) == (first, words)


@pytest.mark.parametrize(
    ("phrase", "question"),
    rows("""
yesterday at 5pm | has passed
today at 8am | has passed
today | What time today
10 March | What time today
Monday, in 3 days | not a Monday
next week | Which day
30 February | no 30 February
the 5th Monday of April | April 2027 has only four Mondays
every first Monday of May | more exact
the third to last Friday of the month | more exact
the second to last day of the month | more exact
the first Monday of every quarter | more exact
the 2nd weekend of May | more exact
at 25:00 | no such
Monday 16 March | Tuesday 16 March 2027, not a Monday
at 3pm or 5pm | more than one
every hour from 9am to 5pm | part of the day
every hour between 9 and 5 | part of the day
twice a day | more exact
every 5 seconds | Once a minute
in 999999 years | no such
after lunch | can't read
"""),
)
def test_what_is_unclear_is_asked(phrase, question):
    with pytest.raises(UnclearTimeError, match=question):
        read_when(phrase, NOW)


@pytest.mark.parametrize(("region", "day"), [("en_US", "04-05"), ("en_GB", "05-04")])
def test_the_region_orders_day_and_month(monkeypatch, region, day):
    monkeypatch.setattr("locale.getlocale", lambda: (region, "UTF-8"))
    assert read_when("4/5", NOW).at.isoformat()[5:10] == day


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone of a running process cannot be set here")
def test_the_systems_own_zone_knows_daylight_saving(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        now = datetime.fromisoformat("2027-03-27T15:00").astimezone()
        at = read_when("every day at 14:00", now).at
    time.tzset()
    assert at == datetime(2027, 3, 28, 14, tzinfo=ZoneInfo("Europe/Berlin"))


WORDS = sorted({word for row in rows(TIMES) + rows(REPEATS) for word in row[0].split()} | {"0", "99", "ago"})


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=6))
@settings(max_examples=1500, deadline=None, derandomize=True)
def test_any_jumble_is_a_future_time_or_a_question(words):
    with suppress(UnclearTimeError):
        assert read_when(" ".join(words), NOW).at > NOW
