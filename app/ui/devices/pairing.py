"""Pairing this device with a desktop: its link or its code, and then the number on both screens."""

import asyncio
import threading
from contextlib import suppress

import flet as ft

from app.ui.devices.state import Devices
from app.ui.parts import buttons, muted, stack
from engine import InputError, LunaError
from engine.sync.pairing import Pairing, is_link

_NONE_FOUND = (
    "No desktop answered. Check that it is sharing and on this Wi-Fi, or type the address that it shows."
)


def big(text: str) -> ft.Control:
    return ft.Text(text, size=30, text_align=ft.TextAlign.CENTER, style=ft.TextStyle(letter_spacing=3))


def pair(devices: Devices, link: str = "") -> None:
    session = devices.session
    where = ft.TextField(link, label="Link or address", autocorrect=False, margin=ft.Margin.only(top=6))
    code = ft.TextField(
        label="8-digit code", keyboard_type=ft.KeyboardType.NUMBER, helper="Not needed with a link."
    )
    found = stack([], 0)

    def fill(address: str) -> None:
        where.value = address
        where.update()

    async def find() -> None:
        found.controls = [ft.ProgressBar(border_radius=2)]
        found.update()
        desktops = await asyncio.to_thread(session.luna.desktop.nearby)
        found.controls = [
            ft.ListTile(
                ft.Text(each.name),
                muted(str(each.addresses[0])),
                leading=ft.Icons.DESKTOP_WINDOWS_OUTLINED,
                on_click=session.on(fill, str(each.addresses[0])),
            )
            for each in desktops
        ] or [muted(_NONE_FOUND)]
        found.update()
        if len(desktops) == 1:
            fill(str(desktops[0].addresses[0]))

    async def scan() -> None:
        await asyncio.to_thread(session.system.scan)
        while (read := await asyncio.to_thread(session.system.scanned)) is None:
            await asyncio.sleep(0.3)
        if read and not is_link(read):
            raise InputError("That is not a Luna pairing code.")
        if read:
            fill(read)
            await submit()

    async def begin() -> None:
        if not where.value.strip() and code.value.strip():
            await find()
        if not where.value.strip():
            raise InputError("Paste the desktop’s link, or give its address and code.")
        typed = None if is_link(where.value) else code.value
        _compare(devices, await asyncio.to_thread(session.luna.desktop.pair, where.value, typed))

    about = muted(
        "On the desktop, open Settings, then Devices. Turn on sharing, and choose Pair a device.", 14
    )
    search = buttons(
        ft.TextButton("Find it on this network", ft.Icons.WIFI_FIND_OUTLINED, on_click=session.on(find))
    )
    camera = buttons(
        ft.FilledTonalButton("Scan its code", ft.Icons.QR_CODE_SCANNER, on_click=session.on(scan))
    )
    submit = session.dialog(
        "Pair with a desktop",
        [about, camera if session.system.phone else None, where, stack([search, found], 0), code],
        "Pair",
        begin,
    )


def _compare(devices: Devices, pairing: Pairing) -> None:
    session, luna, stop = devices.session, devices.session.luna, threading.Event()
    hint = muted("Go on only if it is your own computer. It will get everything that she remembers.", 14)

    async def confirm() -> None:
        hint.value = f"Now choose Allow on {pairing.name}."
        hint.update()
        try:
            await devices.change(pairing.confirm, stop)
        except LunaError:
            hint.value = f"To try again, cancel this, and choose Pair a device on {pairing.name}."
            raise
        luna.links.sync.soon()
        luna.prepare()
        session.toast(f"Paired with {pairing.name}")
        if missing := await asyncio.to_thread(luna.models.missing):
            with suppress(InputError):  # a download is running, and brings them too
                devices.copy("", sum(each.bytes for each in missing))

    def cancel() -> None:
        stop.set()
        threading.Thread(target=pairing.decline, daemon=True).start()

    question = ft.Text(f"Does {pairing.name} show this number?")
    session.dialog(
        "Check the number", [question, big(pairing.number), hint], "It does", confirm, on_cancel=cancel
    )
