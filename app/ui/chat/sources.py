"""What a reply drew on: the notes and chats under it, and in its sheet the facts too."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import flet as ft

from app.ui.chat.review import line
from app.ui.chat.state import Chat
from app.ui.parts import Handler, heading, muted, selectable, stack
from app.ui.session import Session
from app.ui.theme import MUTED
from engine import Message, Passage, Turn
from engine.language.words import stems
from engine.types import ATTACHED

_GONE = "That note has been removed or moved, so she no longer keeps the passage."


def _passages(sources: Sequence[dict[str, Any]]) -> dict[str, list[Passage]]:
    named: dict[str, list[Passage]] = {}
    for source in sources:
        passage = Passage(source["path"], source["page"], source["text"])
        named.setdefault(passage.name, []).append(passage)
    return named


def drawn_on(sources: Sequence[dict[str, Any]], reply: str) -> list[dict[str, Any]]:
    """Of all that she was given, those that share the most words with her reply."""
    said = stems(reply)
    shared = [len(said & stems(each["text"])) for each in sources]
    return [
        each
        for each, count in zip(sources, shared, strict=True)
        if 2 * count >= max(shared) or not each["text"]
    ]


def _place(passage: Passage) -> str:
    return "Attached to this chat" if passage.path.startswith(ATTACHED) else passage.path


def without_naming(after: str, sources: Sequence[dict[str, Any]]) -> str:
    """What follows her answer, less a last paragraph that only names a note, since that has its button."""
    rest, _, last = after.rpartition("\n\n")
    names = (Passage(each["path"], each["page"], "").name for each in sources)
    return rest if last.endswith(tuple(f" {name}." for name in names)) else after


def _chip(name: str, icon: ft.IconData, show: Handler) -> ft.Control:
    return ft.OutlinedButton(
        ft.Text(name, size=13, max_lines=1, overflow=ft.TextOverflow.ELLIPSIS),
        icon,
        on_click=show,
        style=ft.ButtonStyle(
            side=ft.BorderSide(1, ft.Colors.OUTLINE_VARIANT),
            shape=ft.RoundedRectangleBorder(radius=12),
            padding=ft.Padding.symmetric(horizontal=12),
        ),
        height=48,
    )


def chat_chip(chat: Chat, said: Message) -> ft.Control:
    then = datetime.fromisoformat(said.time)
    name = f"Our chat of {then.day} {then:%b %Y}"
    return _chip(name, ft.Icons.FORUM_OUTLINED, chat.session.on(chat.open_at, said.id))


def source_chips(
    session: Session, sources: Sequence[dict[str, Any]], chats: Sequence[ft.Control] = ()
) -> ft.Control | None:
    def show(name: str, passages: list[Passage]) -> None:
        texts = [selectable(each.text, 15) if each.text else muted(_GONE, 15) for each in passages]
        parts = zip(texts, (muted(_place(each), 12) for each in passages), strict=True)
        session.notice(name, [part for pair in parts for part in pair])

    buttons = [
        _chip(name, ft.Icons.DESCRIPTION_OUTLINED, session.on(show, name, passages))
        for name, passages in _passages(sources).items()
    ]
    buttons += chats
    return (
        ft.Container(ft.Row(buttons, wrap=True, run_spacing=4), padding=ft.Padding.only(top=6))
        if buttons
        else None
    )


def told(session: Session, turn: Turn) -> Iterator[ft.Control]:
    if turn.facts or turn.sources or turn.told:
        facts = (line(ft.Icons.BOOKMARK_BORDER, MUTED, ft.Text(text)) for text in turn.facts)
        learned = (
            line(ft.Icons.AUTO_AWESOME, MUTED, ft.Text(each["text"]), muted(f"Her own {each['kind']}", 12))
            for each in turn.told
        )
        yield stack(
            [heading("What she had to go on"), *facts, *learned, source_chips(session, turn.sources)], 10
        )
