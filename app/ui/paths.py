"""Asking for a file, a folder or a secret."""

from collections.abc import Awaitable, Callable, Sequence

import flet as ft

from app.ui.parts import muted
from app.ui.session import Session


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


def secret_box(label: str) -> ft.TextField:
    return ft.TextField(label=label, password=True, can_reveal_password=True, margin=ft.Margin.only(top=6))
