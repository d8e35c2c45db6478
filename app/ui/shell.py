"""The frame around the screens: a bottom bar on a phone, a rail on a desktop."""

import asyncio
from typing import Any

import flet as ft

from app.device.plugins import Plugins
from app.ui import theme
from app.ui.chat.screen import ChatScreen
from app.ui.chat.state import Chat
from app.ui.insights import InsightsScreen
from app.ui.models.downloads import Downloads
from app.ui.models.screen import ModelsScreen
from app.ui.models.state import Models
from app.ui.parts import component, empty_state, logo
from app.ui.reminders.screen import RemindersScreen, Ringing
from app.ui.reminders.state import Reminders
from app.ui.session import RAIL_WIDTH, Layout, Session, explained
from app.ui.settings.screen import SettingsScreen
from app.ui.welcome import Welcome
from engine import Companion

_DESTINATIONS = {
    "chat": (ft.Icons.CHAT_BUBBLE_OUTLINE, ft.Icons.CHAT_BUBBLE),
    "reminders": (ft.Icons.NOTIFICATIONS_NONE, ft.Icons.NOTIFICATIONS),
    "insights": (ft.Icons.INSIGHTS_OUTLINED, ft.Icons.INSIGHTS),
    "models": (ft.Icons.MEMORY_OUTLINED, ft.Icons.MEMORY),
    "settings": (ft.Icons.SETTINGS_OUTLINED, ft.Icons.SETTINGS),
}


async def open_page(page: ft.Page, luna: Companion, downloads: Downloads, plugins: Plugins) -> None:
    page.title, page.padding = "Luna", 0
    try:
        theme.apply(page, luna.settings.get("theme", "system"))
        latest = luna.conversations.latest()
        session = Session(page, luna, "chat" if latest or luna.settings.get("welcomed", False) else "welcome")
        chat = Chat(session)
        models = Models(session, downloads, lambda: luna.prepare(chat.id))
        reminders = Reminders(session)
        await models.poll()
        await reminders.poll()
        await chat.open(latest.id if latest else None)
    except Exception as error:
        page.add(empty_state(logo(72), "Luna could not start", explained(error)))
        return
    watching: list[asyncio.Task[None]] = []

    def pause() -> None:
        while watching:
            watching.pop().cancel()

    def resume() -> None:
        pause()
        watching.append(asyncio.create_task(session.watch([chat.poll, models.poll, reminders.poll])))

    def resize() -> None:
        session.layout.width, session.layout.height = page.width or 0, page.height or 0

    def reconnect() -> None:
        resize()
        resume()

    page.on_resize, page.on_connect, page.on_disconnect = resize, reconnect, pause
    page.render(Shell, session, session.layout, chat, models, reminders, plugins)
    resume()


@component
def Shell(
    session: Session, layout: Layout, chat: Chat, models: Models, reminders: Reminders, plugins: Plugins
) -> ft.Control:
    if layout.screen == "welcome":
        return ft.SafeArea(Welcome(models, models.shelf), expand=True, key="welcome")
    screens = {
        "chat": lambda: ChatScreen(chat, chat.thread, chat.listing, models.shelf, layout, key="chat"),
        "insights": lambda: InsightsScreen(chat, layout, key="insights"),
        "models": lambda: ModelsScreen(models, models.shelf, layout, key="models"),
        "settings": lambda: SettingsScreen(session, layout, plugins, key="settings"),
        "reminders": lambda: RemindersScreen(reminders, reminders.agenda, layout, key="reminders"),
    }
    ringing = Ringing(reminders, reminders.agenda, layout)
    screen = ft.Container(screens[layout.screen](), expand=True)
    names = list(_DESTINATIONS)
    shared: dict[str, Any] = {
        "selected_index": names.index(layout.screen),
        "on_change": lambda event: session.go(names[event.control.selected_index]),
        "bgcolor": ft.Colors.SURFACE_CONTAINER,
    }
    places: list[dict[str, Any]] = [
        {"label": name.capitalize(), "icon": icon, "selected_icon": selected}
        for name, (icon, selected) in _DESTINATIONS.items()
    ]
    frame: ft.Control
    if layout.phone:
        bar = ft.NavigationBar(
            [ft.NavigationBarDestination(**place, tooltip="") for place in places], height=68, **shared
        )
        frame = ft.Column([ringing, screen, bar], spacing=0)
    else:
        rail = ft.NavigationRail(
            [ft.NavigationRailDestination(**place) for place in places],
            leading=ft.Container(logo(40), padding=ft.Padding.only(top=4, bottom=12)),
            label_type=ft.NavigationRailLabelType.ALL,
            width=RAIL_WIDTH,
            **shared,
        )
        body = ft.Stack(
            [screen, ft.Container(ringing, top=56, right=4, width=420)], fit=ft.StackFit.EXPAND, expand=True
        )
        frame = ft.Row([rail, body], spacing=0, vertical_alignment=ft.CrossAxisAlignment.STRETCH)
    return ft.SafeArea(frame, expand=True, key="frame")
