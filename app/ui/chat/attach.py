"""Choosing files for a message, and showing them."""

import os
from collections.abc import Sequence

import flet as ft

from app.ui.chat.state import Chat, Draft
from app.ui.parts import icon_button, muted, one_line, present
from app.ui.paths import discard_copies
from app.ui.theme import MUTED


async def pick_files(chat: Chat) -> None:
    """A browser gives a file's bytes, and never its path."""
    picked = await ft.FilePicker().pick_files("Attach", allow_multiple=True, with_data=chat.session.page.web)
    try:
        for file in picked:
            await chat.attach(file.name if file.bytes is not None else file.path or file.name, file.bytes)
    finally:
        discard_copies(file.path for file in picked if file.path)


async def paste_files(chat: Chat) -> None:
    for path in filter(os.path.isfile, await chat.session.copied_files()):
        await chat.attach(path)


def file_card(name: str, *more: ft.Control) -> ft.Control:
    label = one_line(name if len(name) < 28 else f"{name[:16]}…{name[-9:]}", 14)
    return ft.Container(
        ft.Row(
            [ft.Icon(ft.Icons.DESCRIPTION_OUTLINED, size=18, color=MUTED), label, *more],
            spacing=6,
            tight=True,
        ),
        border=ft.Border.all(1, ft.Colors.OUTLINE_VARIANT),
        border_radius=12,
        padding=ft.Padding(12, 0, 0, 0) if more else ft.Padding.symmetric(vertical=8, horizontal=12),
    )


def waiting_files(chat: Chat, draft: Draft) -> ft.Control:
    cards: Sequence[ft.Control | None] = [
        *(
            file_card(
                each.name,
                icon_button(ft.Icons.CLOSE, f"Remove {each.name}", chat.session.on(chat.detach, each)),
            )
            for each in draft.files
        ),
        ft.Row(
            [ft.ProgressRing(width=14, height=14, stroke_width=2), muted(f"Opening {draft.reading}…")],
            height=48,
            tight=True,
        )
        if draft.reading
        else None,
    ]
    row = ft.Row(present(cards), wrap=True, run_spacing=4)
    return ft.Container(
        row, padding=ft.Padding(12, 8, 12, 0), visible=bool(row.controls) and not draft.editing
    )
