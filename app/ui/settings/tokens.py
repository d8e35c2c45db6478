"""Tokens for the API."""

import asyncio

import flet as ft

from app.ui.devices.state import Devices, Linked
from app.ui.parts import buttons, card, component, muted, problem, selectable
from engine.sync.tokens import ApiToken


@component
def Tokens(devices: Devices, linked: Linked) -> ft.Control:
    on, here = devices.session.on, linked.listening if linked.tokens else None
    about = "Scripts, and apps that speak to OpenAI, can use her memory and her model while she is open."
    docs = here and ft.TextButton(
        "Read the API docs", on_click=on(devices.session.open_url, f"{here.local_url}/docs")
    )
    return card(
        muted(about, 14),
        selectable(f"{here.local_url}/v1") if here else None,
        problem(linked.sharing_problem) if linked.sharing_problem and linked.tokens else None,
        *(_token(devices, each) for each in linked.tokens),
        buttons(ft.TextButton("New token", ft.Icons.KEY_OUTLINED, on_click=on(_create, devices)), docs),
    )


def _token(devices: Devices, token: ApiToken) -> ft.Control:
    session = devices.session

    def revoke() -> None:
        about, tokens = ft.Text("Whatever uses it stops working at once."), session.luna.links.tokens
        session.dialog(
            f"Revoke {token.name}?", [about], "Revoke", lambda: devices.change(tokens.revoke, token.id)
        )

    return ft.ListTile(
        ft.Text(token.name),
        muted(f"{token.scope.capitalize()} · made {token.created[:10]}"),
        trailing=ft.TextButton("Revoke", on_click=session.on(revoke), height=48),
        content_padding=0,
    )


def _create(devices: Devices) -> None:
    session = devices.session
    name = ft.TextField(label="What it is for", autofocus=True, margin=ft.Margin.only(top=6))
    scope = ft.SegmentedButton(
        [ft.Segment("full", label="Full"), ft.Segment("guest", label="Guest")], selected=["full"]
    )

    async def create() -> None:
        tokens = session.luna.links.tokens
        _, secret = await asyncio.to_thread(
            tokens.create, name.value, "guest" if scope.selected == ["guest"] else "full"
        )
        if devices.sharing:
            await devices.change(devices.sharing.follow)
        copy = ft.FilledTonalButton(
            "Copy it", ft.Icons.CONTENT_COPY, on_click=session.on(session.copy, secret)
        )
        session.notice("Your token", [selectable(secret), muted("It cannot be shown again."), buttons(copy)])

    about = muted(
        "A full token can read and change all that she remembers. A guest’s can only chat, and she keeps "
        "nothing."
    )
    session.dialog("New token", [name, scope, about], "Create", create)
