"""The time, which callers can fix."""

import os
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone

from engine.errors import InputError

Clock = Callable[[], datetime]
"""Returns the local time, with its offset."""


def default_clock() -> Clock:
    """The system's clock, or the moment in LUNA_NOW."""
    fixed = os.environ.get("LUNA_NOW")
    if not fixed:
        return lambda: datetime.now().astimezone()
    try:
        moment = datetime.fromisoformat(fixed)
        moment = moment if moment.tzinfo else moment.astimezone()
    except (ValueError, OverflowError, OSError):
        raise InputError(f"LUNA_NOW is {fixed!r}. Give an ISO time, such as 2027-03-01T09:00.") from None
    return lambda: moment


def microseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1_000_000)


def _system_zone(now: datetime) -> bool:
    """The system's clock gives a bare offset, which knows nothing of daylight saving."""
    return isinstance(now.tzinfo, timezone) and now.utcoffset() == now.astimezone().utcoffset()


def after_seconds(moment: datetime, seconds: float, now: datetime) -> datetime:
    """That much real time later, in the zone of `now`."""
    later = moment.astimezone(UTC) + timedelta(seconds=seconds)
    return later.astimezone(None if _system_zone(now) else now.tzinfo)


def zoned(wall: datetime, now: datetime) -> datetime:
    """What the clocks in the zone of `now` mean by `wall`. An hour that they skip becomes the next."""
    if _system_zone(now):
        return datetime.fromtimestamp(wall.timestamp(), UTC).astimezone()
    return after_seconds(wall.replace(tzinfo=now.tzinfo), 0, now)


def iso(moment: datetime) -> str:
    """As times are stored."""
    return moment.isoformat(timespec="seconds")
