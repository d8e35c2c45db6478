"""A box that searches when the typing pauses."""

import asyncio
from collections.abc import Awaitable, Callable

import flet as ft

from app.ui.parts import component, icon_button
from app.ui.session import Session
from app.ui.theme import MUTED

_PAUSE = 0.35


@component
def SearchBox(
    session: Session, label: str, query: str, search: Callable[[str], Awaitable[None]]
) -> ft.Control:
    # Not state: the box already shows what is typed, and an echo could overtake the next key.
    typed = ft.use_ref(query)
    cleared, set_cleared = ft.use_state(0)

    async def on_change(event: ft.Event[ft.TextField]) -> None:
        text = typed.current = event.control.value
        await asyncio.sleep(_PAUSE)
        if text == typed.current:
            await session.on(search, text)()

    async def clear() -> None:
        typed.current = ""
        set_cleared(cleared + 1)
        await search("")

    box = ft.TextField(
        typed.current or "",
        hint_text=label,
        border=ft.NoInputBorder(),
        content_padding=ft.Padding.symmetric(vertical=12),
        enable_ime_personalized_learning=False,
        on_change=on_change,
        expand=True,
    )
    end = (
        icon_button(ft.Icons.CLOSE, "Clear the search", session.on(clear)) if query else ft.Container(width=8)
    )
    return ft.Container(
        ft.Row([ft.Icon(ft.Icons.SEARCH, size=20, color=MUTED), box, end], spacing=8),
        bgcolor=ft.Colors.SURFACE_CONTAINER_HIGH,
        border_radius=24,
        padding=ft.Padding.only(left=14),
    )
