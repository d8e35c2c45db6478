"""The frame around the screens: a bottom bar on a phone, a rail on a desktop."""

import asyncio
import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import flet as ft

from app.device.instance import Instance
from app.logs import explained
from app.services import Services
from app.ui import theme
from app.ui.chat import kept_draft
from app.ui.chat.attach import paste_files
from app.ui.chat.screen import ChatScreen
from app.ui.chat.state import Chat
from app.ui.devices.apart import Erasure
from app.ui.devices.screen import DevicesScreen
from app.ui.devices.state import Devices
from app.ui.guest import guest_banner
from app.ui.insights import InsightsScreen
from app.ui.memory.screen import MemoryScreen
from app.ui.memory.state import Memory
from app.ui.models.screen import ModelsScreen
from app.ui.models.state import Models
from app.ui.parts import component, empty_state, logo, stack
from app.ui.phone import UNDER, follow_link, go_back, open_shared
from app.ui.projects.screen import ProjectsScreen
from app.ui.projects.state import Projects
from app.ui.recovery import BackupProblem, Mending, RecoveryOffer, Upkept
from app.ui.reminders.screen import RemindersScreen, Ringing
from app.ui.reminders.state import Reminders
from app.ui.session import RAIL_WIDTH, Layout, Session
from app.ui.settings.screen import SettingsScreen
from app.ui.welcome import Welcome
from engine import Companion

if TYPE_CHECKING:
    from app.ui.lab.state import Laboratory

_BANNER_WIDTH = 480
_DESTINATIONS = {
    "chat": (ft.Icons.CHAT_BUBBLE_OUTLINE, ft.Icons.CHAT_BUBBLE),
    "memory": (ft.Icons.BOOKMARK_BORDER, ft.Icons.BOOKMARK),
    "projects": (ft.Icons.FLAG_OUTLINED, ft.Icons.FLAG),
    "insights": (ft.Icons.INSIGHTS_OUTLINED, ft.Icons.INSIGHTS),
    "settings": (ft.Icons.SETTINGS_OUTLINED, ft.Icons.SETTINGS),
}
_LEAVING = (ft.AppLifecycleState.INACTIVE, ft.AppLifecycleState.PAUSE)


class Screens:
    """The state behind every screen, for the user or for a guest."""

    def __init__(self, page: ft.Page, luna: Companion, services: Services) -> None:
        self.luna, self.plugins, downloads = luna, services.plugins, services.downloads
        known = luna.conversations.latest() or luna.is_guest or luna.settings.get("welcomed", False)
        self.session = session = Session(page, luna, "chat" if known else "welcome")
        self.chat = Chat(session, downloads)
        self.models = Models(session, downloads, services.calibrating, lambda: luna.prepare(self.chat.id))
        self.reminders, self.memory, self.projects = Reminders(session), Memory(session), Projects(session)
        self.devices = Devices(session, services.sharing, downloads)
        self.mending = Mending.read(self.devices)
        if self.mending.words:
            session.layout.screen = "chat"
        self.upkept = Upkept()
        self.lab_runner = services.lab
        self._lab: Laboratory | None = None
        self.polls = [
            each.poll
            for each in (
                self.chat,
                self.models,
                self.reminders,
                self.memory,
                self.projects,
                self.devices,
                self.chat.listener,
            )
        ] + [self.poll_backup]

    def lab_screen(self, layout: Layout) -> ft.Control:
        """The lab is imported when it is first opened. A phone's package has none of it."""
        from app.ui.lab.screen import LabScreen
        from app.ui.lab.state import Laboratory

        if self._lab is None and self.lab_runner:
            self._lab = Laboratory(self.session, self.lab_runner)
        return LabScreen(self._lab, self._lab and self._lab.desk, self.models.shelf, layout, key="lab")

    async def poll_backup(self) -> bool:
        self.upkept.problem = self.luna.backup.problem
        return False

    async def poll_lab(self) -> bool:
        return bool(self._lab and await self._lab.poll())

    async def load(self) -> None:
        await self.models.poll()
        await self.reminders.poll()
        await self.devices.poll()
        if not (await kept_draft.restore(self.chat) or await self.chat.greet()):
            await self.open_latest()

    async def open_latest(self) -> None:
        latest = await asyncio.to_thread(self.luna.conversations.latest)
        await self.chat.open(latest.id if latest else None)


@dataclass(eq=False)
class Stage(ft.Observable):
    screens: Screens


