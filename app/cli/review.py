"""`luna review`."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.lines import each_item
from app.cli.terminal import AsJson, emit, say
from engine import InputError, Token
from engine.types import ToolUse

if TYPE_CHECKING:
    from engine.review.flags import Seen

MAX_FIELD = 200_000


def review(
    turn: Annotated[str, typer.Argument(metavar="JSON|-", help="A turn, or - to read one a line.")],
    as_json: AsJson = False,
) -> None:
    """Print the flags that a turn raises. No model is needed.

    A turn is {user, context, thinking, thinking_closed, reply, tools: [{name, result}]}.
    All but reply are optional.
    """
    from engine.review import flags

    def show(item: str) -> None:
        found = flags.review(_seen(item))
        if as_json:
            emit(asdict(found))
        else:
            say(
                "; ".join(f"{flag['name']}: {' '.join(flag['evidence'].split())}" for flag in found.flags)
                or "No flags."
            )

    each_item(turn, show, as_json)


def _seen(item: str) -> "Seen":
    from engine.review.flags import Seen

    try:
        given = json.loads(item)
    except (ValueError, RecursionError) as error:
        raise InputError(f"That is not JSON ({error}). Give each turn on one line.") from None
    if not isinstance(given, dict) or not isinstance(given.get("reply"), str):
        raise InputError('A turn is a JSON object with a "reply" string.')
    closed = given.get("thinking_closed")
    if not isinstance(closed, bool | None):
        raise InputError('"thinking_closed" must be true or false.')
    tools, tokens = (
        _objects(given, "tools", {"name": str}),
        _objects(given, "tokens", {"text": str, "p": int | float}),
    )
    return Seen(
        _text(given, "reply"),
        _text(given, "user"),
        _text(given, "thinking"),
        closed is not False,
        [ToolUse(tool["name"], {}, _text(tool, "result")) for tool in tools],
        [Token(token["text"], token["p"]) for token in tokens],
        {"the context": _text(given, "context")},
        statuses_known=False,
    )


def _objects(given: dict[str, Any], name: str, needed: dict[str, Any]) -> list[dict[str, Any]]:
    items = given.get(name) or []
    if not isinstance(items, list) or not all(
        isinstance(each, dict) and all(isinstance(each.get(key), kind) for key, kind in needed.items())
        for each in items
    ):
        raise InputError(f'"{name}" must be a list of objects, each with {" and ".join(needed)}.')
    return items


def _text(given: dict[str, Any], name: str) -> str:
    """A list of strings is its lines, and any other value its JSON."""
    value = given.get(name)
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        value = "\n".join(value)
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    if len(text) > MAX_FIELD:
        raise InputError(f'"{name}" has {len(text):,} characters, and the limit is {MAX_FIELD:,}.')
    return text
