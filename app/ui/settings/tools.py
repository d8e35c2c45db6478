"""What she may use: web search, folders, plugins, and what needs no approval any more."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

import flet as ft

from app.device.plugins import Plugin, Plugins
from app.ui.parts import Handler, card, chip, component, heading, icon_button, muted, stack
from app.ui.paths import ask_for_path
from app.ui.session import Session
from engine.tools.web import ENGINES

Change = Callable[..., Awaitable[None]]


@component
def ToolSettings(session: Session, plugins: Plugins | None) -> ft.Control:
    _, redraw = ft.use_state(object())
    tools, on = session.luna.tools, session.on

    async def change(write: Callable[..., object], *arguments: Any) -> None:
        await asyncio.to_thread(write, *arguments)
        redraw(object())

    folders = [
        _line(str(each), f"Take back {each.name}", on(change, tools.files.revoke, each))
        for each in tools.files.folders()
    ]
    allowed = [
        _line(what, f"Ask again: {what}", on(change, tools.ask_again, scope))
        for scope, what in tools.always_allowed().items()
    ]
    on_a_desktop = (
        []
        if plugins is None
        else [
            heading("Folders"),
            card(
                muted(
                    "A model that can use tools may read text files in these. She shows you each edit "
                    "first, and keeps a backup.",
                    14,
                ),
                *folders,
                _add("Add a folder", on(_grant, session, change)),
            ),
            heading("Plugins"),
            card(
                muted("MCP servers, on this computer or at a web address. She asks before she runs one.", 14),
                *(_plugin(session, plugins, each, change) for each in plugins.all()),
                _add("Add a plugin", on(_install, session, plugins, change)),
            ),
        ]
    )
    return stack(
        [
            heading("Web search"),
            card(
                _engines(session, change),
                muted("She shows you each search before it is sent, and sends nothing else.", 14),
            ),
            *on_a_desktop,
            heading("Always allowed") if allowed else None,
            card(*allowed) if allowed else None,
        ],
        10,
    )


def _line(text: str, remove: str, on_remove: Handler) -> ft.Control:
    return ft.Row([ft.Text(text, expand=True), icon_button(ft.Icons.CLOSE, remove, on_remove)])


def _add(label: str, on_click: Handler) -> ft.Control:
    return ft.Row([ft.TextButton(label, ft.Icons.ADD, on_click=on_click, height=48)])


def _engines(session: Session, change: Change) -> ft.Control:
    web = session.luna.tools.web
    own = web.engine if web.engine and web.engine not in ENGINES else ""

    def ask_address() -> None:
        box = ft.TextField(own, label="Address", hint_text="http://localhost:8888", autofocus=True)
        about = muted("Your own SearXNG, with json among its search formats.", 14)
        box.on_submit = session.dialog(
            "Use a SearXNG", [about, box], "Use it", lambda: change(web.use, box.value)
        )
        box.update()

    chips = [
        chip(label, web.engine == name, session.on(change, web.use, name))
        for name, label in {"": "Off", **ENGINES}.items()
    ]
    chips.append(chip("SearXNG", bool(own), session.on(ask_address)))
    return stack([ft.Row(chips, wrap=True, run_spacing=4), ft.Text(own) if own else None])


def _grant(session: Session, change: Change) -> None:
    about, grant = "She can read it, and what is under it.", session.luna.tools.files.grant
    ask_for_path(
        session,
        "Add a folder",
        "Path of a folder",
        about,
        "Add",
        lambda path: change(grant, path),
        folder=True,
    )


def _plugin(session: Session, plugins: Plugins, plugin: Plugin, change: Change) -> ft.Control:
    chips = [
        chip(tool, on, session.on(change, plugins.switch, plugin.name, tool, not on))
        for tool, on in plugin.tools.items()
    ]
    remove = session.on(change, plugins.remove, plugin.name)
    return stack(
        [_line(plugin.name, f"Remove {plugin.name}", remove), ft.Row(chips, wrap=True, run_spacing=4)], 0
    )


def _install(session: Session, plugins: Plugins, change: Change) -> None:
    name = ft.TextField(label="Name", autofocus=True)
    command = ft.TextField(
        label="Command or address", helper="Put any NAME=value settings or headers first.", helper_max_lines=2
    )
    about = muted(
        "A plugin is a program with all of your rights, so add only one that you trust. It is started once "
        "now, to ask what it offers.",
        14,
    )
    session.dialog(
        "Add a plugin", [about, name, command], "Add", lambda: change(plugins.add, name.value, command.value)
    )
