"""A PDF, as the words on each page, with what has been filled in or typed onto it."""

import io
import logging
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pypdf

from engine.errors import InputError
from engine.language.numbers import listed
from engine.notes.document import MAX_TEXT, Document, Section

MAX_PAGES = 2000
_HIDDEN, _PASSWORD = 2, 1 << 13  # flags of an annotation, and of a field
_NEAR = 4  # points
_IMAGES = "holds only images, and no text"
_GARBLED = "does not say which letters its shapes stand for, so its text cannot be read"
_DAMAGED = "is damaged"

logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # its warnings quote the file


@dataclass
class _Run:
    text: str
    x: float
    y: float


def read(data: bytes, pause: Callable[[], object]) -> Document:
    reader = pypdf.PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):  # many are locked only against printing
        raise InputError("It is locked with a password.")
    if len(reader.pages) > MAX_PAGES:
        raise InputError(f"It is too big: {len(reader.pages):,} pages, and the limit is {MAX_PAGES:,}.")
    if reader.root_object.get("/NeedsRendering") == pypdf.generic.BooleanObject(True):
        raise InputError("It is a form that only Adobe Reader can show. Print it to a PDF there.")
    sections, length, unread = [], 0, dict[str, list[int]]()
    for number, page in enumerate(reader.pages, 1):
        pause()
        text, fault = _page(page)
        sections += [Section(text, page=number)] * bool(text.strip())
        if fault:
            unread.setdefault(fault, []).append(number)
        if (length := length + len(text)) > MAX_TEXT:
            break
    if not sections:
        raise InputError(f"It {next(iter(unread), _IMAGES)}.")
    return Document(sections, remark=" ".join(f"{_named(pages)} {fault}." for fault, pages in unread.items()))


def _named(pages: Sequence[int]) -> str:
    if len(pages) == 1:
        return f"Page {pages[0]}"
    return f"Each of pages {listed([*map(str, pages[:5]), *[f'{len(pages) - 5} more'] * (len(pages) > 5)])}"


def _page(page: Any) -> tuple[str, str]:
    """Its text, or else what is wrong with it. One bad page does not cost the others."""
    runs: list[_Run] = []

    def note(text: str, frame: list[float], place: list[float], *_: object) -> None:
        runs.append(_Run(text, *pypdf.mult(place, frame)[4:]))

    try:
        text = page.extract_text(visitor_text=note)
        if _garbled(text):
            return "", _GARBLED
        if entries := list(_filled_in(page)):
            text = _with_entries(
                runs if "".join(each.text for each in runs) == text else [_Run(text, 0, -1e9)], entries
            )
        # A scan often carries a word or a page number on each sheet.
        scanned = len(set(re.findall(r"[^\W\d]+", text[:2000]))) < 2 and len(text) < 40 and len(page.images)
        return ("", _IMAGES) if scanned else (text, "")
    except Exception:  # pypdf fails in many ways
        return "", _DAMAGED


def _garbled(text: str) -> bool:
    """A font with no table of its letters gives private characters, control codes or the names of shapes."""
    marks = "".join(re.sub(r"/(?:g|c|cid|G|glyph)?\d+(?=/)", "\ufffd", text[:4000]).split())
    odd = sum(mark == "\ufffd" or unicodedata.category(mark) in ("Co", "Cc", "Cn") for mark in marks)
    return 3 * odd > len(marks)


def _filled_in(page: Any) -> Iterator[tuple[str, str, list[float]]]:
    """The name, the value and the corners of each field and typed note."""
    for each in (each.get_object() for each in page.annotations or ()):
        if not hasattr(each, "get_inherited") or int(each.get_inherited("/F", 0)) & _HIDDEN:
            continue
        kind, text = each.get_inherited("/FT"), each.get_inherited("/V", "")
        if each.get("/Subtype") in ("/FreeText", "/Text"):
            text = each.get_inherited("/Contents", "")
        elif kind == "/Btn":
            text = "[x]" if each.get_inherited("/AS", text or "/Off") != "/Off" else ""
        elif kind == "/Ch":
            shown = {pair[0]: pair[1] for pair in each.get_inherited("/Opt", ()) if isinstance(pair, list)}
            text = ", ".join(str(shown.get(one, one)) for one in (text if isinstance(text, list) else [text]))
        elif kind != "/Tx" or int(each.get_inherited("/Ff", 0)) & _PASSWORD:
            continue
        name = (each.get_inherited("/TU") or each.get_inherited("/T")) if kind else "Note"
        if isinstance(text, str) and text.strip():
            yield str(name or "Field"), " ".join(text.split()), [float(at) for at in each["/Rect"]]


def _with_entries(runs: list[_Run], entries: list[tuple[str, str, list[float]]]) -> str:
    """A value follows the words to its left, and a tick leads those to its right. The rest are named."""
    rest = []
    for name, text, (left, low, _, high) in sorted(entries, key=lambda each: each[2][0]):
        level = [each for each in runs if each.text.strip() and low - _NEAR <= each.y <= high]
        before = max((each for each in level if each.x < left), key=lambda each: each.x, default=None)
        after = min((each for each in level if each.x >= left), key=lambda each: each.x, default=None)
        if text == "[x]" and after:
            after.text = f" [x] {after.text}"
        elif before:
            words = before.text.rstrip()
            before.text = f"{words} {text} {before.text[len(words) :]}"
        else:
            rest.append((-high, left, f"\n\n{name}: {text}"))
    return "".join([*(each.text for each in runs), *(line for *_, line in sorted(rest))])
