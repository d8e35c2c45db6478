"""Her steps in a chat: the tools that she used, what they changed, and what she asks leave to do."""

import json
from collections.abc import Sequence

import flet as ft

from app.ui.parts import Handler, card, muted, selectable, stack
from app.ui.session import Session
from app.ui.theme import MUTED, PANEL, style
from engine import Action, Approval
from engine.types import ToolUse

_NAMES = {
    "get_datetime": "Calendar",
    "calculate": "Calculator",
    "set_reminder": "Set a reminder",
    "list_reminders": "Read the reminders",
    "change_reminder": "Change a reminder",
    "web_search": "Web search",
    "read_file": "Read a file",
    "edit_file": "Edit a file",
    "introspect": "Her own measurements",
    "self_status": "Her status",
    "remember_fact": "Remember",
    "update_fact": "Update a fact",
    "forget_fact": "Forget",
    "search_history": "Search past chats",
    "search_notes": "Search your notes",
    "update_project": "Update a project",
    "reflect_now": "Reflect",
    "work_out": "Step by step",
}
_STATUS = {"done": "", "failed": " (failed)", "refused": " (not allowed)"}
_SHORT_DETAIL = 400


def title(name: str) -> str:
    return _NAMES.get(name) or name.replace("_", " ").capitalize()


def doing(name: str) -> str:
    own = {
        "check": "Let me check…",
        "retry": "Trying that again…",
        "fallback": "The desktop dropped out. Carrying on here…",
    }
    return "Working…" if name in ("", "nudge", "choosing") else own.get(name) or f"{title(name)}…"


def used(tools: Sequence[ToolUse]) -> ft.Control | None:
    if not tools:
        return None
    words = muted(" · ".join(dict.fromkeys(title(use.name) + _STATUS[use.status] for use in tools)))
    words.expand = True
    return ft.Container(
        ft.Row([ft.Icon(ft.Icons.BUILD_OUTLINED, size=14, color=MUTED), words]),
        padding=ft.Padding.only(bottom=4),
    )


def use_card(use: ToolUse) -> ft.Control:
    given = "\n".join(
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in use.arguments.items()
    )
    lines = [
        ft.Text(title(use.name) + _STATUS[use.status], size=15),
        muted(given[:1000]) if given else None,
        selectable(use.result),
    ]
    return ft.Container(
        stack(lines, 4), bgcolor=ft.Colors.SURFACE_CONTAINER_HIGH, border_radius=12, padding=12
    )


def action_card(action: Action, undo: Handler) -> ft.Control:
    sign = ft.Icon(
        ft.Icons.UNDO if action.undone else ft.Icons.CHECK_CIRCLE_OUTLINE,
        size=20,
        color=MUTED if action.undone else ft.Colors.PRIMARY,
    )
    struck = ft.TextStyle(decoration=ft.TextDecoration.LINE_THROUGH) if action.undone else None
    return ft.Container(
        ft.Row(
            [
                sign,
                ft.Text(action.text, color=MUTED, style=struck, expand=True),
                ft.TextButton(
                    "Undone" if action.undone else "Undo", on_click=undo, disabled=action.undone, height=48
                ),
            ]
        ),
        bgcolor=PANEL,
        border_radius=14,
        padding=ft.Padding(12, 4, 4, 4),
        margin=ft.Margin.only(top=6),
    )


def approval_card(session: Session, approval: Approval) -> ft.Control:
    """All of the detail is there to read, however long."""
    inks = {
        "+": ft.Colors.with_opacity(0.2, ft.Colors.GREEN),
        "-": ft.Colors.with_opacity(0.2, ft.Colors.RED),
    }
    lines = approval.detail.splitlines(keepends=True)
    spans = [ft.TextSpan(line, ft.TextStyle(bgcolor=inks.get(line[0]))) for line in lines]
    text = ft.Text(spans=spans, style=style(13, family="monospace", height=1.4))
    long = len(lines) > 10 or len(approval.detail) > _SHORT_DETAIL
    detail = ft.Column([text], scroll=ft.ScrollMode.ALWAYS, height=220) if long else text
    buttons: list[ft.Control] = [
        ft.FilledButton("Allow once", on_click=session.on(approval.answer, "once"), height=48),
        ft.FilledTonalButton("Always", on_click=session.on(approval.answer, "always"), height=48),
        ft.TextButton("No", on_click=session.on(approval.answer, "no"), height=48),
    ]
    return card(
        ft.Text(approval.title, size=16),
        ft.Container(detail, bgcolor=ft.Colors.SURFACE, border_radius=10, padding=12),
        muted(f"Always means: {approval.always}. No answer in two minutes means no."),
        ft.Row(buttons, wrap=True),
    )
