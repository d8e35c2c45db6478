"""Sharing this computer: the switch, the invitation, and the devices that are paired."""

import io
from functools import lru_cache

import flet as ft

from app.ui.devices.pairing import big
from app.ui.devices.state import Devices, Linked
from app.ui.devices.words import last_sync
from app.ui.parts import buttons, card, muted, problem, row_card, selectable, stack
from app.ui.session import Layout
from engine.sync.devices import Device, Invitation

_ENDINGS = {
    "failed": "A device tried a wrong code, so that code is spent.",
    "expired": "That code has expired.",
    "refused": "The pairing was declined.",
}


def sharing_cards(devices: Devices, linked: Linked, layout: Layout) -> list[ft.Control]:
    on, sharing = devices.session.on, devices.sharing
    serving = linked.listening is not None and (linked.sharing or linked.elsewhere)

    async def on_switch(event: ft.Event[ft.Switch]) -> None:
        if sharing:
            await on(devices.change, sharing.turn, bool(event.control.value))()

    about = "Off: no other device can reach her."
    if serving:
        about = f"Paired devices reach her at {', or '.join(linked.addresses[:3])}."
    if linked.elsewhere:
        about += " Another Luna on this computer, such as “luna serve”, is the server."
    switch = ft.Switch(
        label="Sharing",
        value=linked.sharing or serving,
        disabled=linked.elsewhere,
        on_change=on_switch,
        label_text_style=ft.TextStyle(size=16),
    )
    invitation = linked.invitation if serving else None
    live = invitation is not None and invitation.state not in ("paired", *_ENDINGS)
    invite = ft.FilledTonalButton("Pair a device", ft.Icons.QR_CODE_2, on_click=on(devices.invite))
    return [
        card(
            switch,
            muted(about, 14),
            problem(linked.sharing_problem) if linked.sharing_problem else None,
            muted(_ENDINGS[invitation.state], 14) if invitation and invitation.state in _ENDINGS else None,
            buttons(invite) if serving and not live else None,
        ),
        *([_invitation(devices, invitation, linked.addresses[0], layout)] if invitation and live else []),
        *(_device(devices, each) for each in linked.devices),
    ]


@lru_cache(maxsize=1)
def _qr(link: str) -> bytes:
    import segno

    segno.make(link, error="m").save(picture := io.BytesIO(), kind="png", scale=8, border=4)
    return picture.getvalue()


def _invitation(devices: Devices, invitation: Invitation, address: str, layout: Layout) -> ft.Control:
    on, host = devices.session.on, devices.session.luna.links.devices
    cancel = ft.TextButton("Cancel", on_click=on(devices.change, host.withdraw))
    if invitation.state == "asking":
        return card(
            ft.Text(f"{invitation.name} wants to pair. Does it show this number?", size=16),
            big(invitation.number),
            muted("It will be able to read and change everything that she remembers.", 14),
            buttons(
                ft.FilledButton("Allow", on_click=on(devices.change, host.answer, True)),
                ft.TextButton("Decline", on_click=on(devices.change, host.answer, False)),
            ),
        )
    if invitation.state != "open":
        waiting = ft.Text(
            f"Now confirm on {invitation.name}." if invitation.name else "A device is answering…", size=16
        )
        return card(
            waiting,
            big(invitation.number) if invitation.number else None,
            ft.ProgressBar(border_radius=2),
            buttons(cancel),
        )
    picture = ft.Image(
        _qr(invitation.link),
        width=232,
        height=232,
        border_radius=12,
        semantics_label="The pairing link, as a QR code",
        gapless_playback=True,
    )
    minutes, seconds = divmod(invitation.seconds_left, 60)
    words = stack(
        [
            muted("Scan this with the phone, or choose Pair with a desktop there and type:", 14),
            selectable(address, 16),
            ft.Text(
                f"{invitation.code[:4]} {invitation.code[4:]}", size=30, style=ft.TextStyle(letter_spacing=3)
            ),
            muted(f"It works once, for {minutes}:{seconds:02} more."),
            buttons(
                ft.TextButton(
                    "Copy the link", ft.Icons.CONTENT_COPY, on_click=on(devices.session.copy, invitation.link)
                ),
                cancel,
            ),
        ]
    )
    if layout.phone:
        return card(ft.Row([picture], alignment=ft.MainAxisAlignment.CENTER), words)
    words.expand = True
    return card(ft.Row([picture, words], spacing=24))


def _device(devices: Devices, device: Device) -> ft.Control:
    session = devices.session

    def revoke() -> None:
        about = ft.Text(
            "It stops syncing and using this computer’s models at once. It keeps what it already has."
            + " The sync folder gets a new passphrase." * bool(devices.linked.folder)
        )
        session.dialog(
            f"Revoke {device.name}?",
            [about],
            "Revoke",
            lambda: devices.change(session.luna.links.devices.revoke, device.id),
        )

    return row_card(
        ft.Icon(ft.Icons.SMARTPHONE, color=ft.Colors.PRIMARY),
        [ft.Text(device.name, size=16), muted(last_sync(device.last_sync, session.luna.clock()))],
        ft.TextButton("Revoke", on_click=session.on(revoke), height=48),
    )
