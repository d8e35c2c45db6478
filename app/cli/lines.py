"""Reading `-`: one item a line from standard input, in whatever encoding the file was saved."""

import codecs
import io
import sys
from collections.abc import Callable, Iterator
from typing import cast

import typer

from app.cli.terminal import emit, warn
from engine import InputError

MAX_LINE = 1_000_000
"""Characters kept of one line. That is past every command's own limit, so a longer line is refused there."""
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    """What is not UTF-8 was almost always saved by Windows."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("luna-windows", _as_windows_text)


def items(argument: str) -> Iterator[str]:
    """The argument itself, or for `-` each line that is not blank, as soon as it arrives."""
    if argument != "-":
        yield argument
    elif sys.stdin:
        yield from read_lines(cast(io.BufferedReader, sys.stdin.buffer))


def each_item(argument: str, handle: Callable[[str], None], as_json: bool) -> None:
    """One bad line does not cost the rest their results, or their place in the output."""
    refused = False
    for number, item in enumerate(items(argument), 1):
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
    start = source.peek(4)[:4]
    encoding = next((name for mark, name in _MARKS.items() if start.startswith(mark)), None)
    if not encoding and b"\0" in start[:2]:
        encoding = "utf-16-le" if start[0] else "utf-16-be"
    text = io.TextIOWrapper(source, encoding or "utf-8", "replace" if encoding else "luna-windows")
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
