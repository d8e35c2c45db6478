"""The screen, this device's name, and the sync folder."""

import flet as ft

from app.ui.devices.apart import Conflicts
from app.ui.devices.desktop import desktop_cards
from app.ui.devices.sharing import sharing_cards
from app.ui.devices.state import Devices, Linked, Reach
from app.ui.models.state import Shelf
from app.ui.parts import (
    buttons,
    card,
    component,
    heading,
    icon_button,
    muted,
    page_of,
    problem,
    row_card,
    selectable,
)
from app.ui.paths import ask_for_path, secret_box
from app.ui.session import Layout
from engine.sync.folder import NEW_PASSPHRASE


@component
def DevicesScreen(devices: Devices, reach: Reach, linked: Linked, shelf: Shelf, layout: Layout) -> ft.Control:
    session = devices.session
    me = row_card(
        ft.Icon(ft.Icons.COMPUTER if devices.sharing else ft.Icons.SMARTPHONE, color=ft.Colors.PRIMARY),
        [ft.Text(linked.name, size=16), muted("This device")],
        icon_button(ft.Icons.EDIT_OUTLINED, "Rename this device", session.on(_rename, devices)),
    )
    using = [heading("Your desktop"), *desktop_cards(devices, reach, linked, shelf)]
    serving = (
        [heading("Share this computer"), *sharing_cards(devices, linked, layout)] if devices.sharing else []
    )
    serves_first = not reach.desktop and not layout.phone
    return page_of(
        "Devices",
        layout.body_width,
        [
            me,
            Conflicts(devices, devices.apart, None),
            *([*serving, *using] if serves_first else [*using, *serving]),
            # Android lets an app list no folder that another program syncs.
            *([] if session.system.phone else [heading("Sync through a folder"), _folder(devices, linked)]),
        ],
        back=session.on(session.go, "settings"),
    )


def _rename(devices: Devices) -> None:
    box = ft.TextField(devices.linked.name, label="Name", autofocus=True, margin=ft.Margin.only(top=6))
    rename = devices.session.luna.links.me.rename
    box.on_submit = devices.session.dialog(
        "Rename this device", [box], "Save", lambda: devices.change(rename, box.value)
    )
    box.update()


def _folder(devices: Devices, linked: Linked) -> ft.Control:
    on, exchange = devices.session.on, devices.session.luna.links.exchange
    if not linked.folder:
        about = (
            "For devices that are never on one network. Choose a folder that Syncthing, Dropbox or the like "
            "already syncs, and they leave encrypted files there for each other."
        )
        return card(
            muted(about, 14),
            buttons(
                ft.TextButton("Choose a folder", ft.Icons.FOLDER_OUTLINED, on_click=on(_choose, devices))
            ),
        )
    return card(
        selectable(linked.folder),
        muted("She looks in it every two minutes, and when you open or leave the app.", 14),
        muted(NEW_PASSPHRASE, 14) if linked.new_passphrase else None,
        selectable(linked.new_passphrase, 16) if linked.new_passphrase else None,
        problem(linked.folder_problem) if linked.folder_problem else None,
        buttons(
            ft.TextButton("Look now", on_click=on(devices.sync)),
            ft.TextButton("Change", on_click=on(_choose, devices)),
            ft.TextButton("Stop using it", on_click=on(devices.change, exchange.stop)),
        ),
    )


def _choose(devices: Devices) -> None:
    links, secret = devices.session.luna.links, secret_box("Passphrase")

    async def use(path: str) -> None:
        await devices.change(links.exchange.use, path, secret.value)
        links.sync.soon()

    about = "Use the same passphrase on every device. It alone protects the files, so make it long."
    ask_for_path(
        devices.session,
        "Sync through a folder",
        "Path of a folder",
        about,
        "Use it",
        use,
        folder=True,
        more=[secret],
    )
