"""The offer to bring her memory back, after its file was damaged or lost, and word of a failed backup."""

import asyncio
from dataclasses import dataclass

import flet as ft

from app.recovering import what_came_back, what_happened, what_is_offered
from app.ui.devices.state import Devices
from app.ui.parts import Handler, banner, component, present


@dataclass(eq=False)
class Mending(ft.Observable):
    words: tuple[str, str] | None = None
    working: bool = False

    @classmethod
    def read(cls, devices: Devices) -> "Mending":
        luna = devices.session.luna
        offer = None if luna.is_guest else luna.links.recovery.offer()
        return cls((what_happened(offer), what_is_offered(offer, luna)) if offer else None)


@dataclass(eq=False)
class Upkept(ft.Observable):
    problem: str | None = None
    dismissed: str | None = None


@component
def BackupProblem(upkept: Upkept) -> ft.Control:
    if upkept.problem in (None, upkept.dismissed):
        return ft.Container(height=0)
    title, _, why = str(upkept.problem).partition(". ")
    seen = ft.TextButton("OK", on_click=lambda: setattr(upkept, "dismissed", upkept.problem), height=48)
    return banner(ft.Icons.ERROR_OUTLINE, f"{title}.", why, [seen])


@component
def RecoveryOffer(devices: Devices, mending: Mending, then: Handler) -> ft.Control:
    if not mending.words:
        return ft.Container(height=0)
    session, recovery = devices.session, devices.session.luna.links.recovery

    async def restore() -> None:
        mending.working = True
        try:
            restored = await asyncio.to_thread(recovery.restore)
        finally:
            mending.working = False
        mending.words = None
        await then()
        session.toast(what_came_back(restored))

    async def decline() -> None:
        await asyncio.to_thread(recovery.decline)
        mending.words = None

    def ask() -> None:
        about = ft.Text("The old files stay set aside. You can still restore them from Settings.")
        session.dialog("Go on without them?", [about], "Go on", decline)

    actions = [
        ft.TextButton("No thanks", on_click=session.on(ask), height=48),
        ft.TextButton("Sync", on_click=session.on(devices.sync), height=48)
        if session.luna.desktop.paired
        else None,
        ft.FilledButton("Restore", on_click=session.on(restore), height=48),
    ]
    if mending.working:
        return banner(ft.Icons.HEALING, "Restoring…", "You can carry on meanwhile.", [])
    return banner(ft.Icons.HEALING, *mending.words, present(actions))
