"""Backing up to an encrypted file, and merging one."""

import asyncio
import tempfile
from collections.abc import Callable
from pathlib import Path

import flet as ft

from app.recovering import what_came_back
from app.ui.parts import buttons, card, component, muted
from app.ui.paths import ask_for_path, secret_box
from app.ui.session import Session
from engine import InputError
from engine.language.numbers import counted
from engine.sync.snapshots import check_passphrase

_ABOUT = (
    "One encrypted file with every conversation, fact, project and reminder. Keep it somewhere safe, or take "
    "it "
    "to a new device. Models and settings are not in it."
)


def backup_card(session: Session) -> ft.Control:
    return card(
        muted(_ABOUT, 14),
        buttons(
            ft.TextButton("Back up", ft.Icons.LOCK_OUTLINE, on_click=session.on(_back_up, session)),
            ft.TextButton(
                "Restore", ft.Icons.SETTINGS_BACKUP_RESTORE, on_click=session.on(ask_to_restore, session)
            ),
        ),
    )


@component
def SetAside(session: Session) -> ft.Control:
    recovery = session.luna.links.recovery
    kept, set_kept = ft.use_state(recovery.kept())

    async def erase() -> None:
        await asyncio.to_thread(recovery.erase)
        set_kept([])

    async def restore() -> None:
        session.toast("Restoring…")
        session.toast(what_came_back(await asyncio.to_thread(recovery.restore)))

    def ask() -> None:
        session.dialog("Erase what is set aside?", [ft.Text("This cannot be undone.")], "Erase", erase)

    about = (
        f"{counted(len(kept), 'file')} of an earlier memory. Erasing a chat or a fact does not reach there."
    )
    shown = card(
        ft.Text("Set aside", size=15),
        muted(about, 14),
        buttons(
            ft.TextButton("Bring back", on_click=session.on(restore)),
            ft.TextButton("Erase", on_click=session.on(ask)),
        ),
    )
    return shown if kept else ft.Container(height=0)


def _back_up(session: Session) -> None:
    secret, again, picker = secret_box("Passphrase"), secret_box("The same again"), ft.FilePicker()
    page, export = session.page, session.luna.links.snapshots.export_file
    name = f"luna-{session.luna.clock().date()}.age"

    def as_bytes() -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            export(file := Path(folder, name), secret.value)
            return file.read_bytes()

    async def save() -> None:
        check_passphrase(secret.value)
        if secret.value != again.value:
            raise InputError("The two passphrases differ.")
        if page.web or (page.platform and page.platform.is_mobile()):  # there, only the picker can write it
            await picker.save_file("Back up", name, src_bytes=await asyncio.to_thread(as_bytes))
        elif path := await picker.save_file("Back up", name):
            await asyncio.to_thread(export, path, secret.value)
            session.toast("Backed up")

    about = muted("Use 8 characters or more. Without it nobody can open the file, not even you.")
    session.dialog("Back up", [secret, again, about], "Save the file", save)


def ask_to_restore(session: Session, then: Callable[[], object] = lambda: None) -> None:
    secret, revive = secret_box("Passphrase"), ft.Checkbox("Bring back erased things too")
    snapshots = session.luna.links.snapshots

    async def take(path: str) -> None:
        if not path.strip():
            raise InputError("Give the path of a backup.")
        merged = await asyncio.to_thread(
            snapshots.import_file, path, secret.value, restore=bool(revive.value)
        )
        if not merged.waiting:  # which its banner says
            news = (
                f"Restored {counted(merged.received, 'change')}."
                if merged.received
                else "It held nothing new."
            )
            session.toast(news + " What you erased stays erased." * bool(merged.erased and not revive.value))
        then()

    about = "It is merged with what she has now, so nothing newer is lost."
    ask_for_path(session, "Restore a backup", "Path of a file", about, "Restore", take, more=[secret, revive])
