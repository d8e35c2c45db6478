"""What other devices leave for the user to decide: two values for one thing, and a large erasure."""

import flet as ft

from app.ui.devices.state import Apart, Devices
from app.ui.parts import banner, card, component, muted, stack
from engine.language.numbers import counted, listed
from engine.language.words import shortened
from engine.memory.conflicts import Conflict

_AT_ONCE = 3


@component
def Conflicts(devices: Devices, apart: Apart, kind: str | None) -> ft.Control:
    """Of one kind of thing, or of all."""
    found = [each for each in apart.conflicts if kind in (None, each.kind)]
    more = (
        muted(f"{len(found) - _AT_ONCE} more will follow.", centred=True) if len(found) > _AT_ONCE else None
    )
    return stack([*(_conflict(devices, each) for each in found[:_AT_ONCE]), more], 10)


def _conflict(devices: Devices, conflict: Conflict) -> ft.Control:
    on, choose = devices.session.on, devices.session.luna.links.conflicts.choose
    about = (
        f"The {conflict.label} of “{shortened(conflict.about, 60)}” was changed on two devices. Which stays?"
    )
    values = [
        ft.OutlinedButton(
            ft.Row(
                [
                    ft.Text(value or "(empty)", size=15, color=ft.Colors.ON_SURFACE, expand=True),
                    muted("" if number else "In use", 12),
                ]
            ),
            on_click=on(devices.change, choose, conflict.id, number),
            style=ft.ButtonStyle(
                shape=ft.RoundedRectangleBorder(radius=12),
                padding=ft.Padding(14, 18, 14, 18),
                bgcolor=ft.Colors.SURFACE,
            ),
        )
        for number, value in enumerate(conflict.values)
    ]
    icon = ft.Icon(ft.Icons.CALL_SPLIT, color=ft.Colors.PRIMARY)
    return card(ft.Row([icon, ft.Text(about, size=15, expand=True)], spacing=14), *values)


@component
def Erasure(devices: Devices, apart: Apart) -> ft.Control:
    """It shows on every screen, because nothing syncs until it is answered."""
    if not apart.erasure:
        return ft.Container(height=0)
    session, sync = devices.session, devices.session.luna.links.sync
    things = listed([counted(count, kind) for kind, count in apart.erasure])

    def erase() -> None:
        about = ft.Text(f"{things} will be removed from this device too. This cannot be undone.")
        session.dialog(
            "Erase here too?", [about], "Erase", lambda: devices.change(lambda: sync.decide(keep=False))
        )

    return banner(
        ft.Icons.DELETE_SWEEP_OUTLINED,
        f"Another device has erased {things}.",
        "Keeping them brings them back there. Sync waits for you.",
        [
            ft.TextButton("Erase here too", on_click=session.on(erase), height=48),
            ft.FilledButton(
                "Keep them", on_click=session.on(devices.change, lambda: sync.decide(keep=True)), height=48
            ),
        ],
    )
