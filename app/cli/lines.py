"""Reading `-`: one item a line from standard input, in whatever encoding the file was saved."""

import codecs
import io
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import cast

import typer

from app.cli.terminal import emit, say, warn
from engine import InputError

MAX_LINE = 1_000_000
"""Characters kept of one line. That is past every command's own limit, so a longer line is refused there."""
_OR_WINDOWS = "luna-windows"


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    """What is not UTF-8 was almost always saved by Windows."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_OR_WINDOWS, _as_windows_text)


def items(argument: str) -> Iterator[str]:
    """The argument itself, or for `-` each line that is not blank, as soon as it arrives."""
    if argument != "-":
        yield argument
    elif sys.stdin:
        yield from read_lines(cast(io.BufferedReader, sys.stdin.buffer))


def typed_lines() -> Iterator[str]:
    """What the user types at a prompt, until Ctrl-C or Ctrl-D."""
    with suppress(ImportError):
        import readline  # noqa: F401 - importing it gives input() line editing
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            if line := input("\nYou: ").strip():
                yield line
    say()


def each_item(
    argument: str,
    handle: Callable[[str], None],
    as_json: bool,
    wanted: Callable[[str], bool] = lambda _: True,
) -> None:
    """One bad line does not cost the rest their results, or their place in the output."""
    refused = False
    for number, item in enumerate(filter(wanted, items(argument)), 1):
        try:
            handle(item)
        except InputError as error:
            if argument != "-":
                raise
            refused = True
            warn(f"Message {number}: {error}")
            if as_json:
                emit({"error": str(error)})
    if refused:
        raise typer.Exit(1)


def read_lines(source: io.BufferedReader) -> Iterator[str]:
    """A stream cannot wait for a detector. Its first bytes tell UTF-16 and UTF-32 from UTF-8."""
    name = json.detect_encoding(source.peek(4)[:4])
    text = io.TextIOWrapper(source, name, _OR_WINDOWS if name.startswith("utf-8") else "replace")
    try:
        while line := text.readline(MAX_LINE):
            rest = line
            while rest and not rest.endswith("\n"):
                rest = text.readline(MAX_LINE)
            # Files that were joined have a byte-order mark at the start of each; DOS ends one with Ctrl-Z.
            if line := line.strip("\ufeff\x1a").strip():
                yield line
    finally:
        if not source.closed:
            text.detach()
