"""Markdown, and Obsidian's additions to it, as the words that a reader sees."""

import html
import re
from contextlib import suppress
from typing import Any

from engine.notes.document import Document, Section

_FRONT = re.compile(r"\s*---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_LONGEST_FRONT = 20_000
_FENCE = re.compile(r"\s*(`{3,}|~{3,})\s*(\w*)")
_QUERIES = ("base", "dataview", "dataviewjs", "query", "tasks", "mermaid")
_INLINE = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"!\[\[[^\[\]]*\]\]", ""),
        (r"\[\[[^\[\]|]*\|([^\[\]]*)\]\]", r"\1"),
        (r"\[\[(?:[^\[\]#/]*/)*#?([^\[\]#]*)(?:#[^\[\]]*)?\]\]", r"\1"),
        (r"!?\[([^\[\]]*)\]\([^()]*(?:\([^()]*\)[^()]*)?\)", r"\1"),
        (r"(?i)</?(?:a|b|i|u|p|br|em|strong|span|div|img|sub|sup|mark|kbd|details|summary)\b[^<>]*>", ""),
        (r"\*\*|==(?=\w)|(?<=\w)==|~~|`|\{\{[^{}]*\}\}| \^[\w-]+$", ""),
        (r"(?<![\w*])([*_])(?=\S)([^*_]+)(?<=\S)\1(?![\w*])", r"\2"),
        (r"^(?:\s*>)+\s*(?:\[![\w-]+\][+-]?)?|^[\s:=*_-]+$", ""),
    )
]


def read(text: str) -> Document:
    front = _FRONT.match(text[:_LONGEST_FRONT])
    properties = _properties(front[1] or "") if front else None
    body = text[front.end() :] if front and properties is not None else text
    properties = properties or {}
    names = [name for key in ("title", "aliases", "alias") for name in properties.pop(key, [])]
    listed = [f"{key}: {', '.join(values)}" for key, values in properties.items() if values]
    sections = [Section("\n".join(listed))] * bool(listed) + _sections(body)
    return Document(sections or [Section(", ".join(names))], tuple(names))


def _plain(line: str) -> str:
    for pattern, replacement in _INLINE:
        line = pattern.sub(replacement, line)
    return html.unescape(line)


def _properties(source: str) -> dict[str, list[str]] | None:
    """None if it is not YAML, and so is read as text."""
    import yaml

    def flat(value: Any) -> list[str]:
        """One level only, since YAML's aliases can make a small file stand for a huge tree."""
        pairs = value.items() if isinstance(value, dict) else ()
        items = value[:100] if isinstance(value, list) else [value]
        texts = [*items, *(f"{key}: {each}" for key, each in pairs if isinstance(each, str))]
        said = (_plain(each[:2000]).strip() for each in texts if isinstance(each, str))
        return [each for each in said if each not in ("", "[]")]

    with suppress(yaml.YAMLError, RecursionError):
        loaded = yaml.load(source, yaml.BaseLoader) or {}  # which makes only strings, lists and dicts
        if isinstance(loaded, dict):
            return {str(key).lower(): flat(value) for key, value in list(loaded.items())[:200]}
    return None


def _sections(body: str) -> list[Section]:
    sections: list[Section] = []
    headings: dict[int, str] = {}
    lines: list[str] = []
    fence, keep = "", True

    def close() -> None:
        if text := "\n".join(lines).strip():
            sections.append(Section(text, ", ".join(headings.values())))
        lines.clear()

    for line in re.sub(r"(?s)%%.{0,5000}?%%|<!--(?:(?!<!--).){0,5000}?-->", "", body).split("\n"):
        if (mark := _FENCE.match(line)) and mark[1].startswith(fence):
            fence, keep = ("", True) if fence else (mark[1], mark[2] not in _QUERIES)
        elif fence:
            lines += [line, ""] * keep
        elif heading := re.match(r" {0,3}(#{1,6}) +(.*)", line):
            close()
            level = len(heading[1])
            headings = {at: text for at, text in headings.items() if at < level}
            headings[level] = _plain(heading[2]).strip(" #")
        else:
            lines.append(_plain(line))
    close()
    return sections or [Section(", ".join(headings.values()))] * bool(headings)
