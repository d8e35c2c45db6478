"""The screen, and its general settings."""

import asyncio

import flet as ft

from app.device.plugins import Plugins
from app.ui.devices.state import Devices, Reach
from app.ui.guest import guest_card
from app.ui.models.state import Shelf
from app.ui.parts import card, component, heading, muted, page_of
from app.ui.session import Layout, Session
from app.ui.settings.about import About, AtLogin
from app.ui.settings.backup import SetAside, backup_card
from app.ui.settings.behaviour import SwitchCard
from app.ui.settings.data import data_card
from app.ui.settings.tokens import Tokens
from app.ui.settings.tools import ToolSettings
from app.ui.theme import MODES, PANEL
from engine.switches import SWITCHES


@component
def SettingsScreen(
    session: Session, layout: Layout, plugins: Plugins | None, shelf: Shelf, devices: Devices, reach: Reach
) -> ft.Control:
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
            _opens(
                session,
                "Models",
                shelf.current.title if shelf.current else "None yet",
                ft.Icons.MEMORY_OUTLINED,
            ),
            _opens(
                session,
                "Devices",
                f"Paired with {reach.desktop.name}" if reach.desktop else "Pairing and sync",
                ft.Icons.DEVICES_OUTLINED,
            ),
            heading("Guest mode"),
            guest_card(session),
            heading("Appearance"),
            card(themes),
            heading("Voice"),
            *_switches(session, "voice"),
            *(_switches(session, "keyboard") if session.system.phone else []),
            heading("When she is unsure"),
            *_switches(session, "unsure"),
            heading("Memory"),
            *_switches(session, "memory"),
            ToolSettings(session, plugins),
            *([heading("API for scripts"), Tokens(devices, devices.linked)] if devices.sharing else []),
            *([] if session.system.phone else [heading("In the background"), AtLogin(session)]),
            heading("Backup"),
            backup_card(session),
            heading("Storage"),
            *_switches(session, "storage"),
            SetAside(session),
            heading("Your data"),
            data_card(session),
            heading("About"),
            About(session),
        ],
    )


def _opens(session: Session, title: str, about: str, icon: ft.IconData) -> ft.Control:
    return ft.ListTile(
        ft.Text(title, size=16),
        muted(about),
        leading=ft.Icon(icon, color=ft.Colors.PRIMARY),
        trailing=ft.Icon(ft.Icons.CHEVRON_RIGHT),
        on_click=session.on(session.go, title.lower()),
        bgcolor=PANEL,
        shape=ft.RoundedRectangleBorder(radius=16),
    )


def _switches(session: Session, part: str) -> list[ft.Control]:
    return [SwitchCard(session, name, key=name) for name, switch in SWITCHES.items() if switch.part == part]
