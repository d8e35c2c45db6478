"""A Word file, as the words that Word shows once its changes are accepted. What is struck out is left out.

It reads into every element but those known to be unseen, so that one it has never met loses no text.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from lxml import etree

from engine.errors import InputError
from engine.files import size_text
from engine.notes import layout
from engine.notes.document import Document
from engine.notes.layout import Heading, Piece
from engine.notes.word_styles import Numbering, Styles, attribute, is_on, value

_MAX_UNPACKED = 100_000_000
_UNSEEN = ("del", "moveFrom", "pPr", "rPr", "sdtPr", "rt")
_MARKS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "sym": " "}
_IN_FORMULAS = {"num": "({})/", "den": "({})", "sup": "^({})", "sub": "_({})", "rad": "√({})", "d": "({})"}
_NOTES = {"footnoteReference": "footnote", "endnoteReference": "endnote", "commentReference": "comment"}


def read(data: bytes) -> Document:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("It is locked with a password, or is an old .doc file under a new name.")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(each.file_size for each in archive.infolist() if ".xml" in each.filename) > _MAX_UNPACKED:
            raise InputError(f"It is too big: its text unpacks to more than {size_text(_MAX_UNPACKED)}.")
        return _File(archive).document()


class _File:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        main = next(path for kind, path in self._links("").values() if kind == "officeDocument")
        self._body, self._linked = self._part(main), self._links(main)
        self._styles = Styles(self._parts("styles"))
        self._numbering = Numbering(self._parts("numbering"))
        self._notes = {
            (kind, attribute(note, "id")): note
            for kind in _NOTES.values()
            for part in self._parts(f"{kind}s")
            for note in part
        }
        self._after: list[Piece] = []
        """Text boxes and notes, which follow the paragraph that holds them."""

    def document(self) -> Document:
        if self._body.find("{*}body") is None:
            raise InputError("It is not a Word document.")
        header, footer = (
            "\n\n".join(dict.fromkeys(layout.on_one_line(self._within(each)) for each in self._parts(kind)))
            for kind in ("header", "footer")
        )
        body = layout.sections([header, "\n\n", *self._within(self._body)])
        embeds = self._body.find(".//{*}altChunk") is not None
        if not body and self._body.find(".//{*}blip") is not None:
            raise InputError("It holds only images, and no text.")
        remark = "It embeds another document, which she cannot read. Save it again in Word." * embeds
        return Document(body + layout.sections([footer]), remark=remark)

    def _part(self, path: str) -> Any:
        return etree.fromstring(self._archive.read(path), etree.XMLParser(resolve_entities=False))

    def _parts(self, kind: str) -> list[Any]:
        return [self._part(path) for each, path in dict.fromkeys(self._linked.values()) if each == kind]

    def _links(self, part: str) -> dict[str, tuple[str, str]]:
        """By id, the kind and the path of each part that this one refers to."""
        folder, name = posixpath.split(part)
        listing, held = posixpath.join(folder, "_rels", f"{name}.rels"), set(self._archive.namelist())
        return {
            link.get("Id"): (link.get("Type").rpartition("/")[2], path)
            for link in (self._part(listing) if listing in held else ())
            if (path := posixpath.normpath(posixpath.join("/", folder, link.get("Target", "")))[1:]) in held
        }

    def _within(self, node: Any) -> list[Piece]:
        return [piece for child in node.iterchildren("{*}*") for piece in self._shown(child)]

    def _shown(self, node: Any) -> list[Piece]:
        name = node.tag.rpartition("}")[2]
        if name in _UNSEEN:
            return []
        if name in ("t", *_MARKS):
            return [_MARKS.get(name) or node.text or ""]
        if name == "AlternateContent":  # the same thing, for newer and older programs
            worded = (each for each in node if next(each.iter("{*}t", "{*}relIds"), None) is not None)
            return next(map(self._within, worded), [])
        if name == "ffData":
            return [_form_value(node)]
        if name in _IN_FORMULAS and "math" in node.tag:
            return [
                _IN_FORMULAS[name].format(text) if (text := layout.on_one_line(self._within(node))) else ""
            ]
        if name in ("txbxContent", "relIds", *_NOTES):
            self._after = [*self._after, *self._aside(name, node)]
            return []
        return {"p": self._paragraph, "r": self._run, "tbl": self._table}.get(name, self._within)(node)

    def _aside(self, name: str, node: Any) -> list[Piece]:
        if name == "txbxContent":
            return self._within(node)
        if name == "relIds":  # a diagram
            link = self._linked.pop(attribute(node, "dm") or "", None)
            return self._within(self._part(link[1])) if link else []
        note = self._notes.pop((_NOTES[name], attribute(node, "id")), None)
        text = "" if note is None else layout.on_one_line(self._within(note))
        return [f"({_NOTES[name].capitalize()}: {text})\n\n"] * bool(text)

    def _paragraph(self, node: Any) -> list[Piece]:
        outer, self._after = self._after, []
        inside, setting = self._within(node), self._styles.of(node, "p")
        after, self._after = self._after, outer
        removed = node.find("{*}pPr/{*}rPr/{*}del") is not None and not inside
        number = "" if removed else self._numbering.next(setting("numPr/numId"), setting("numPr/ilvl"))
        if not layout.on_one_line(inside):
            return after
        if (level := layout.whole_number(value(setting("outlineLvl")), 9)) < 9:
            return [Heading(level + 1, layout.on_one_line([number, *inside])), *after]
        return [number, *inside, "\n\n", *after]

    def _run(self, node: Any) -> list[Piece]:
        setting = self._styles.of(node, "r")
        if is_on(setting("vanish")):
            return []
        if is_on(setting("strike")) or is_on(setting("dstrike")):
            return [" "]
        inside = self._within(node)
        if value(setting("vertAlign")) == "superscript":
            return [layout.raised(layout.on_one_line(inside))]
        return inside

    def _table(self, node: Any) -> list[Piece]:
        rows: list[Piece] = []
        for row in _nearest(node, "tr"):
            if row.find("{*}trPr/{*}del") is None:
                cells = [""] * _columns(row.find("{*}trPr/{*}gridBefore"), 0)
                for cell in _nearest(row, "tc"):
                    cells.append(layout.on_one_line(self._within(cell)))
                    cells += [""] * (_columns(cell.find("{*}tcPr/{*}gridSpan"), 1) - 1)
                rows.append(layout.table_row(cells))
        return [*rows, "\n"]


def _nearest(node: Any, name: str) -> Iterator[Any]:
    """Its rows or cells, whatever wraps them, and not those of a table inside."""
    for child in node.iterchildren("{*}*"):
        yield from [child] if child.tag.endswith(f"}}{name}") else _nearest(child, name)


def _columns(node: Any, default: int) -> int:
    return min(layout.whole_number(value(node), default), layout.MOST_SPANNED)


def _form_value(field: Any) -> str:
    """Word's older tick boxes and lists keep their state apart from the text."""
    if (box := field.find("{*}checkBox")) is not None:
        state = [*box.findall("{*}checked"), *box.findall("{*}default"), None][0]
        return "[x] " if is_on(state) else "[ ] "
    choices = field.findall("{*}ddList/{*}listEntry")
    chosen = layout.whole_number(value(field.find("{*}ddList/{*}result")), 0)
    return "".join(re.sub(r"\s+", " ", value(each) or "") for each in choices[chosen : chosen + 1])
