"""A conversation as it was read from a file, before it is imported."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from dateutil.parser import parse as parse_date

from engine.errors import InputError
from engine.memory.conversations import plain_text

MAX_TEXT = 1_000_000
"""Characters in one message."""


@dataclass(frozen=True)
class Said:
    role: str
    text: str
    time: datetime | None
    ref: str | int | None = None
    key: str | None = None
    """Its name within the file, where the file names each message's parent."""
    parent: str | None = None


@dataclass
class Transcript:
    name: str
    title: str = ""
    messages: list[Said] = field(default_factory=list)
    """A parent comes before its children."""


def checked_text(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise InputError(f"a message has {len(text):,} characters, and the limit is {MAX_TEXT:,}.")
    return plain_text(text)


def time_of(given: Any) -> datetime | None:
    """ISO, counted from 1970, or any way that leaves no doubt. With no offset, it is this device's time."""
    if given is None or given == "":
        return None
    with suppress(ValueError, OverflowError, OSError):
        if re.fullmatch(r"\d{9,13}(?:\.\d+)?", said := str(given).strip()):
            seconds = float(said)
            return datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, UTC).astimezone()
        said = re.sub(r"(?i) ?(?:utc|gmt|z)$", "+00:00", said)
        named = re.search(r"(?i)\b\d\d?\w* [a-z]{3,9},? \d{4}\b|\b[a-z]{3,9} \d\d?\w*,? \d{4}\b", said[:60])
        if figures := re.match(r"(\d\d?)([./-]) ?(\d\d?)\2 ?\d{4}\b", said):
            first, second = int(figures[1]), int(figures[3])
            if figures[2] != "." and first != second and max(first, second) <= 12:
                raise InputError(
                    f'its "time" is {said[:40]!r}, which may have the day or the month first. Give an ISO '
                    "time, such as 2027-03-01T09:00."
                )
            said = said[: figures.end()].replace(" ", "").replace(".", "/") + said[figures.end() :]
        if named or figures:
            found = parse_date(said[:60], dayfirst=bool(figures))
        else:
            found = datetime.fromisoformat(said.replace("/", "-"))
        if 1970 < found.year < 3000:
            return found if found.tzinfo else found.astimezone()
    raise InputError(f'its "time" is {str(given)[:40]!r}. Give an ISO time, such as 2027-03-01T09:00.')
