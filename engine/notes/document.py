"""A note as plain text, and cutting it into passages."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from engine.language.words import sentences
from engine.notes.secrets import masked
from engine.search.index import Entry

MAX_TEXT = 5_000_000
"""Bytes of a text file, or characters in any other."""
HEADING = 200
"""Characters that are kept of a title, and of the headings above a passage."""
PASSAGE = 1000
"""Characters, which is about what the embedder reads."""
LIST_ITEM = re.compile(r"\s*(?:[-*+•◦▪]|(?i:step )?(\d{1,3})[.):])\s+")
_RULE = re.compile(r"[\s:-]*\|[\s|:-]*")  # under a table's headings
_WRAPPED = 50


@dataclass(frozen=True)
class Section:
    text: str
    heading: str = ""
    page: int | None = None


@dataclass(frozen=True)
class Document:
    sections: list[Section]
    names: tuple[str, ...] = ()
    """What it is called, besides its file's name."""
    remark: str = ""
    """What part of it could not be read."""


def tidy(text: str) -> str:
    """Ligatures and Arabic letter forms become letters. Wider folding would turn 6½ into 61/2."""
    text = re.sub(
        "[\ufb00-\ufdff\ufe70-\ufefc]+", lambda found: unicodedata.normalize("NFKC", found[0]), text
    )
    text = re.sub(r"\x1b\[[\d;]*m", "", text)  # a terminal's colours
    text = re.sub("[\0-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u2060\ufeff\ud800-\udfff]", "", text)
    text = re.sub("[\x0b\x0c\u2028\u2029]", "\n", re.sub("[\xa0\u2000-\u200a\u202f]", " ", text))
    return unicodedata.normalize("NFC", text)


def unwrapped(text: str) -> str:
    """Lines that were broken only to fit a width are joined."""
    lines: list[list[str]] = []
    last = ""
    for line in (" ".join(line.split()) for line in text.split("\n") if not _RULE.fullmatch(line)):
        open_ended = last and not re.search(r"[.!?:。！？|][\"”)]?$", last[-2:])
        fresh = not line or LIST_ITEM.match(line) or re.match(r"\||[\w -]{1,25}: ", line)
        if open_ended and not fresh and (len(last) >= _WRAPPED or (line[0].islower() and len(last) > 25)):
            if re.search(r"[a-z]-$", last[-2:]) and line[0].islower():
                lines[-1][-1] = last[:-1]
            else:
                lines[-1].append(" ")
            lines[-1].append(line)
        else:
            lines.append([line])
        last = line
    return "\n".join(filter(None, map("".join, lines)))


def entries(document: Document, name: str, pause: Callable[[], object] = bool) -> list[Entry]:
    """Secrets are masked first, while a label is still beside its value."""
    titles = dict.fromkeys(tidy(each).replace("_", " ").strip() for each in (name, *document.names))
    title = ", ".join(filter(None, titles))[:HEADING]
    found = []
    for section in document.sections:
        pause()
        heading = tidy(section.heading).strip()[:HEADING]
        about = masked(f"{title}, {heading}" if heading and heading not in titles else title)
        found += [Entry(text, about, section.page) for text in _cut(unwrapped(masked(tidy(section.text))))]
    return found


def _cut(text: str) -> Iterator[str]:
    """Into even pieces, at the end of a paragraph if one is near, and otherwise of a sentence."""
    spans = [
        (at, min(at + PASSAGE, end)) for start, end in sentences(text) for at in range(start, end, PASSAGE)
    ]
    if not spans:
        return
    even = len(text) / math.ceil(len(text) / (0.9 * PASSAGE))
    start, end = spans[0]
    for next_start, next_end in spans[1:]:
        enough = even * (0.6 if "\n" in text[end:next_start] else 1)
        if next_end - start > PASSAGE or (end - start >= enough and len(text) - start > PASSAGE):
            yield text[start:end]
            start = next_start
        end = next_end
    yield text[start:end]
