"""Showing the model's Markdown, which is untrusted: it loads nothing, and opens nothing unasked."""

import re
from urllib.parse import urlsplit

import flet as ft

from app.ui.parts import Handler, muted
from app.ui.session import Session
from app.ui.theme import doubtful_style, style

_JOINER = "\u2060"
_MARKS = re.compile(
    r"(?P<code>(?P<fence>`{3,}|~{3,})(?s:.*?)(?:(?P=fence)|\Z)|(?P<ticks>`{1,2})[^\n]*?(?P=ticks)"
    r"|https?://\S+)|(?P<stars>\*+)|\b__\w+?__(?=[.(]\w|\(\))|(?<!~)~(?=\d)|<(?=/?[A-Za-z][\w-]*[ />])|\n"
)
_TERM = re.compile(r"[A-Za-z\d()\[\]]")


def without_images(text: str) -> str:
    """Turn every image into a plain link, which costs no request.

    Code is not spared, because no other parser can be trusted to agree with the client's on where code is.
    But an image needs an address, so text with no way to give one (such as Rust's `vec![1]`) is left alone.
    """
    return text.replace("![", f"!{_JOINER}[") if "](" in text or "]:" in text else text


def as_written(text: str) -> str:
    """A mark between two terms, as in 2*3*4 or __init__.py, is no emphasis. Nor is a <tag> to be dropped."""
    opened: list[str] = []

    def kept(found: re.Match[str]) -> str:
        mark, before, after = found[0], text[found.start() - 1 : found.start()], text[found.end() :][:1]
        if found["code"]:
            return mark
        if mark == "\n":
            opened.clear()
        elif found["stars"] and before.strip() and mark in opened:
            opened.remove(mark)
        elif not found["stars"] or (_TERM.match(before) and _TERM.match(after)):
            return re.sub(r"[*_<~]", lambda each: f"&#{ord(each[0])};", mark)
        elif after.strip():
            opened.append(mark)
        return mark

    return _MARKS.sub(kept, text)


def as_markdown(text: str) -> str:
    """Markdown that shows plain text as it is. A web address on a line of its own becomes a link."""
    # Entities, not backslashes: the client reads a bracket after a backslash as the start of LaTeX.
    return "\n".join(
        f"<{line}>"
        if re.fullmatch(r"https?://[^\s<>]+", line)
        else re.sub(r"[!-/:-@\[-`{-~]", lambda mark: f"&#{ord(mark[0])};", line.strip())
        for line in text.split("\n")
    )


def may_open(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    if not url.isprintable() or url != url.strip():
        return False
    return bool(parts.hostname) if parts.scheme in ("http", "https") else parts.scheme == "mailto"


def _offer(session: Session, url: str) -> None:
    if not may_open(url):
        session.toast("Luna opens only web and email links.")
        return
    # A link's words can say anything, so the address itself is shown first.
    about = [ft.Text(url, max_lines=6, overflow=ft.TextOverflow.ELLIPSIS), muted("It opens outside Luna.")]
    session.dialog("Open this link?", about, "Open", lambda: session.open_url(url))


def markdown(
    session: Session, text: str, on_tap: Handler | None = None, *, doubts: bool = False
) -> ft.Control:
    """With `doubts`, what is struck out is underlined as doubtful instead."""

    async def follow(event: ft.Event[ft.Markdown]) -> None:
        await session.on(_offer, session, str(event.data))()

    body, code = style(16, height=1.5), style(14, family="monospace", height=1.4)
    panel = ft.BoxDecoration(bgcolor=ft.Colors.SURFACE_CONTAINER_HIGH, border_radius=10)
    shown = ft.Markdown(
        without_images(as_written(text)),
        soft_line_break=True,
        extension_set=ft.MarkdownExtensionSet.GITHUB_FLAVORED,
        md_style_sheet=ft.MarkdownStyleSheet(
            p_text_style=body,
            list_bullet_text_style=body,
            code_text_style=code,
            a_text_style=ft.TextStyle(color=ft.Colors.PRIMARY, decoration=ft.TextDecoration.UNDERLINE),
            del_text_style=doubtful_style() if doubts else None,
            block_spacing=10,
            blockquote_decoration=panel,
            codeblock_decoration=panel,
        ),
        code_style_sheet=ft.MarkdownStyleSheet(
            code_text_style=code, codeblock_decoration=panel, codeblock_padding=12
        ),
        code_theme=ft.MarkdownCustomCodeTheme(
            keyword=ft.TextStyle(color=ft.Colors.PRIMARY),
            string=ft.TextStyle(color=ft.Colors.TERTIARY),
            number=ft.TextStyle(color=ft.Colors.TERTIARY),
            comment=ft.TextStyle(color=ft.Colors.OUTLINE),
        ),
        on_tap_link=follow,
    )
    # Markdown's own `on_tap_text` never fires in the web client. An inner detector wins the tap.
    area = ft.Container(shown, bgcolor=ft.Colors.TRANSPARENT)
    return ft.SelectionArea(
        ft.GestureDetector(area, on_tap=on_tap, exclude_from_semantics=True) if on_tap else shown
    )
