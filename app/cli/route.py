"""`luna route`."""

import json
from datetime import datetime
from typing import Annotated

import typer

import engine
from app.cli.lines import each_item
from app.cli.terminal import AsJson, emit, say
from engine import InputError


def route(
    text: Annotated[
        str,
        typer.Argument(
            metavar="TEXT|-", help='The message, or {"text": ..., "now": ...}; - reads one a line.'
        ),
    ],
    as_json: AsJson = False,
) -> None:
    """Say what kind of message it is, and when it would ring. Nothing is changed."""
    if not text.strip():
        raise typer.BadParameter("The message is empty. Give one in quotes, or - to read standard input.")
    with engine.Companion() as luna:

        def show(item: str) -> None:
            found = luna.route(*_read(item))
            when = found.when.isoformat(timespec="seconds") if found.when else None
            if as_json:
                emit({"kind": found.kind, "when": when, "by_code": found.act is not None})
            else:
                say(f"{found.kind} {when or ''}".strip())

        each_item(text, show, as_json)


def _read(item: str) -> tuple[str, datetime | None]:
    try:
        given = json.loads(item) if item.startswith("{") else None
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict) or "text" not in given:
        return item, None
    if not isinstance(given["text"], str):
        raise InputError('"text" must be a string.')
    if given.get("now") is None:
        return given["text"], None
    try:
        now = datetime.fromisoformat(given["now"])
        return given["text"], now if now.tzinfo else now.astimezone()
    except (TypeError, ValueError, OverflowError, OSError):
        raise InputError(f'"now" is {given["now"]!r}. Give an ISO time, such as 2027-03-01T09:00.') from None
