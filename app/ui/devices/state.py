"""What the Devices screen shows, and what its buttons do."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import flet as ft

from app.downloads import Downloads
from app.server.listening import Listening, listening
from app.server.sharing import Sharing
from app.ui.models.state import ask_before_downloading
from app.ui.session import Session
from engine import InputError, LunaError, Progress
from engine.language.numbers import counted
from engine.memory.conflicts import Conflict
from engine.sync.desktop import Paired
from engine.sync.devices import Device, Invitation
from engine.sync.tokens import ApiToken

_AT_MOST_EVERY = 0.4


@dataclass(eq=False)
class Reach(ft.Observable):
    """The desktop that this device uses. A guest's chat shows this too."""

    desktop: Paired | None = None
    thinking: str = "device"
    model: str = ""
    model_title: str = ""


@dataclass(eq=False)
class Apart(ft.Observable):
    """What other devices have left for the user to decide."""

    conflicts: tuple[Conflict, ...] = ()
    erasure: tuple[tuple[str, int], ...] = ()


@dataclass(eq=False)
class Linked(ft.Observable):
    name: str = ""
    problem: str | None = None
    progress: Progress | None = None
    offered: tuple[dict[str, Any], ...] = ()
    """The desktop's chat models."""
    sharing: bool = False
    sharing_problem: str | None = None
    elsewhere: bool = False
    listening: Listening | None = None
    addresses: tuple[str, ...] = ()
    invitation: Invitation | None = None
    devices: tuple[Device, ...] = ()
    tokens: tuple[ApiToken, ...] = ()
    folder: str | None = None
    folder_problem: str | None = None
    new_passphrase: str = ""


class Devices:
    def __init__(self, session: Session, sharing: Sharing | None, downloads: Downloads) -> None:
        """With no `sharing`, as on a phone, this device serves no other."""
        self.session, self.sharing, self.downloads = session, sharing, downloads
        self.reach, self.apart, self.linked = Reach(), Apart(), Linked()
        self._luna = session.luna
        self._revision: int | None = None
        self._looked = 0.0
        self._asked_for: object = None
        self._asking: asyncio.Task[None] | None = None

    async def poll(self) -> bool:
        if time.monotonic() > self._looked + _AT_MOST_EVERY:
            await self.refresh()
        invitation = self.linked.invitation
        waiting = invitation is not None and invitation.state in ("open", "trying", "asking", "allowed")
        return self.session.layout.screen == "devices" and (waiting or self.linked.progress is not None)

    async def refresh(self) -> None:
        self._looked = time.monotonic()
        for shown, values in await asyncio.to_thread(self._read):
            for name, value in values.items():
                setattr(shown, name, value)
        desktop = self.reach.desktop
        wanted = (
            desktop.paired
            if desktop and not desktop.away and self.session.layout.screen == "devices"
            else None
        )
        if wanted != self._asked_for:
            self._asked_for, self._asking = (
                wanted,
                asyncio.create_task(self._ask_for_models()) if wanted else None,
            )

    async def change(self, write: Callable[..., object], *arguments: Any) -> None:
        try:
            await asyncio.to_thread(write, *arguments)
        finally:
            await self.refresh()

    async def think(self, where: str) -> None:
        await self.change(self._luna.desktop.think, where)
        self._luna.prepare()

    async def use(self, model: str) -> None:
        await self.change(self._luna.desktop.use, model)
        self._luna.prepare()

    def copy(self, model: str, size: int) -> None:
        """An empty name copies only the search models."""
        ask_before_downloading(self.session, self.downloads, f"desktop:{model}", size)

    async def sync(self) -> None:
        try:
            done = await asyncio.to_thread(self._luna.links.sync.now)
        finally:
            await self.refresh()
        moved, problems = done.sent + done.received, self._luna.links.sync.problems
        said = " ".join([*[f"Synced {counted(moved, 'change')}."] * bool(moved), *problems])
        self.session.toast("Sync is paused" if done.waiting else said or "Up to date")

    async def invite(self) -> None:
        if not (here := self.linked.listening):
            raise InputError(self.linked.sharing_problem or "Turn sharing on first.")
        await self.change(lambda: self._luna.links.devices.invite(here.addresses))

    async def _ask_for_models(self) -> None:
        with suppress(LunaError):  # the card says why
            models = await asyncio.to_thread(self._luna.desktop.models)
            self.linked.offered = tuple(each for each in models if each["role"] == "chat")

    def _read(self) -> list[tuple[ft.Observable, dict[str, Any]]]:
        luna, desktop, screen = self._luna, self._luna.desktop, self.session.layout.screen
        reach = {
            "desktop": desktop.paired,
            "thinking": desktop.thinking,
            "model": desktop.model,
            "model_title": desktop.model_title,
        }
        read: list[tuple[ft.Observable, dict[str, Any]]] = [(self.reach, reach)]
        if luna.is_guest:
            return read
        links, sharing = luna.links, self.sharing
        if (revision := luna.conversations.revision) != self._revision:
            self._revision = revision
            apart = {
                "conflicts": tuple(links.conflicts.all()),
                "erasure": tuple(links.sync.mass_erasure().items()),
            }
            read.append((self.apart, apart))
        if screen in ("devices", "settings"):
            here = listening(luna)
            linked = {
                "name": luna.device_name,
                "problem": links.sync.problem or desktop.problem,
                "progress": links.sync.progress,
                "sharing": bool(sharing and sharing.on),
                "sharing_problem": sharing and sharing.problem,
                "elsewhere": bool(sharing and sharing.elsewhere),
                "listening": here,
                "addresses": tuple(map(str, here.addresses)) if here else (),
                "invitation": links.devices.invitation,
                "devices": tuple(links.devices.all()),
                "tokens": tuple(links.tokens.all()),
                "folder": links.exchange.folder,
                "folder_problem": links.exchange.problem,
                "new_passphrase": links.exchange.new_passphrase,
            }
            read.append((self.linked, linked))
        return read
