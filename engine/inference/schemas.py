"""Reading a JSON schema as pydantic and MCP servers write it: with references, and with choices of type."""

from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from operator import getitem
from typing import Any

from engine.inference.seam import ToolSpec

_MOST_FOLLOWED = 200  # references. They can go in circles, or multiply


def inlined(schema: Any) -> Any:
    """With what each `$ref` points to in its place. One that cannot be followed allows anything."""
    left = _MOST_FOLLOWED

    def walk(part: Any, followed: tuple[str, ...]) -> Any:
        nonlocal left
        if isinstance(part, list):
            return [walk(each, followed) for each in part]
        if not isinstance(part, dict):
            return part
        own = {key: walk(each, followed) for key, each in part.items() if key not in ("$defs", "$ref")}
        if isinstance(ref := part.get("$ref"), str) and ref not in followed and (left := left - 1) >= 0:
            with suppress(LookupError, TypeError):
                own = walk(reduce(getitem, ref.split("/")[1:], schema), (*followed, ref)) | own
        match own:
            case {"allOf": [dict(only)]}:
                return only | own
        return own

    return walk(schema, ())


def types_of(schema: Any) -> set[str]:
    """Of an inlined schema. With none named, it is text."""
    match schema:
        case {"type": str(kind)}:
            return {kind}
        case {"type": list(kinds)}:
            return set(map(str, kinds))
        case {"anyOf": list(options)} | {"oneOf": list(options)}:
            return set().union(*map(types_of, options))
        case {"enum": [int() | float(), *_]} | {"const": int() | float()}:
            return {"number"}
        case {"properties": _}:
            return {"object"}
    return {"string"}


def call_schema(tools: Sequence[ToolSpec]) -> dict[str, Any]:
    """Of a call to any one of them, as JSON."""
    calls = [
        {
            "type": "object",
            "properties": {"name": {"enum": [each.name]}, "arguments": inlined(each.parameters)},
            "required": ["name", "arguments"],
        }
        for each in tools
    ]
    return {"anyOf": calls}
