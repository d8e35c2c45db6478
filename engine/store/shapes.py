"""What the fields of a new change must look like inside.

A change is kept for good and reaches every device, so one that could not be read back is refused on arrival.
Keys that a later version adds are let through.
"""

from collections.abc import Callable, Mapping
from datetime import MAXYEAR, MINYEAR, datetime
from typing import Any

from engine.errors import StoreError

Shape = Callable[[Any], bool]


def _is(kind: Any) -> Shape:
    return lambda value: isinstance(value, kind)


def _maybe(shape: Shape) -> Shape:
    return lambda value: value is None or shape(value)


def _between(low: int, high: int) -> Shape:
    return lambda value: isinstance(value, int) and low <= value <= high


def _share(value: Any) -> bool:
    return isinstance(value, int | float) and 0 <= value <= 1


def _list_of(shape: Shape) -> Shape:
    return _maybe(lambda value: isinstance(value, list) and all(map(shape, value)))


def _tuple(*shapes: Shape) -> Shape:
    return lambda value: (
        isinstance(value, list)
        and len(value) == len(shapes)
        and all(shape(each) for shape, each in zip(shapes, value, strict=True))
    )


def _record(**shapes: Shape) -> Shape:
    return lambda value: isinstance(value, dict) and all(fits(value.get(key)) for key, fits in shapes.items())


def _year(value: Any) -> int | None:
    try:
        return datetime.fromisoformat(value).year
    except (TypeError, ValueError):
        return None


def _time(value: Any) -> bool:
    return _year(value) is not None


def _due(value: Any) -> bool:
    """A time that still exists in another zone."""
    return _year(value) not in (None, MINYEAR, MAXYEAR)


_TEXT, _WHOLE, _NUMBER = _is(str), _is(int), _maybe(_is(int | float))
_IDS = _list_of(_TEXT)
_REPEAT = _record(
    unit=lambda value: value in ("minute", "hour", "day", "week", "month", "year"),
    every=_between(1, 1_000_000),
    hour=_between(0, 23),
    minute=_between(0, 59),
    weekdays=_list_of(_between(0, 6)),
    nth=lambda value: value in (None, -2, -1, 1, 2, 3, 4, 5),
    day=_maybe(_between(1, 31)),
    month=_maybe(_between(1, 12)),
    until=_maybe(_time),
    zone=_maybe(_TEXT),
)
_LEARNED = {"time": _time, "messages": _IDS}
_SHAPES: dict[str, dict[str, Shape]] = {
    "conversation": {"created": _time},
    "message": {
        "time": _time,
        "rounds": _list_of(_record(thinking=_TEXT)),
        "tools": _list_of(_record(name=_TEXT, arguments=_record(), result=_TEXT)),
        "usage": _maybe(_record(prompt_tokens=_NUMBER, prompt_tokens_read=_NUMBER, reply_tokens=_NUMBER)),
        "timing": _maybe(_record(first_token_s=_NUMBER, tokens_per_s=_NUMBER, total_s=_NUMBER)),
        "context": _maybe(_record()),
        "answer_at": _maybe(_tuple(_WHOLE, _WHOLE)),
        "flags": _list_of(_record(name=_TEXT, evidence=_TEXT)),
        "specifics": _list_of(_record(text=_TEXT, kind=_TEXT)),
        "attempts": _list_of(_record(text=_TEXT, confidence=_NUMBER)),
        "drafts": _list_of(_record(text=_TEXT, fault=_TEXT, confidence=_NUMBER)),
        "emphasis": _list_of(_record(start=_WHOLE, end=_WHOLE)),
        "claims": _list_of(_record(text=_TEXT, start=_WHOLE, end=_WHOLE, risk=_share)),
        "sources": _list_of(_record(path=_TEXT, text=_TEXT)),
        "facts": _IDS,
        "quotes": _IDS,
        "told": _list_of(_tuple(_TEXT, _TEXT)),
    },
    "attachment": {"name": _TEXT, "passages": _list_of(_tuple(_TEXT, _TEXT, _maybe(_WHOLE)))},
    "passage": {"text": _TEXT},
    "reminder": {
        "text": _TEXT,
        "sort": _TEXT,
        "at": _WHOLE,
        "start": _due,
        "snoozed": _maybe(_due),
        "dismissed": _maybe(_due),
        "repeat": _maybe(_REPEAT),
    },
    "fact": {"text": _TEXT, "confidence": _share, "since": _time, "until": _maybe(_time), "weighed": _IDS},
    "project": {"name": _TEXT},
    "entry": {"time": _time},
    "summary": {"lines": _list_of(_tuple(_TEXT, _TEXT, _WHOLE, _WHOLE)), "messages": _IDS},
    "lesson": _LEARNED | {"turns": _IDS},
    "episode": _LEARNED,
    "recipe": _LEARNED | {"steps": _list_of(_record(name=_TEXT, arguments=_record()))},
    "thought": _LEARNED,
    "persona": {"capsule": _record()},
    "trait": {"value": _share},
}


def check_shapes(kind: str, fields: Mapping[str, Any]) -> None:
    for name, fits in _SHAPES.get(kind, {}).items():
        if name in fields and not fits(fields[name]):
            raise StoreError(f"A change to a {kind} is malformed: its {name} cannot be read.")
