"""Entering and leaving guest mode."""

import asyncio

import flet as ft

from app.ui.parts import card, muted
from app.ui.session import Session
from engine import InputError

_ABOUT = (
    "For a visitor or a stream. She sees none of your chats, facts, notes, projects, reminders or files, and "
    "keeps nothing that is said."
)


def _pin_box(label: str) -> ft.TextField:
    return ft.TextField(
        label=label,
        password=True,
        can_reveal_password=True,
        keyboard_type=ft.KeyboardType.NUMBER,
        margin=ft.Margin.only(top=6),
    )


def guest_card(session: Session) -> ft.Control:
    def enter() -> None:
        pin, again = _pin_box("PIN for leaving (optional)"), _pin_box("The same again")

        async def begin() -> None:
            if pin.value.strip() != again.value.strip():
                raise InputError("The two PINs differ.")
            await asyncio.to_thread(session.luna.guest_mode.enter, pin.value)

        session.dialog("Start guest mode?", [ft.Text(_ABOUT), pin, again], "Start", begin)

    start = ft.FilledTonalButton(
        "Start guest mode", ft.Icons.PERSON_OUTLINE, on_click=session.on(enter), height=48
    )
    return card(muted(_ABOUT, 14), ft.Row([start]))


def guest_banner(session: Session) -> ft.Control:
    mode, ink = session.luna.guest_mode, ft.Colors.ON_TERTIARY_CONTAINER

    def leave() -> None:
        pin = _pin_box("PIN")
        pin.autofocus = pin.visible = mode.needs_pin
        about = ft.Text("What was said as a guest will be gone.")
        pin.on_submit = session.dialog(
            "Leave guest mode?", [about, pin], "Leave", lambda: asyncio.to_thread(mode.leave, pin.value)
        )
        pin.update()

    words = ft.Text("Guest mode. Nothing is kept.", color=ink, expand=True)
    button = ft.TextButton("Leave", on_click=session.on(leave), style=ft.ButtonStyle(color=ink), height=48)
    return ft.Container(
        ft.Row([ft.Icon(ft.Icons.PERSON_OUTLINE, color=ink), words, button]),
        bgcolor=ft.Colors.TERTIARY_CONTAINER,
        padding=ft.Padding(16, 0, 8, 0),
    )
