"""Asking for a file, a folder or a secret."""

import os
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import flet as ft

from app.ui.parts import buttons, muted
from app.ui.session import Session
from engine import InputError


def ask_for_path(
    session: Session,
    title: str,
    label: str,
    about: str,
    verb: str,
    action: Callable[[str], Awaitable[object]],
    *,
    folder: bool = False,
    more: Sequence[ft.Control] = (),
) -> None:
    if session.system.phone:
        return ask_for_files(session, title, about, verb, lambda paths: action(paths[0]), more=more)
    box, picker = ft.TextField(label=label, autofocus=True, margin=ft.Margin.only(top=6)), ft.FilePicker()

    async def browse() -> None:
        if folder:
            path = await picker.get_directory_path(title)
        else:
            path = next((file.path for file in await picker.pick_files(title)), None)
        box.value = path or box.value
        box.update()

    # A browser does not tell a page where a picked file is.
    extra = None if session.page.web else ft.TextButton("Browse…", on_click=session.on(browse))
    box.on_submit = session.dialog(
        title, [box, *more, muted(about)], verb, lambda: action(box.value), extra=extra
    )
    box.update()


def ask_for_files(
    session: Session,
    title: str,
    about: str,
    verb: str,
    action: Callable[[list[str]], Awaitable[object]],
    *,
    several: bool = False,
    more: Sequence[ft.Control] = (),
) -> None:
    """On a phone, where an app can read no path of the user's. Its picker hands over copies."""
    picker, paths, chosen = ft.FilePicker(), list[str](), muted("", 14)

    async def choose() -> None:
        chosen.value = "Waiting for your choice. A large file takes a while to arrive."
        chosen.update()
        if files := [file for file in await picker.pick_files(title, allow_multiple=several) if file.path]:
            discard_copies(set(paths) - {str(file.path) for file in files})
            paths[:] = [str(file.path) for file in files]
        chosen.value = ", ".join(Path(path).name for path in paths[:5]) + f" and {len(paths) - 5} more" * (
            len(paths) > 5
        )
        chosen.update()

    async def take() -> None:
        if not paths:
            raise InputError("Choose a file first.")
        await action(paths)
        discard_copies(paths)

    pick = ft.FilledTonalButton(
        "Choose files" if several else "Choose a file",
        ft.Icons.FOLDER_OPEN_OUTLINED,
        on_click=session.on(choose),
    )
    session.dialog(
        title,
        [buttons(pick), chosen, *more, muted(about)],
        verb,
        take,
        on_cancel=lambda: discard_copies(paths),
    )


def is_copy(path: str) -> bool:
    """The picker made it, in the app's own cache."""
    cache = os.environ.get("FLET_APP_STORAGE_CACHE")
    return bool(cache) and Path(path).resolve().is_relative_to(Path(cache or "").resolve())


def discard_copies(paths: Iterable[str]) -> None:
    for path in filter(is_copy, paths):
        with suppress(OSError):
            Path(path).unlink()


def secret_box(label: str) -> ft.TextField:
    return ft.TextField(label=label, password=True, can_reveal_password=True, margin=ft.Margin.only(top=6))
