"""The desktop that this device uses: its state, where she thinks, and its models."""

from typing import Any

import flet as ft

from app.ui.devices.pairing import pair
from app.ui.devices.state import Devices, Linked, Reach
from app.ui.devices.words import last_sync
from app.ui.models.screen import download_progress
from app.ui.models.state import Shelf
from app.ui.parts import buttons, card, menu, muted, problem, row_card, stack, tag
from engine.files import size_text
from engine.sync.desktop import Paired

PLACES = {
    "auto": ("Auto", "The desktop’s model when it is in reach, and this device’s when it is not."),
    "device": ("This device", "Always this device’s own model. You still sync."),
    "desktop": ("Desktop", "Only the desktop’s model. When it is out of reach, she says so."),
}


def desktop_cards(devices: Devices, reach: Reach, linked: Linked, shelf: Shelf) -> list[ft.Control]:
    on, desktop = devices.session.on, reach.desktop
    if desktop is None:
        about = "Think with a desktop’s larger model, and have the same memory on both. No account, no cloud."
        start = ft.FilledTonalButton("Pair with a desktop", ft.Icons.LINK, on_click=on(pair, devices))
        return [card(muted(about, 14), buttons(start))]

    async def on_place(event: ft.Event[ft.SegmentedButton]) -> None:
        await on(devices.think, event.control.selected[0])()

    places = ft.SegmentedButton(
        [ft.Segment(name, label=label) for name, (label, _) in PLACES.items()],
        selected=[reach.thinking],
        on_change=on_place,
        show_selected_icon=False,
    )
    return [
        _state(devices, desktop, linked),
        card(ft.Text("Where she thinks", size=16), places, muted(PLACES[reach.thinking][1], 14)),
        *(_model(devices, reach, shelf, each) for each in linked.offered if not desktop.away),
    ]


def _state(devices: Devices, desktop: Paired, linked: Linked) -> ft.Control:
    on, now = devices.session.on, linked.progress
    state = "Out of reach" if desktop.away else "Connected"
    choices = [
        (ft.Icons.LAN_OUTLINED, "Change its address", on(_address, devices, desktop)),
        (ft.Icons.LINK, "Pair again", on(pair, devices)),
        (ft.Icons.LINK_OFF, "Unpair", on(_unpair, devices, desktop)),
    ]
    working = now and [
        ft.ProgressBar(now.done / max(now.total, 1), border_radius=2),
        muted(f"{now.doing}: {now.done:,} of {now.total:,}"),
    ]
    return row_card(
        ft.Icon(
            ft.Icons.DESKTOP_ACCESS_DISABLED_OUTLINED if desktop.away else ft.Icons.DESKTOP_WINDOWS_OUTLINED,
            color=ft.Colors.PRIMARY,
        ),
        [
            ft.Text(desktop.name, size=16),
            muted(f"{state} · {last_sync(desktop.last_sync, devices.session.luna.clock())}"),
        ],
        menu(f"Options for {desktop.name}", choices),
        [ft.TextButton("Sync now", ft.Icons.SYNC, on_click=on(devices.sync), height=48)],
        below=stack(working, 6) if working else problem(linked.problem) if linked.problem else None,
    )


def _model(devices: Devices, reach: Reach, shelf: Shelf, model: dict[str, Any]) -> ft.Control:
    on, name = devices.session.on, model["name"]
    in_use = name == reach.model or (model["current"] and not reach.model)
    here = any(offer.model.name == name and offer.model.installed for offer in shelf.offers)
    download = shelf.download if shelf.download and shelf.download.name == f"desktop:{name}" else None
    title = ft.Row([ft.Text(model["title"], size=16), *[tag("In use")] * in_use], wrap=True, run_spacing=4)
    about = [*[size_text(model["bytes"])] * model["file"], "On both devices" if here else "On the desktop"]
    actions = [
        None
        if in_use
        else ft.FilledTonalButton("Use", on_click=on(devices.use, "" if model["current"] else name)),
        ft.TextButton(
            "Copy to this device", ft.Icons.DOWNLOAD, on_click=on(devices.copy, name, model["bytes"])
        )
        if model["file"] and not here
        else None,
    ]
    running = download is not None and download.running
    return card(
        stack([title, muted(" · ".join(about))], 2),
        problem(download.error) if download and download.error else None,
        download_progress(download, on(devices.downloads.pause))
        if download and running
        else buttons(*actions)
        if any(actions)
        else None,
    )


def _address(devices: Devices, desktop: Paired) -> None:
    luna = devices.session.luna
    box = ft.TextField(desktop.addresses[0], label="Address", autofocus=True, margin=ft.Margin.only(top=6))

    def move() -> None:
        luna.desktop.move_to(box.value)
        luna.desktop.reach()
        luna.links.sync.soon()

    about = muted("The desktop shows its addresses on its own Devices screen.")
    devices.session.dialog(f"Where is {desktop.name}?", [box, about], "Connect", lambda: devices.change(move))


def _unpair(devices: Devices, desktop: Paired) -> None:
    about = ft.Text(
        "They stop syncing, and each keeps what it has. The copies of the desktop’s notes leave this device."
        + " It stops using the sync folder too." * bool(devices.linked.folder)
    )
    unpair = devices.session.luna.links.sync.unpair
    devices.session.dialog(f"Unpair from {desktop.name}?", [about], "Unpair", lambda: devices.change(unpair))
