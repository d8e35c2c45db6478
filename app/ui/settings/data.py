"""Importing, exporting and erasing what she remembers."""

import asyncio
from pathlib import Path
from typing import cast

import flet as ft

from app.recovering import EXPORTS_STAY
from app.ui.parts import card, muted, selectable
from app.ui.paths import ask_for_path
from app.ui.session import Session
from engine import InputError
from engine.files import write_private
from engine.language.numbers import counted
from engine.memory.transfer import Form

_PRIVACY = (
    "Your conversations, facts and projects are kept in this folder, and on any device that you pair. Luna "
    "does "
    "not encrypt the folder, so turn on your device's disk encryption. She uses the network only for "
    "downloads "
    "that you start, searches that you allow, and devices and servers that you add."
)


def data_card(session: Session) -> ft.Control:
    danger = ft.ButtonStyle(color=ft.Colors.ERROR)
    buttons: list[ft.Control] = [
        ft.TextButton(
            "Import chats", ft.Icons.FILE_DOWNLOAD_OUTLINED, on_click=session.on(_import, session), height=48
        ),
        ft.TextButton(
            "Export chats", ft.Icons.FILE_UPLOAD_OUTLINED, on_click=session.on(_export, session), height=48
        ),
        ft.TextButton(
            "Erase everything",
            ft.Icons.DELETE_FOREVER_OUTLINED,
            on_click=session.on(_erase, session),
            style=danger,
            height=48,
        ),
    ]
    return card(
        selectable(str(session.luna.paths.home)),
        muted(_PRIVACY, 14),
        ft.Row(buttons, wrap=True, run_spacing=0),
    )


def _import(session: Session) -> None:
    async def take(path: str) -> None:
        if not path.strip():
            raise InputError("Give the path of a file.")
        done = await asyncio.to_thread(session.luna.transfer.import_file, path)
        session.luna.index.wake()
        session.toast(
            f"Imported {counted(done.messages, 'message')}."
            + f" She already had {done.skipped:,}." * bool(done.skipped)
            + " To have her learn from them, see Suggested in Memory." * bool(done.messages)
        )

    about = "ChatGPT's or Claude's export (the zip, or its conversations.json), or JSON from Luna."
    ask_for_path(session, "Import chats", "Path of a file", about, "Import", take)


def _export(session: Session) -> None:
    forms = ft.SegmentedButton(
        [
            ft.Segment("md", label="Markdown"),
            ft.Segment("json", label="JSON"),
            ft.Segment("jsonl", label="Training"),
        ],
        selected=["md"],
        show_selected_icon=False,
    )
    picker = ft.FilePicker()
    forgotten = ft.Checkbox("Include what she has forgotten", visible=bool(session.luna.facts.hidden()))

    async def save() -> None:
        form = cast(Form, forms.selected[0])
        if form == "jsonl":
            data = (await asyncio.to_thread(session.luna.training.exported)).data
        else:
            pieces = session.luna.transfer.exported(form, forgotten=bool(forgotten.value))
            data = await asyncio.to_thread(lambda: "".join(pieces).encode())
        if not data:
            raise InputError("There are no conversations yet.")
        page, path = (
            session.page,
            await picker.save_file("Export chats", f"luna-chats.{form}", src_bytes=data),
        )
        if path and not page.web and not (page.platform and page.platform.is_mobile()):
            # A desktop's dialog may only have chosen the name.
            await asyncio.to_thread(write_private, Path(path), [data])

    about = muted(
        "Markdown is for reading. JSON has every branch, and can be imported again. Training has only her "
        "good turns, to train a model of your own on. None is encrypted."
    )
    session.dialog("Export chats", [forms, forgotten, about], "Export", save)


def _erase(session: Session) -> None:
    about = ft.Text(
        "Every conversation, fact, project and reminder will be removed, with what she read of your notes. "
        "Models, settings and your own files stay. Paired devices follow, after asking if it is much. This "
        f"cannot be undone. {EXPORTS_STAY}"
    )
    box = ft.TextField(label="Type ERASE to go on")

    async def erase() -> None:
        if box.value.strip().lower() != "erase":
            raise InputError("Type ERASE, to show that you mean it.")
        await asyncio.to_thread(session.luna.erase_everything)
        session.toast("Everything is erased")

    session.dialog("Erase everything?", [about, box], "Erase", erase)