async def open_page(page: ft.Page, services: Services, instance: Instance) -> None:
    luna = services.luna
    page.title, page.padding = "Luna", 0
    watching: list[asyncio.Task[None]] = []

    async def loaded() -> Screens:
        screens = Screens(page, luna.guest() if luna.guest_mode.on else luna, services)
        await screens.load()
        return screens

    def dismiss_guest(screens: Screens) -> None:
        if screens.luna.is_guest:
            threading.Thread(target=screens.luna.close, daemon=True).start()

    async def follow_guest_mode() -> bool:
        """It can be turned on in another window, or on the command line."""
        old = stage.screens
        if luna.guest_mode.on != old.luna.is_guest:
            while page.pop_dialog():
                continue
            await old.chat.listener.cancel()
            await old.chat.speaker.hush()
            stage.screens = await loaded()
            dismiss_guest(old)
            resume()
        return False

    async def answer_knock() -> bool:
        if instance.knocked() and not page.web:
            page.window.visible, page.window.minimized = True, False
            page.update()
            await page.window.to_front()
        return False

    async def on_lifecycle(event: ft.AppLifecycleStateChangeEvent) -> None:
        chat, on = stage.screens.chat, stage.screens.session.on
        if event.state == ft.AppLifecycleState.HIDE:
            await chat.listener.cancel()
        elif event.state in _LEAVING:
            if services.system.phone:
                await on(kept_draft.keep, chat)()
            await on(asyncio.to_thread, services.leaving)()
        elif event.state == ft.AppLifecycleState.RESUME:
            if services.system.phone:
                for step in (kept_draft.drop, open_shared, Chat.greet):
                    await on(step, chat)()
            await on(asyncio.to_thread, services.returning)()

    async def on_back() -> None:
        await stage.screens.session.on(go_back, stage.screens.chat)()
        await view.confirm_pop(False)

    async def on_link() -> None:
        await stage.screens.session.on(follow_link, stage.screens.devices, page.route)()

    async def on_key(event: ft.KeyboardEvent) -> None:
        session = stage.screens.session
        if event.key == "V" and (event.ctrl or event.meta) and session.layout.screen == "chat":
            await session.on(paste_files, stage.screens.chat)()

    def pause() -> None:
        while watching:
            watching.pop().cancel()

    def close() -> None:
        pause()
        dismiss_guest(stage.screens)

    def resume() -> None:
        pause()
        screens = stage.screens
        watching.append(
            asyncio.create_task(
                screens.session.watch([*screens.polls, screens.poll_lab, follow_guest_mode, answer_knock])
            )
        )

    def resize() -> None:
        stage.screens.session.resized()

    def reconnect() -> None:
        resize()
        resume()

    try:
        theme.apply(page, luna.settings.get("theme", "system"))
        stage = Stage(await loaded())
    except Exception as error:
        page.add(empty_state(logo(72), "Luna could not start", explained(error)))
        return
    page.on_resize, page.on_connect, page.on_disconnect = resize, reconnect, pause
    page.on_app_lifecycle_state_change, view = on_lifecycle, page.views[0]
    if services.system.phone:
        view.can_pop, view.on_confirm_pop, page.on_route_change = False, on_back, on_link
    elif not page.web:
        page.on_keyboard_event = on_key
    page.on_close = close
    page.render(Root, stage)
    resume()
    if services.system.phone:
        await on_link()
        await stage.screens.session.on(open_shared, stage.screens.chat)()


@component
def Root(stage: Stage) -> ft.Control:
    screens = stage.screens
    return ft.Container(
        Shell(screens, screens.session.layout, key=str(id(screens))),
        expand=True,
        on_size_change=lambda event: screens.session.resized(event.height),
    )


@component
def Shell(state: Screens, layout: Layout) -> ft.Control:
    session, chat, models, reminders = state.session, state.chat, state.models, state.reminders
    devices = state.devices
    screens = {
        "chat": lambda: ChatScreen(
            chat, chat.thread, chat.listing, models.shelf, devices, devices.reach, layout, key="chat"
        ),
        "memory": lambda: MemoryScreen(state.memory, state.memory.known, chat, devices, layout, key="memory"),
        "projects": lambda: ProjectsScreen(
            state.projects, state.projects.board, devices, layout, key="projects"
        ),
        "reminders": lambda: RemindersScreen(reminders, reminders.agenda, devices, layout, key="reminders"),
        "insights": lambda: InsightsScreen(chat, layout, bool(state.lab_runner), key="insights"),
        "lab": lambda: state.lab_screen(layout),
        "settings": lambda: SettingsScreen(
            session, layout, state.plugins, models.shelf, devices, devices.reach, key="settings"
        ),
        "devices": lambda: DevicesScreen(
            devices, devices.reach, devices.linked, models.shelf, layout, key="devices"
        ),
        "models": lambda: ModelsScreen(models, models.shelf, layout, key="models"),
    }
    if state.luna.is_guest:
        only_chat = ft.Column(
            [guest_banner(session), ft.Container(screens["chat"](), expand=True)], spacing=0
        )
        return ft.SafeArea(only_chat, expand=True, key="guest")
    if layout.screen == "welcome":
        return ft.SafeArea(Welcome(models, models.shelf, devices, devices.reach), expand=True, key="welcome")
    ringing = stack(
        [
            RecoveryOffer(devices, state.mending, state.open_latest),
            BackupProblem(state.upkept),
            Erasure(devices, devices.apart),
            Ringing(reminders, reminders.agenda, layout),
        ],
        0,
    )
    screen = ft.Container(screens[layout.screen](), expand=True)
    names = list(_DESTINATIONS)
    shared: dict[str, Any] = {
        "selected_index": names.index(UNDER.get(layout.screen, layout.screen)),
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
            [ft.NavigationBarDestination(**place, tooltip="") for place in places],
            height=68,
            visible=not layout.cramped,
            **shared,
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
        above = ft.Row([ft.Container(ringing, width=_BANNER_WIDTH)], alignment=ft.MainAxisAlignment.CENTER)
        body = ft.Column([above, screen], spacing=0, expand=True)
        frame = ft.Row([rail, body], spacing=0, vertical_alignment=ft.CrossAxisAlignment.STRETCH)
    return ft.SafeArea(frame, expand=True, key="frame")
