"""Reading what was stored or sent. A dataclass's annotations say what is nested in it."""

from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from functools import cache, partial
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

T = TypeVar("T")


def record(kind: type[T], stored: Mapping[str, Any] | None) -> T:
    """A dataclass from stored fields, leaving out any that a later version added."""
    readers = _readers(kind)  # type: ignore[arg-type]
    return kind(**{name: readers[name](value) for name, value in (stored or {}).items() if name in readers})


def from_row(kind: type[T], row: Any, /, **given: Any) -> T:
    """Each field that is not `given` comes from the column of its name."""
    readers = _readers(kind)  # type: ignore[arg-type]
    stored = {name: read(getattr(row, name)) for name, read in readers.items() if name not in given}
    return kind(**stored, **given)


def map_text(value: Any, change: Callable[[str], str]) -> Any:
    """A JSON value with every text in it changed, keys included."""
    if isinstance(value, dict):
        return {map_text(key, change): map_text(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


@cache
def _readers(kind: Any) -> dict[str, Callable[[Any], Any]]:
    return {name: _reader(annotation) for name, annotation in get_type_hints(kind).items()}


def _reader(annotation: Any) -> Callable[[Any], Any]:
    if get_origin(annotation) is tuple:
        read = _reader(get_args(annotation)[0])
        return lambda items: tuple(map(read, items or ()))
    if isinstance(annotation, type) and is_dataclass(annotation):
        return partial(record, annotation)
    return bool if annotation is bool else lambda value: value
