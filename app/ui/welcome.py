"""The first run: a welcome, then a model."""

import asyncio

import flet as ft

from app.ui.devices.pairing import pair
from app.ui.devices.state import Devices, Reach
from app.ui.models.screen import offer_card, own_model_button
from app.ui.models.state import Models, Shelf
from app.ui.parts import component, heading, logo, muted, stack
from app.ui.session import Session
from app.ui.settings.backup import ask_to_restore

_PROMISES = (
    (ft.Icons.LOCK_OUTLINE, "Private", "She runs on this device. No account, no cloud."),
    (ft.Icons.WIFI_OFF, "Works offline", "After one download, she needs no connection."),
    (ft.Icons.INSIGHTS, "Honest about guessing", "Tap any reply to see how sure she was of each word."),
)


async def _finish(session: Session) -> None:
    session.go("chat")
    await asyncio.to_thread(session.luna.settings.set, "welcomed", True)


@component
def Welcome(models: Models, shelf: Shelf, devices: Devices, reach: Reach) -> ft.Control:
    greeted, set_greeted = ft.use_state(False)
    everything, set_everything = ft.use_state(False)
    failed = ft.use_ref(False)
    download, session = shelf.download, models.session
    failed.current = failed.current or bool(download and download.error)
    ready = bool(reach.desktop or (greeted and shelf.current and not shelf.fetching_chat))
    ft.on_updated(session.on(lambda: _finish(session) if ready else None), [ready])
    if not greeted or ready:
        restore = session.on(ask_to_restore, session, lambda: set_greeted(True))
        controls = _greeting(
            ft.FilledButton("Get started", on_click=lambda: set_greeted(True), height=52),
            ft.OutlinedButton(
                "Pair with a desktop", ft.Icons.LINK, on_click=session.on(pair, devices), height=48
            ),
            ft.TextButton("Restore a backup", ft.Icons.SETTINGS_BACKUP_RESTORE, on_click=restore, height=48),
        )
    else:
        chat = [offer for offer in shelf.offers if offer.model.entry and offer.model.role == "chat"]
        best = next(offer for offer in chat if offer.recommended)
        tiny = next(offer for offer in chat if offer.model.starter)
        others = [offer for offer in chat if offer not in (best, tiny) and not offer.problem]
        stuck = failed.current or best.problem
        about = (
            "A model is what Luna thinks with. This one suits your device, and comes with three small ones "
        )
        controls = [
            ft.Text("Choose her model", size=28),
            muted(about + "for searching. They are downloaded once, from Hugging Face.", 15),
            offer_card(models, best),
            _meanwhile(session) if shelf.fetching_chat else None,
            *(offer_card(models, offer) for offer in others if everything),
            heading("For a first look meanwhile") if stuck else None,
            offer_card(models, tiny) if stuck or everything else None,
            ft.Row(
                [
                    ft.TextButton(
                        "Other sizes", on_click=lambda: set_everything(True), visible=not everything
                    ),
                    own_model_button(models),
                    ft.TextButton(
                        "Pair with a desktop", ft.Icons.LINK, on_click=session.on(pair, devices), height=48
                    ),
                ],
                wrap=True,
            ),
        ]
    body = ft.Container(stack(controls, 14), width=480, padding=24)
    column = ft.Column([body], scroll=ft.ScrollMode.AUTO, alignment=ft.MainAxisAlignment.CENTER)
    return ft.Container(column, alignment=ft.Alignment.CENTER, expand=True)


def _meanwhile(session: Session) -> ft.Control:
    start = ft.FilledButton("Start meanwhile", on_click=session.on(_finish, session), height=52)
    return stack([start, muted("She can already take facts and reminders.", 14, centred=True)])


def _greeting(*ways_in: ft.Control) -> list[ft.Control | None]:
    promises = [
        ft.ListTile(
            ft.Text(title, size=16),
            muted(about, 14),
            leading=ft.Icon(icon, color=ft.Colors.PRIMARY),
            content_padding=ft.Padding.symmetric(horizontal=8),
        )
        for icon, title, about in _PROMISES
    ]
    hello = [logo(88), ft.Text("Meet Luna", size=32), muted("A companion who is yours alone.", 16)]
    return [
        stack(hello, 10, centred=True),
        ft.Container(stack(promises, 0), margin=ft.Margin(0, 12, 0, 12)),
        stack(ways_in, 8),
    ]
