"""Saying when a device last synced."""

from datetime import datetime

from engine.language.numbers import counted


def last_sync(when: str | None, now: datetime) -> str:
    if when is None:
        return "Not synced yet"
    seconds = (now - datetime.fromisoformat(when)).total_seconds()
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"Synced {counted(int(seconds // length), unit)} ago"
    return "Synced just now"
