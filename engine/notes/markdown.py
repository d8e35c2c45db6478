"""Markdown, and Obsidian's additions to it, as the words that a reader sees."""

import html
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from engine.notes.document import Document, Section

if TYPE_CHECKING:  # it is slow to import
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_FRONT = re.compile(r"\s*---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_LONGEST_FRONT = 20_000
_QUERIES = ("base", "dataview", "dataviewjs", "query", "tasks", "mermaid")
_LINK = re.compile(r"(!?)\[\[(?:[^\[\]|]*\|([^\[\]]*)|(?:[^\[\]#/]*/)*#?([^\[\]#]*)(?:#[^\[\]]*)?)\]\]")
_OBSIDIAN = re.compile(r"(?m)==(?=\w)|(?<=\w)==|\{\{[^{}]*\}\}| \^[\w-]+$|^\[![\w-]+\][+-]? ?")
"""Its highlights, templates, block ids and callouts."""
_AFTER = {"paragraph_close": "\n\n", "tr_open": "| ", "th_close": " | ", "td_close": " | ", "tr_close": "\n"}


def read(text: str) -> Document:
    front = _FRONT.match(text[:_LONGEST_FRONT])
    properties = _properties(front[1] or "") if front else None
    body = text[front.end() :] if front and properties is not None else text
    properties = properties or {}
    names = [name for key in ("title", "aliases", "alias") for name in properties.pop(key, [])]
    listed = [f"{key}: {', '.join(values)}" for key, values in properties.items() if values]
    sections = [Section("\n".join(listed))] * bool(listed) + _sections(body)
    return Document(sections or [Section(", ".join(names))], tuple(names))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


def _linked(text: str) -> str:
    """Obsidian's links as their words. One that embeds a file has none."""
    return _LINK.sub(lambda link: "" if link[1] else link[2] or link[3] or "", text)


def _words(tokens: Sequence["Token"]) -> str:
    def word(token: "Token") -> str:
        if token.type in ("text", "code_inline"):
            return token.content
        return "\n" if token.type.endswith("break") else _words(token.children or ())

    return "".join(map(word, tokens))


def _properties(source: str) -> dict[str, list[str]] | None:
    """None if it is not YAML, and so is read as text."""
    import yaml

    def flat(value: Any) -> list[str]:
        """One level only, since YAML's aliases can make a small file stand for a huge tree."""
        pairs = value.items() if isinstance(value, dict) else ()
        items = value[:100] if isinstance(value, list) else [value]
        texts = [*items, *(f"{key}: {each}" for key, each in pairs if isinstance(each, str))]
        said = (
            _words(_parser().parseInline(_linked(each[:2000]))).strip()
            for each in texts
            if isinstance(each, str)
        )
        return [each for each in said if each not in ("", "[]")]

    with suppress(yaml.YAMLError, RecursionError):
        loaded = yaml.load(source, yaml.BaseLoader) or {}  # which makes only strings, lists and dicts
        if isinstance(loaded, dict):
            return {str(key).lower(): flat(value) for key, value in list(loaded.items())[:200]}
    return None


def _sections(body: str) -> list[Section]:
    sections: list[tuple[str, list[str]]] = [("", [])]
    headings: dict[int, str] = {}
    tokens = _parser().parse(_linked(re.sub(r"(?s)%%.{0,5000}?%%", "", body)))
    for before, token in zip([None, *tokens], tokens, strict=False):
        pieces, text = sections[-1][1], _OBSIDIAN.sub("", _words([token]))
        if before and before.type == "heading_open":
            level = int(before.tag[1])
            headings = {at: each for at, each in headings.items() if at < level} | {level: text}
            sections.append((", ".join(headings.values()), []))
        elif token.type == "list_item_open":
            pieces.append(f"{token.info}{token.markup} ")
        elif token.type in ("fence", "code_block") and token.info.strip() not in _QUERIES:
            pieces.append(token.content.replace("\n", "\n\n"))
        elif token.type == "html_block":
            pieces.append(html.unescape(re.sub(r"(?s)<!--.*?(?:-->|\Z)|<[^<>]*>", "", token.content)))
        else:
            pieces.append(text + _AFTER.get(token.type, ""))
    found = [Section(text, heading) for heading, pieces in sections if (text := "".join(pieces).strip())]
    return found or [Section(sections[-1][0])] * bool(headings)
