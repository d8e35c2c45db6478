"""The Chat screen: the conversation, with the list and the reply sheet beside it where there is room."""

from collections.abc import Sequence

import flet as ft

from app.ui.chat.composer import Composer
from app.ui.chat.conversations import Conversations
from app.ui.chat.messages import Messages
from app.ui.chat.sheet import Sheet
from app.ui.chat.state import Chat, Listing, Thread
from app.ui.devices.desktop import PLACES
from app.ui.devices.state import Devices, Reach
from app.ui.models.state import Shelf
from app.ui.parts import (
    Handler,
    component,
    empty_state,
    icon_button,
    logo,
    one_line,
    portrait,
    selectable,
    stack,
    top_bar,
)
from app.ui.session import Layout
from app.ui.theme import MUTED, PANEL
from engine.persona.persona import Persona

_LIST_WIDTH, _SHEET_WIDTH, _LEAST_CHAT = 290, 420, 560
_COMMANDS = ("Remember that my name is …", "Remind me to stretch in an hour")
_OPENERS = (
    "Remind me to stretch in an hour",
    "Explain why the moon has phases",
    "Write a short poem about rain",
)


@component
def ChatScreen(
    chat: Chat, thread: Thread, listing: Listing, shelf: Shelf, devices: Devices, reach: Reach, layout: Layout
) -> ft.Control:
    width, turn = layout.body_width, thread.inspected
    sheet = Sheet(chat, turn, key=turn.id) if turn else None
    beside = sheet is not None and width >= _LEAST_CHAT + _SHEET_WIDTH
    width -= _SHEET_WIDTH * beside
    with_list = width >= _LEAST_CHAT + _LIST_WIDTH
    width -= _LIST_WIDTH * with_list
    ft.use_dialog(
        ft.BottomSheet(
            ft.Container(sheet, height=layout.height * 0.92),
            scrollable=True,
            bgcolor=PANEL,
            on_dismiss=chat.session.on(chat.inspect, None),
        )
        if sheet and not beside
        else None
    )
    if listing.covering and not with_list:
        return Conversations(chat, listing, chat.id, None)
    body = Messages(chat, thread, width) if thread.items else _greeting(chat, shelf, reach)
    conversation = ft.Column(
        [
            _bar(chat, shelf, devices, with_list),
            ft.Container(body, expand=True),
            Composer(chat, chat.draft, _name(thread), thread.replying and not thread.checking, width),
        ],
        spacing=0,
        expand=True,
        key="conversation",
    )
    # Always three panes, so that the message box is not made afresh when one opens or closes.
    panes: list[ft.Control] = [
        ft.Container(
            Conversations(chat, listing, chat.id, _LIST_WIDTH) if with_list else None,
            width=_LIST_WIDTH * with_list,
        ),
        conversation,
        ft.Container(sheet if beside else None, width=_SHEET_WIDTH * beside, bgcolor=PANEL),
    ]
    return ft.Row(panes, spacing=0, expand=True, vertical_alignment=ft.CrossAxisAlignment.STRETCH)


def _name(thread: Thread) -> str:
    return thread.persona.title if thread.persona else "Luna"


def _lent(shelf: Shelf, reach: Reach) -> bool:
    """Whether the next reply should be the desktop's."""
    if reach.desktop is None or reach.thinking == "device":
        return False
    return reach.thinking == "desktop" or shelf.current is None or not reach.desktop.away


def _where(shelf: Shelf, reach: Reach) -> str:
    model, desktop = shelf.current, reach.desktop
    if desktop and _lent(shelf, reach):
        there = " · on ".join(filter(None, (reach.model_title, desktop.name)))
        return f"{desktop.name} is out of reach" if desktop.away else there
    if model is None:
        return shelf.fetching_chat.words if shelf.fetching_chat else "No model yet"
    if model.server:
        return " · on ".join(dict.fromkeys((model.title, model.server.host)))
    return f"{model.title}{' (tiny model)' if model.starter else ''} · on this device"


