"""What a reply drew on: the notes under it, and in its sheet the facts too."""

from collections.abc import Iterator, Sequence
from typing import Any

import flet as ft

from app.ui.chat.review import line
from app.ui.parts import heading, muted, selectable, stack
from app.ui.session import Session
from app.ui.theme import MUTED
from engine import Passage, Turn

_GONE = "That note has been removed or moved, so she no longer keeps the passage."


def _passages(sources: Sequence[dict[str, Any]]) -> dict[str, list[Passage]]:
    named: dict[str, list[Passage]] = {}
    for source in sources:
        passage = Passage(source["path"], source["page"], source["text"])
        named.setdefault(passage.name, []).append(passage)
    return named


def source_chips(session: Session, sources: Sequence[dict[str, Any]]) -> ft.Control | None:
    def show(name: str, passages: list[Passage]) -> None:
        texts = [selectable(each.text, 15) if each.text else muted(_GONE, 15) for each in passages]
        parts = zip(texts, (muted(each.path, 12) for each in passages), strict=True)
        session.notice(name, [part for pair in parts for part in pair])

    buttons: list[ft.Control] = [
        ft.OutlinedButton(
            ft.Text(name, size=13, max_lines=1, overflow=ft.TextOverflow.ELLIPSIS),
            ft.Icons.DESCRIPTION_OUTLINED,
            on_click=session.on(show, name, passages),
            style=ft.ButtonStyle(
                side=ft.BorderSide(1, ft.Colors.OUTLINE_VARIANT),
                shape=ft.RoundedRectangleBorder(radius=12),
                padding=ft.Padding.symmetric(horizontal=12),
            ),
            height=48,
        )
        for name, passages in _passages(sources).items()
    ]
    return (
        ft.Container(ft.Row(buttons, wrap=True, run_spacing=4), padding=ft.Padding.only(top=6))
        if buttons
        else None
    )


def told(session: Session, turn: Turn) -> Iterator[ft.Control]:
    if turn.facts or turn.sources or turn.told:
        facts = (line(ft.Icons.BOOKMARK_BORDER, MUTED, ft.Text(text)) for text in turn.facts)
        learned = (
            line(ft.Icons.AUTO_AWESOME, MUTED, ft.Text(each["text"]), muted(f"Her own {each['kind']}", 12))
            for each in turn.told
        )
        yield stack(
            [heading("What she had to go on"), *facts, *learned, source_chips(session, turn.sources)], 10
        )
