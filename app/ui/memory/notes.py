"""The notes folders, the files that were skipped, and passages that a search found."""

from pathlib import PurePath

import flet as ft

from app.ui.memory.state import Known, Memory
from app.ui.parts import card, heading, icon_button, muted, problem, row_card, selectable
from app.ui.paths import ask_for_files, ask_for_path
from engine.language.numbers import counted
from engine.notes.folders import Folder


def rows(memory: Memory, known: Known) -> list[ft.Control]:
    if known.query:
        return [
            card(ft.Text(each.name, size=15, color=ft.Colors.PRIMARY), selectable(each.text))
            for each in known.passages
        ]
    skipped = [
        row_card(
            None,
            [
                ft.Text(PurePath(each.path).name, size=15),
                muted(each.reason or ""),
                muted(str(PurePath(each.path).parent), 11),
            ],
            None,
        )
        for each in known.skipped
    ]
    return [
        *(
            _copied(each) if each.copied else _folder(memory, each, known.has_devices)
            for each in known.folders
        ),
        *[heading("Skipped, or read in part")] * bool(skipped),
        *skipped,
    ]


def _copied(folder: Folder) -> ft.Control:
    about = (
        f"{counted(folder.indexed, 'note')}, kept here for when it is out of reach. Choose which on the "
        "desktop."
    )
    icon = ft.Icon(ft.Icons.DESKTOP_WINDOWS_OUTLINED, color=ft.Colors.PRIMARY)
    return row_card(icon, [ft.Text("From your desktop", size=16), muted(about)], None)


def _folder(memory: Memory, folder: Folder, has_devices: bool) -> ft.Control:
    name, session = PurePath(folder.path).name or folder.path, memory.session
    about = f"She will stop reading {name}, and erase her copies of its text. Your files stay as they are."

    def remove() -> None:
        folders, replies = session.luna.notes.folders, ft.Checkbox("Erase replies that quote it", value=True)
        session.confirm_erasure(
            [ft.Text(about), replies],
            lambda: memory.change(lambda: folders.remove(folder.path, keep_replies=not replies.value)),
            "Remove this folder?",
            "Remove",
        )

    share = session.on(memory.change, session.luna.notes.folders.share, folder.path, not folder.shared)
    switch = ft.Switch(label="Copy to paired devices", value=folder.shared, on_change=share)
    return row_card(
        ft.Icon(ft.Icons.FOLDER_OUTLINED, color=ft.Colors.PRIMARY),
        [
            ft.Text(name, size=16),
            muted(
                f"{counted(folder.indexed, 'file')} read"
                + f" · {folder.skipped:,} skipped" * bool(folder.skipped)
            ),
            muted("A copy, kept by Luna" if folder.imported else folder.path, 11),
            problem(folder.problem) if folder.problem else None,
        ],
        icon_button(ft.Icons.CLOSE, f"Remove {name}", session.on(remove)),
        below=switch if has_devices or folder.shared else None,
    )


def add(memory: Memory) -> None:
    if memory.session.system.phone:
        about = (
            "Choose notes, or a zip of a whole vault. She keeps copies: add them again after you change them."
        )
        bring_in = memory.session.luna.notes.folders.bring_in
        return ask_for_files(
            memory.session,
            "Add notes",
            about,
            "Add",
            lambda paths: memory.change(bring_in, paths),
            several=True,
        )
    ask_for_path(
        memory.session,
        "Add notes",
        "Path of a folder or a zip",
        "Key files are skipped, and passwords that she recognises are masked.",
        "Add",
        lambda path: memory.change(memory.session.luna.notes.folders.add, path),
        folder=True,
    )