def _bar(chat: Chat, shelf: Shelf, devices: Devices, with_list: bool) -> ft.Control:
    on, conversation, reach = chat.session.on, chat.thread.conversation, devices.reach
    persona = chat.thread.persona
    where = f"{persona.title} · {_where(shelf, reach)}" if persona and conversation else _where(shelf, reach)
    places = ft.PopupMenuButton(
        ft.Container(
            ft.Icon(
                ft.Icons.DESKTOP_WINDOWS_OUTLINED if _lent(shelf, reach) else ft.Icons.SMARTPHONE,
                size=22,
                color=MUTED,
            ),
            width=48,
            height=48,
        ),
        tooltip="Where she thinks",
        items=[
            ft.PopupMenuItem(label, checked=name == reach.thinking, on_click=on(devices.think, name))
            for name, (label, _) in PLACES.items()
        ],
    )

    def show_list() -> None:
        chat.listing.covering, chat.thread.inspected = True, None

    titles = stack(
        [
            one_line(conversation.title if conversation else _name(chat.thread), 18),
            one_line(where, 12, MUTED),
        ],
        0,
    )
    titles.expand = True
    return top_bar(
        None if with_list else icon_button(ft.Icons.MENU, "Conversations", on(show_list), size=24),
        ft.Container(portrait(persona, 36), padding=ft.Padding.only(right=10))
        if persona and persona.picture
        else None,
        titles,
        places if reach.desktop and not chat.session.luna.is_guest else None,
        icon_button(ft.Icons.GRAPHIC_EQ, "Talk hands-free", on(chat.listener.start, True), size=22),
        icon_button(ft.Icons.ADD_COMMENT_OUTLINED, "New conversation", on(chat.open, None), size=22),
        inset=24 if with_list else 4,
    )


def _opening(persona: Persona) -> ft.Control:
    parts = [portrait(persona, 96), ft.Text(persona.title, size=22), selectable(persona.greeting, 16)]
    column = ft.Container(stack(parts, 12, centred=True), width=560, padding=24)
    return ft.Column(
        [column],
        scroll=ft.ScrollMode.AUTO,
        alignment=ft.MainAxisAlignment.CENTER,
        horizontal_alignment=ft.CrossAxisAlignment.CENTER,
    )


def _greeting(chat: Chat, shelf: Shelf, reach: Reach) -> ft.Control:
    on = chat.session.on
    if shelf.current is None and not _lent(shelf, reach):
        if shelf.fetching_chat:
            about = "Until it is here she can take facts and reminders, such as these."
            return empty_state(
                logo(72), "Her model is on its way", about, _openers(chat.suggest, chat, _COMMANDS)
            )
        choose = ft.FilledButton("Choose a model", on_click=on(chat.session.go, "models"), height=48)
        return empty_state(
            logo(72), "Luna needs a model", "It is what she thinks with. It runs here.", choose
        )
    if persona := chat.thread.persona:
        if persona.greeting:
            return _opening(persona)
        return empty_state(portrait(persona, 72), persona.title, persona.about)
    server = shelf.current and shelf.current.server
    stays = f"goes to {server.host}" if server else "stays on your own devices"
    about = f"What you say {stays}. Tap any reply to see how sure I was."
    return empty_state(logo(72), "What’s on your mind?", about, _openers(chat.send, chat, _OPENERS))


def _openers(use: Handler, chat: Chat, texts: Sequence[str]) -> ft.Control:
    look = ft.ButtonStyle(color=MUTED, side=ft.BorderSide(1, ft.Colors.OUTLINE_VARIANT), padding=4)
    buttons = [
        ft.OutlinedButton(
            ft.Container(ft.Text(text, text_align=ft.TextAlign.CENTER), padding=12),
            on_click=chat.session.on(use, text),
            style=look,
            width=300,
        )
        for text in texts
    ]
    return stack(buttons, centred=True)
