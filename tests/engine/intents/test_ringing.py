"""A reminder that she confirms rings, at the time that was meant."""

from datetime import datetime
from itertools import product
from zoneinfo import ZoneInfo

import pytest

from engine import Companion, InputError
from engine.sync.reconcile import sync


@pytest.fixture
def luna(clock):
    with Companion(clock=clock) as companion:
        yield companion


def rung(luna):
    return [each.text for each in luna.reminders.ring()]


@pytest.mark.parametrize("when", ["every day at 8pm", "today at 8pm", "every day at 8pm for 3 days"])
@pytest.mark.parametrize("answer", ["dismiss", "snooze", None])
def test_what_is_done_while_the_clock_is_ahead_silences_nothing(luna, house, clock, when, answer):
    other, made = house.device("Other", clock=clock), luna.reminders.add("insulin", when)
    clock.advance(days=365)
    assert rung(luna) == ["insulin"]
    if answer:
        getattr(luna.reminders, answer)(made.id)
    clock.advance(days=-365)
    sync(luna.links.replica, other.links.replica)
    assert [each.due for device in (luna, other) for each in device.reminders.open()] == [made.due] * 2
    assert [at for at, _ in luna.reminders.timetable(1)] == [made.at] and luna.reminders.past() == []
    clock.advance(hours=10)
    assert rung(luna) == rung(other) == ["insulin"]
    luna.reminders.dismiss(made.id)
    assert rung(luna) == [] and not any(each.waiting for each in luna.reminders.open())


@pytest.mark.parametrize("when", ["every day at 8pm", "every 5 hours", "every Wednesday at 8pm"])
def test_a_series_begun_while_the_clock_was_ahead_still_rings(luna, clock, when):
    clock.advance(days=364)
    made = luna.reminders.add("insulin", when)
    clock.advance(days=-364)
    if luna.reminders.ring():
        luna.reminders.dismiss(made.id)
    clock.advance(hours=10)
    assert rung(luna) == ["insulin"]


def test_skipping_ahead_is_still_honoured(luna, clock):
    made = luna.reminders.add("insulin", "every day at 8pm")
    assert [luna.reminders.dismiss(made.id).due[:10] for _ in range(2)] == ["2027-03-11", "2027-03-12"]
    clock.advance(hours=10)
    assert rung(luna) == []


@pytest.mark.parametrize(
    ("when", "sort", "due"),
    [
        ("tomorrow at 9am", "reminder", "03-11T09:00"),
        ("every day at 11am", "reminder", "03-11T11:00"),
        ("25 minutes", "timer", "03-10T12:25"),
        ("at 11am", "reminder", None),
    ],
)
def test_one_that_is_set_again_with_no_time_keeps_its_own(luna, clock, when, sort, due):
    made = luna.reminders.cancel(luna.reminders.add("tea", when, sort).id)
    clock.advance(hours=2)
    if due is None:
        with pytest.raises(InputError, match="has passed"):
            luna.reminders.set_again(made.id)
    else:
        again = luna.reminders.set_again(made.id)
        assert (again.status, again.due[5:16]) == ("pending", due)


@pytest.mark.parametrize("zone", ["2pm New York time", "14:00 America/New_York", "2pm US/Eastern", "2pm ET"])
def test_a_named_zone_is_kept_across_its_clock_change(luna, clock, zone):
    clock.now = datetime(2027, 3, 12, 9, tzinfo=ZoneInfo("Europe/London"))
    assert "New York time" in luna.send(f"remind me every day at {zone} to call Sam").wait().reply.replace(
        "Eastern", "New York"
    )
    assert [each.text for each in luna.reminders.open()] == ["call Sam"]
    assert [f"{at:%d %H}" for at, _ in luna.reminders.timetable(3)] == ["12 19", "13 19", "14 18"]


HOURS = ["at 6:30pm", "six-thirty pm", "six-thirty", "at six thirty", "6.30", "18.30", "1830", "at half six"]
HOURS += ["at 6'30", "at 18h30", "half past six", "at 6-30", "at 6:30pm Narnia time"]
DAYS = {
    "tomorrow evening": 11,
    "friday 19": 19,
    "friday the 19th": 19,
    "on fri 19 march": 19,
    "19th": 19,
    "on the 19th": 19,
    "saturday 13": 13,
    "next thursday": 18,
    "friday 20": None,
}


def test_a_time_is_set_rightly_or_asked_about(luna, clock):
    frames = ["remind me to stretch {}", "remind me {} to stretch", "set an alarm {}"]
    wrong, right = [], 0
    for hour, day, frame, order in product(HOURS, DAYS, frames, (1, -1)):
        text = frame.format(" ".join([hour, day][::order]))
        if when := luna.route(text).when:
            hours = (18, 6) if "alarm" in frame else (18,)
            meant = (when.day, when.minute) == (DAYS[day], 30) and when.hour in hours and "Narnia" not in text
            right, wrong = right + meant, wrong + [(text, f"{when:%d %H:%M}")] * (not meant)
    assert wrong == [] and right > 200
