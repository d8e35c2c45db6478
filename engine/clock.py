"""The time, which callers can fix."""

import os
from collections.abc import Callable
from datetime import datetime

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
