"""What Word keeps apart from a document's text: its styles, and the numbers of its lists and clauses."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from engine.notes.layout import numeral, whole_number

_FIRSTS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_DEEPEST = 20  # styles, each based on the next


def attribute(node: Any, name: str) -> str | None:
    """In whichever namespace: Word writes two."""
    pairs = () if node is None else node.items()
    return next((str(text) for key, text in pairs if key.rpartition("}")[2] == name), None)


def value(node: Any) -> str | None:
    return attribute(node, "val")


def is_on(node: Any) -> bool:
    return node is not None and value(node) not in ("0", "false", "off")


class Styles:
    def __init__(self, parts: Sequence[Any]) -> None:
        self._styles = {attribute(each, "styleId"): each for part in parts for each in part.iter("{*}style")}
        self._inherited = cache(self._from_style)

    def of(self, node: Any, kind: str) -> Callable[[str], Any]:
        """Finds a setting of a paragraph ("p") or a run ("r"): its own, or else its style's."""
        own = node.find(f"{{*}}{kind}Pr")
        paragraph = node if kind == "p" else next(node.iterancestors("{*}p"), node)
        names = value(node.find("{*}rPr/{*}rStyle")), value(paragraph.find("{*}pPr/{*}pStyle"))

        def setting(path: str) -> Any:
            found = [None if own is None else own.find(_anywhere(path))]
            found += [self._inherited(name, f"{kind}Pr/{path}") for name in names if name]
            return next((each for each in found if each is not None), None)

        return setting

    def _from_style(self, name: str | None, path: str) -> Any:
        for _ in range(_DEEPEST):
            if (style := self._styles.get(name)) is None:
                break
            if (found := style.find(_anywhere(path))) is not None:
                return found
            name = value(style.find("{*}basedOn"))
        return None


class Numbering:
    def __init__(self, parts: Sequence[Any]) -> None:
        self._lists = {attribute(each, "numId"): each for part in parts for each in part.findall("{*}num")}
        self._schemes = {
            attribute(each, "abstractNumId"): each
            for part in parts
            for each in part.findall("{*}abstractNum")
        }
        self._counts: dict[str | None, dict[int, int]] = {}
        self._begun: set[tuple[Any, int]] = set()

    def next(self, list_id: Any, level_id: Any) -> str:
        """What stands before a paragraph with those settings."""
        if (listed := self._lists.get(value(list_id))) is None:
            return ""
        scheme, level = value(listed.find("{*}abstractNumId")), whole_number(value(level_id), 0)
        holders = [each for each in (self._schemes.get(scheme), listed) if each is not None]
        levels = {attribute(each, "ilvl"): each for holder in holders for each in holder.iter("{*}lvl")}

        def setting(at: int, name: str) -> str:
            return (value(levels[str(at)].find(_anywhere(name))) or "") if str(at) in levels else ""

        counts = {at: count for at, count in self._counts.get(scheme, {}).items() if at <= level}
        counts[level] = counts[level] + 1 if level in counts else whole_number(setting(level, "start"), 1)
        for change in () if (listed, level) in self._begun else listed.findall("{*}lvlOverride"):
            if attribute(change, "ilvl") == str(level):
                counts[level] = whole_number(value(change.find("{*}startOverride")), counts[level])
        self._counts[scheme] = counts
        self._begun.add((listed, level))

        def written(place: re.Match[str]) -> str:
            at = int(place[1]) - 1
            count = counts.setdefault(at, whole_number(setting(at, "start"), 1))
            return numeral(count, _FIRSTS.get(setting(at, "numFmt"), "1"))

        if setting(level, "numFmt") == "bullet":
            return "- "
        return f"{re.sub(r'%([1-9])', written, setting(level, 'lvlText')[:100])} ".lstrip()


def _anywhere(path: str) -> str:
    return "{*}" + path.replace("/", "/{*}")
