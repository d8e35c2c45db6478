"""Markdown, and Obsidian's additions to it, as the words that a reader sees."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from engine.notes import web_page
from engine.notes.document import Document, Section

_FRONT = re.compile(r"\s*---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_LONGEST_FRONT = 20_000
_LONGEST_PARAGRAPH = 4000  # characters. The parser's time grows with the square of it
_QUERIES = ("base", "dataview", "dataviewjs", "query", "tasks")
_OBSIDIAN = re.compile(
    r"(?P<code>(?s:^[ \t>]{0,20}(?P<fence>```|~~~).*?(?:(?P=fence)|\Z))|`[^`\n]{0,2000}`)"
    r"|(?P<embed>!)?\[\[(?P<target>[^\[\]|\n]{0,300})(?:\|(?P<alias>[^\[\]\n]{0,300}))?\]\]"
    r"|==(?=\S)(?P<highlight>[^=\n]{1,2000})(?<=\S)==|(?P<footnote>^\[\^)"
    r"|(?s:%%.*?%%)| \^[\w-]{1,40}$|(?<=>) ?\[![\w-]{1,40}\][+-]?",
    re.MULTILINE,
)
"""Its links, highlights, comments, block ids and callouts, which mean nothing in code."""
_DRAWING = re.compile(r"(?m)^#+ (?:Drawing|Embedded [Ff]iles|Element Links)$")
_AROUND_A_DRAWING = re.compile(r"(?m)%%|^#+ (?:Excalidraw Data|Text Elements)$|^==⚠.*")
_TAGS = {
    *web_page.BLOCKS,
    *"a abbr b br cite code del em font i img input ins kbd mark q rp rt ruby s small span".split(),  # noqa: SIM905
    *("strike", "strong", "sub", "sup", "u", "td", "th", "tr", "wbr"),
}


def read(text: str) -> Document:
    front = _FRONT.match(text[:_LONGEST_FRONT])
    properties = _properties(front[1] or "") if front else None
    body = text[front.end() :] if front and properties is not None else text
    properties = properties or {}
    if properties.pop("excalidraw-plugin", None):
        body = _AROUND_A_DRAWING.sub("", _DRAWING.split(body, maxsplit=1)[0])
    names = [name for key in ("title", "aliases", "alias") for name in properties.pop(key, [])]
    listed = [f"{key}: {', '.join(values)}" for key, values in properties.items() if values]
    sections = [Section("\n".join(listed))] * bool(listed) + _sections(body)
    return Document(sections or [Section(", ".join(names))], tuple(names))


def _sections(body: str) -> list[Section]:
    return web_page.read(_parser().render(_OBSIDIAN.sub(_as_markdown, body))).sections


def _words(line: str) -> str:
    page = web_page.read(f"<p>{_parser().renderInline(_OBSIDIAN.sub(_as_markdown, line))}")
    return " ".join(section.text for section in page.sections)


def _as_markdown(found: re.Match[str]) -> str:
    if found["target"] is not None and not found["embed"]:
        return found["alias"] or " > ".join(
            each for each in found["target"].split("#") if each[:1] not in "^"
        )
    if found["highlight"]:
        return _OBSIDIAN.sub(_as_markdown, found["highlight"])
    return found["code"] or r"\[^" * bool(found["footnote"])


@cache
def _parser() -> MarkdownIt:
    def code(_: object, tokens: list[Token], at: int, *__: object) -> str:
        return "" if tokens[at].info.strip() in _QUERIES else f"<pre>{escapeHtml(tokens[at].content)}</pre>"

    def tag(_: object, tokens: list[Token], at: int, *__: object) -> str:
        """List<String> and <your name> are words, and an open <title> would swallow the rest."""
        name = re.match(r"</?([\w-]+)", written := tokens[at].content)
        return escapeHtml(written) if name and name[1].lower() not in _TAGS else written

    parser = MarkdownIt("commonmark", {"breaks": True, "maxNesting": 100}).enable(["table", "strikethrough"])
    parser.core.ruler.before("inline", "short_paragraphs", _short_paragraphs)
    parser.add_render_rule("fence", code)
    parser.add_render_rule("html_inline", tag)
    return parser


def _short_paragraphs(state: StateCore) -> None:
    def parts(token: Token) -> Iterator[Token]:
        text, start = token.content, 0
        while token.type == "inline" and len(text) - start > _LONGEST_PARAGRAPH:
            limit = start + _LONGEST_PARAGRAPH
            end = (
                max(text.rfind("\n", start + 1, limit), 0)
                or max(text.rfind(" ", start + 1, limit), 0)
                or limit
            )
            yield token.copy(content=text[start:end], children=[])
            start = end
        yield token.copy(content=text[start:], children=[]) if start else token

    state.tokens[:] = [part for token in state.tokens for part in parts(token)]


def _properties(source: str) -> dict[str, list[str]] | None:
    """None if it is not YAML, and so is read as text."""
    import yaml

    def flat(value: Any) -> list[str]:
        """One level only, since YAML's aliases can make a small file stand for a huge tree."""
        pairs = value.items() if isinstance(value, dict) else ()
        items = value[:100] if isinstance(value, list) else [value]
        texts = [*items, *(f"{key}: {each}" for key, each in pairs if isinstance(each, str))]
        said = (_words(each[:2000]) for each in texts if isinstance(each, str))
        return [each for each in said if each not in ("", "[]")]

    with suppress(yaml.YAMLError, RecursionError):
        loaded = yaml.load(source, yaml.BaseLoader) or {}  # which makes only strings, lists and dicts
        if isinstance(loaded, dict):
            return {str(key).lower(): flat(value) for key, value in list(loaded.items())[:200]}
    return None
