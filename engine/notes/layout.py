"""What the readers of Word, HTML and Markdown share: headings, table rows and list numbers, as plain text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from engine.notes.document import HEADING, Section

MOST_SPANNED = 50
"""Columns that one cell is taken to cover."""
_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)


@dataclass(frozen=True)
class Heading:
    level: int
    text: str


Piece = str | Heading


def sections(pieces: Iterable[Piece]) -> list[Section]:
    """Each is named by all the headings above it. A heading with nothing under it is read as a line."""
    groups: list[tuple[Heading, list[str]]] = [(Heading(0, ""), [])]
    for piece in pieces:
        if isinstance(piece, str):
            groups[-1][1].append(piece)
        elif piece.text:
            groups.append((piece, []))
    found: list[tuple[str, list[str]]] = []
    above: dict[int, str] = {}
    for (heading, body), after in zip(groups, [*(each.level for each, _ in groups[1:]), 0], strict=True):
        above, text = {at: each for at, each in above.items() if at < heading.level}, "".join(body).strip()
        fits = sum(map(len, above.values())) + len(heading.text) < HEADING // 2
        if fits and (text or after > heading.level):
            above[heading.level] = heading.text
        else:
            text = f"{heading.text}\n\n{text}".strip()
        name = ", ".join(filter(None, above.values()))
        if text:
            found += [(name, [])] * (not found or found[-1][0] != name)
            found[-1][1].append(text)
    return [Section("\n\n".join(texts), name) for name, texts in found]


def on_one_line(pieces: Iterable[Piece]) -> str:
    """For a cell or a heading. Its lines stay apart, or 12 above 47 would be read as one number."""
    text = "".join(each if isinstance(each, str) else f"\n{each.text}\n" for each in pieces)
    lines = [line for each in text.split("\n") if (line := " ".join(each.split()))]
    return " ".join([line + ";" * (line[-1] not in ".,;:!?|") for line in lines[:-1]] + lines[-1:])


def table_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |\n"


def raised(text: str) -> str:
    """A power or a footnote's number must not run into the figure before it."""
    return f"^{text}" if re.match(r"[-−+]?\d", text) else text


def numeral(number: int, style: str) -> str:
    """`style` is how the first is written: 1, a, A, i or I."""
    if style not in ("a", "A", "i", "I") or not 0 < number < 4000:
        return str(number)
    text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    if style in "iI":
        text = ""
        for value, letters in _ROMAN:
            times, number = divmod(number, value)
            text += letters * times
    return text.upper() if style.isupper() else text


def whole_number(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"\s*-?\d{1,9}\s*", text) else default
