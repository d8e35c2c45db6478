"""The screen, and its general settings."""

import asyncio

import flet as ft

from app.device.plugins import Plugins
from app.ui.parts import card, component, heading, muted, page_of, selectable
from app.ui.session import Layout, Session
from app.ui.settings.behaviour import SwitchCard
from app.ui.settings.tools import ToolSettings
from app.ui.theme import MODES
from engine import __version__
from engine.behaviour import SWITCHES

_PRIVACY = (
    "Your conversations are kept in this folder and nowhere else. Luna does not encrypt them, so turn on "
    "your device's disk encryption. She uses the network only for downloads that you start and searches "
    "that you allow."
)


@component
def SettingsScreen(session: Session, layout: Layout, plugins: Plugins) -> ft.Control:
    luna = session.luna
    mode, set_mode = ft.use_state(lambda: luna.settings.get("theme", "system"))

    async def choose(chosen: str) -> None:
        set_mode(chosen)
        session.page.theme_mode = MODES[chosen]
        session.page.update()
        await asyncio.to_thread(luna.settings.set, "theme", chosen)

    async def on_theme(event: ft.Event[ft.SegmentedButton]) -> None:
        await session.on(choose, event.control.selected[0])()

    themes = ft.SegmentedButton(
        [ft.Segment(name, label=name.capitalize()) for name in MODES],
        selected=[mode if mode in MODES else "system"],
        on_change=on_theme,
    )
    return page_of(
        "Settings",
        layout.body_width,
        [
            heading("Appearance"),
            card(themes),
            heading("When she is unsure"),
            *(SwitchCard(session, name, key=name) for name in SWITCHES),
            ToolSettings(session, plugins),
            heading("Your data"),
            card(selectable(str(luna.paths.home)), muted(_PRIVACY, 14)),
            heading("About"),
            card(ft.Text(f"Luna {__version__}"), muted("She runs her models with llama.cpp.", 14)),
        ],
    )
