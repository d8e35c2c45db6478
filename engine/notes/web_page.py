"""HTML, as the words that a browser shows. What is struck out is left out."""

import re
from typing import Any

from lxml import etree, html

from engine.errors import InputError
from engine.notes import layout
from engine.notes.document import Document
from engine.notes.layout import Heading, Piece

BLOCKS = frozenset(
    """address article aside blockquote caption center dd details div dl dt fieldset figcaption figure footer
    form header hr legend li main nav ol p pre section summary table ul""".split()  # noqa: SIM905
)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_UNSEEN = ("title", "script", "style", "noscript", "template", "iframe", "datalist", "rp", "desc", "metadata")
_STRUCK = ("s", "del", "strike")
_LINE_THROUGH = r"text-decoration(?:-line)?\s*:[\w\s]{0,40}line-through"
_HIDING = re.compile(rf"(?i)display\s*:\s*none|visibility\s*:\s*hidden|{_LINE_THROUGH}")


def read(source: str) -> Document:
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    root = etree.fromstring(source.encode(errors="replace"), parser)
    if any(each.level_name == "FATAL" for each in parser.error_log) and root is not None:
        raise InputError("Its parts are nested too deeply.")
    if root is None:
        return Document([])
    title = " ".join((root.findtext("head/title") or "").split())
    return Document(layout.sections(_Page(root).within(root)), (title,) * bool(title))


class _Page:
    def __init__(self, root: Any) -> None:
        rules = (
            rule.rpartition("{") for style in root.iter("style") for rule in (style.text or "").split("}")
        )
        self._struck_classes = {
            name.strip()[1:]
            for names, _, properties in rules
            if re.search(_LINE_THROUGH, properties)
            for name in names.split(",")
            if name.strip().startswith(".")
        }
        self._numbers: dict[Any, int] = {}

    def within(self, node: Any, pre: bool = False) -> list[Piece]:
        pieces = [_spaced(node.text, pre)]
        for child in node:
            pieces += [*self._shown(child, pre or child.tag == "pre"), _spaced(child.tail, pre)]
        return pieces

    def _is_hidden(self, node: Any) -> bool:
        return bool(
            node.tag in (*_UNSEEN, *_STRUCK)
            or node.get("hidden") not in (None, "until-found")
            or _HIDING.search(node.get("style", ""))
            or not self._struck_classes.isdisjoint(node.get("class", "").split())
        )

    def _shown(self, node: Any, pre: bool) -> list[Piece]:
        tag, number = node.tag, self._number(node)
        if self._is_hidden(node):
            return [" " * (tag in _STRUCK)]
        if tag in ("input", "select"):
            return [f" {_value(node)} "]
        if tag == "table" and next(node.iterdescendants("table", *_HEADINGS), None) is None:
            return ["\n\n", *self._table(node), "\n"]
        inside = self.within(node, pre)
        if tag in _HEADINGS:
            return [Heading(int(tag[1]), layout.on_one_line(inside))]
        if tag == "sup":
            return [layout.raised(layout.on_one_line(inside))]
        if tag == "li":
            at = next((at for at, each in enumerate(inside) if str(each).strip()), len(inside))
            return ["\n\n", number, *inside[at:], "\n\n"] if inside[at:] else []
        if tag in BLOCKS or tag in ("tr", "td", "th"):  # of a table that only lays the page out
            return ["\n\n", *inside, "\n\n"]
        gap = "\n" if tag == "br" else " " * (tag in ("button", "textarea", "text", "img", "rt"))
        return [gap, *inside, gap.strip("\n")]

    def _number(self, item: Any) -> str:
        if item.tag != "li" or (above := item.getparent()).tag != "ol":
            return "- "
        step = -1 if above.get("reversed") is not None else 1
        if above not in self._numbers:
            self._numbers[above] = (
                layout.whole_number(above.get("start"), 1 if step > 0 else len(above)) - step
            )
        self._numbers[above] = layout.whole_number(item.get("value"), self._numbers[above] + step)
        return f"{layout.numeral(self._numbers[above], above.get('type', '1'))}. "

    def _table(self, table: Any) -> list[Piece]:
        """A cell that covers others leaves them empty, so that every column keeps its place."""
        rows: list[Piece] = []
        covered: dict[int, int] = {}  # for a column, the last row that a cell above reaches
        for number, row in enumerate(each for each in table.iter("tr") if not self._is_hidden(each)):
            cells: list[str] = []
            for cell in row.iter("td", "th"):
                while covered.get(len(cells), -1) >= number:
                    cells.append("")
                wide, high = (layout.whole_number(cell.get(each), 1) for each in ("colspan", "rowspan"))
                text = "" if self._is_hidden(cell) else layout.on_one_line(self.within(cell))
                for each in [text, *[""] * (min(wide, layout.MOST_SPANNED) - 1)]:
                    covered[len(cells)] = number + high - 1 if len(cells) < layout.MOST_SPANNED else -1
                    cells.append(each)
            rows.append(layout.table_row(cells))
        for part in list(table.iter("tr")):
            part.clear(keep_tail=True)
        return [layout.on_one_line(self.within(table)), "\n", *rows]  # its caption comes first


def _spaced(text: str | None, pre: bool) -> Piece:
    return (text or "").replace("\n", "\n\n") if pre else re.sub(r"\s+", " ", text or "")


def _value(field: Any) -> str:
    kind = field.get("type", "").lower()
    if field.tag == "select":
        options = list(field.iter("option"))
        chosen = [each for each in options if each.get("selected") is not None] or options[:1]
        return ", ".join(each.text_content().strip() for each in chosen)
    if kind in ("checkbox", "radio"):
        return "[ ]" if field.get("checked") is None else "[x]"
    return "" if kind in ("hidden", "password") else str(field.get("value", ""))
