"""Printing: results on standard output, everything else on standard error."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from rich.console import Console

    from engine import Companion, Progress

Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def command_group(about: str | None = None) -> typer.Typer:
    return typer.Typer(
        help=about,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def printable(text: str) -> str:
    """Without control characters, through which text could drive the terminal."""
    return _CONTROL.sub("", text)


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def emit(record: dict[str, Any]) -> None:
    # In ASCII, so that no reader mistakes the encoding, or a Unicode separator for the end of a line.
    print(json.dumps(record), flush=True)


def report(as_json: bool, words: str, /, **record: object) -> None:
    if as_json:
        emit(record)
    else:
        say(words)


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.table import Table

    grid = Table(*headings, box=None, pad_edge=False)
    for column in grid.columns:
        column.overflow = "fold"
    for row in rows:
        grid.add_row(*map(printable, row))
    out = console()
    if not out.is_terminal:
        out.width = 200
    out.print(grid, soft_wrap=False)


def progress(after: float = 0.5) -> "Callable[[Progress], None]":
    """Reports slow work on standard error, once it has taken `after` seconds."""
    due = time.monotonic() + after

    def report(now: "Progress") -> None:
        nonlocal due
        if time.monotonic() >= due:
            live = sys.stderr.isatty()
            due = time.monotonic() + (0.2 if live else 5)
            line = f"{now.doing}: {now.done:,} of {now.total:,}"
            # The cursor goes back, so that the next line of any kind covers this one.
            print(f"{line}\x1b[K\r" if live else f"{line}\n", end="", file=sys.stderr, flush=True)

    return report


def confirm(yes: bool, what: str) -> None:
    """For what cannot be undone. `what` completes "This erases ..."."""
    if yes:
        return
    if not has_terminal():
        raise typer.BadParameter(f"This erases {what}, and cannot be undone. Add --yes to go ahead.")
    if not typer.confirm(printable(f"This erases {what}, and cannot be undone. Go ahead?"), err=True):
        raise typer.Exit(1)


def confirm_erasure(luna: "Companion", yes: bool, what: str) -> None:
    """Of something that she remembers."""
    from app.recovering import can_delete_set_aside, out_of_reach

    warn(out_of_reach(luna) + " `luna recover --erase` deletes them." * can_delete_set_aside(luna))
    confirm(yes, what)
