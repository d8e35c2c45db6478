"""Projects as cards, and their dialogs."""

from collections.abc import Sequence

import flet as ft

from app.ui.devices.apart import Conflicts
from app.ui.devices.state import Devices
from app.ui.parts import (
    Handler,
    component,
    empty_page,
    heading,
    icon_button,
    menu,
    muted,
    page_of,
    row_card,
    stack,
    tabs,
)
from app.ui.projects.state import NOTES, Board, Projects
from app.ui.session import Layout, Session
from engine import Project
from engine.memory.projects import Trial

_HEADINGS = {"paused": "Paused", "done": "Done"}


def projects_or_reminders(session: Session, chosen: str) -> ft.Control:
    return tabs({name: session.on(session.go, name.lower()) for name in ("Projects", "Reminders")}, chosen)


@component
def ProjectsScreen(projects: Projects, board: Board, devices: Devices, layout: Layout) -> ft.Control:
    on, rows, status = projects.session.on, list[ft.Control](), "active"
    for project, notes in board.projects:
        rows += [heading(_HEADINGS[project.status])] if project.status != status else []
        rows.append(_card(projects, project, notes, project.id == board.opened))
        status = project.status
    if board.has_more:
        rows.append(ft.TextButton("Show more", on_click=on(projects.more), height=48))
    about = (
        "Say “start a project called garden shed” in a chat, or add one here. She keeps it in mind until it "
        "is done."
    )
    return page_of(
        "Projects",
        layout.body_width,
        [Conflicts(devices, devices.apart, "project"), *rows]
        if rows
        else [empty_page(ft.Icons.FLAG_OUTLINED, "No projects yet", about, layout.height)],
        ft.FilledTonalButton("New", ft.Icons.ADD, on_click=on(_edit, projects), height=48),
        above=[projects_or_reminders(projects.session, "Projects")],
    )


def _labelled(label: str, text: str) -> ft.Control:
    return ft.Container(stack([muted(label, 12), ft.Text(text, size=15)], 0), padding=ft.Padding.only(top=6))


def _card(projects: Projects, project: Project, notes: Sequence[Trial], opened: bool) -> ft.Control:
    on, store = projects.session.on, projects.store

    def setting(status: str) -> Handler:
        return on(projects.change, lambda: store.change(project.id, status=status))

    async def strike(trial: Trial) -> None:
        await projects.change(lambda: store.strike(trial.id))
        projects.session.toast("Removed", on(projects.change, lambda: store.strike(trial.id, False)))

    def note(trial: Trial) -> ft.Control:
        words = stack(
            [
                _labelled(label, text)
                for label, text in (("Tried", trial.tried), ("Found", trial.found))
                if text
            ],
            0,
        )
        words.expand = True
        remove = icon_button(ft.Icons.CLOSE, f"Remove the note: {trial.words()}", on(strike, trial), size=16)
        return ft.Row([words, remove] if opened else [words], spacing=0)

    choices = [
        (ft.Icons.EDIT_OUTLINED, "Edit", on(_edit, projects, project)),
        *[(ft.Icons.NOTES, "Show and remove notes", on(projects.open, project.id))] * bool(notes),
        (ft.Icons.PAUSE, "Pause", setting("paused"))
        if project.status == "active"
        else (ft.Icons.PLAY_ARROW_OUTLINED, "Take it up again", setting("active")),
        (ft.Icons.DELETE_FOREVER_OUTLINED, "Erase for good", on(_erase, projects, project)),
    ]
    earlier = ft.Row([ft.TextButton("Show earlier notes", on_click=on(projects.open, project.id), height=48)])
    buttons: list[ft.Control] = [
        ft.TextButton("Add a note", on_click=on(_note, projects, project), height=48),
        ft.FilledTonalButton("Mark done", on_click=setting("done"), height=48),
    ]
    lines = [
        ft.Container(ft.Text(project.name, size=18), padding=ft.Padding.only(top=10)),
        _labelled("Goal", project.goal) if project.goal else None,
        earlier if len(notes) > NOTES and not opened else None,
        *map(note, notes if opened else notes[-NOTES:]),
        _labelled("Next step", project.next_step or "None yet") if project.status != "done" else None,
    ]
    return row_card(
        None,
        lines,
        menu(f"Options for {project.name}", choices),
        buttons if project.status != "done" else (),
        top=True,
    )


def _box(label: str, value: str = "", *, first: bool = False) -> ft.TextField:
    return ft.TextField(
        value,
        label=label,
        multiline=label != "Name",
        max_lines=4,
        autofocus=first,
        margin=ft.Margin.only(top=6),
    )


def _edit(projects: Projects, old: Project | None = None) -> None:
    name = _box("Name", old.name if old else "", first=True)
    goal, step = _box("Goal", old.goal if old else ""), _box("Next step", old.next_step if old else "")

    save_edit = projects.session.editing()

    def save() -> object:
        if old:
            # Only what was typed over, since another device may have changed the rest meanwhile.
            typed = {"name": name.value, "goal": goal.value, "next_step": step.value}
            changed = {key: text for key, text in typed.items() if text != getattr(old, key)}
            return save_edit(lambda: projects.store.change(old.id, **changed))
        return projects.store.add(name.value, goal.value, step.value)

    projects.session.dialog(
        "Edit project" if old else "New project", [name, goal, step], "Save", lambda: projects.change(save)
    )


def _note(projects: Projects, project: Project) -> None:
    tried, found, step = (
        _box("What I tried", first=True),
        _box("What I found"),
        _box("Next step", project.next_step),
    )

    save_edit = projects.session.editing()

    def save() -> None:
        store, changed = projects.store, None if step.value == project.next_step else step.value
        if changed is None or (tried.value + found.value).strip():
            save_edit(lambda: store.note(project.id, tried.value, found.value, next_step=changed))
        else:
            save_edit(lambda: store.change(project.id, next_step=changed))

    projects.session.dialog(project.name, [tried, found, step], "Save", lambda: projects.change(save))


def _erase(projects: Projects, project: Project) -> None:
    about = ft.Text(
        f"“{project.name}” and its notes will be removed for good, with her replies that quote them. "
        "What you wrote stays."
    )
    projects.session.confirm_erasure(
        [about], lambda: projects.change(lambda: projects.store.erase(project.id))
    )
