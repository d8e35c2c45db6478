"""Luna's version, how well llama.cpp suits this device, and starting at login."""

import asyncio
from typing import cast

import flet as ft

from app.device.login import Login
from app.ui.parts import card, component, muted, problem
from app.ui.session import Session
from engine import __version__
from engine.models.features import Match, compare


@component
def About(session: Session) -> ft.Control:
    found, set_match = ft.use_state(cast(Match | None, None))

    async def look() -> None:
        match = await asyncio.to_thread(compare)
        set_match(match)

    ft.on_mounted(session.on(look))
    lines = (
        []
        if found is None
        else [
            f"llama.cpp was built with: {found.built_words}.",
            f"This device offers: {found.offered_words}.",
        ]
    )
    return card(
        ft.Text(f"Luna {__version__}"),
        *(muted(line, 14) for line in lines),
        (problem if found.missing else ft.Text)(found.advice) if found and found.advice else None,
    )


@component
def AtLogin(session: Session) -> ft.Control:
    login = Login(session.luna.paths)
    on, set_on = ft.use_state(login.on)

    async def turn() -> None:
        await asyncio.to_thread(login.turn, not on)
        set_on(not on)

    return card(
        ft.Switch(label="Start at login", value=on, on_change=session.on(turn)),
        muted(
            "From your next login she serves your devices, syncs and rings reminders with no window open.", 14
        ),
    )
