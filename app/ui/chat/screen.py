"""The Chat screen: the conversation, with the list and the reply sheet beside it where there is room."""

import flet as ft

from app.ui.chat.composer import Composer
from app.ui.chat.conversations import Conversations
from app.ui.chat.messages import Messages
from app.ui.chat.sheet import Sheet
from app.ui.chat.state import Chat, Listing, Thread
from app.ui.models.state import Shelf
from app.ui.parts import component, empty_state, icon_button, logo, one_line, stack, top_bar
from app.ui.session import Layout
from app.ui.theme import MUTED, PANEL

_LIST_WIDTH, _SHEET_WIDTH, _LEAST_CHAT = 290, 420, 560
_OPENERS = (
    "Remind me to stretch in an hour",
    "Explain why the moon has phases",
    "Write a short poem about rain",
)


@component
def ChatScreen(chat: Chat, thread: Thread, listing: Listing, shelf: Shelf, layout: Layout) -> ft.Control:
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
    body = Messages(chat, thread, width) if thread.items else _greeting(chat, shelf)
    conversation = ft.Column(
        [
            _bar(chat, shelf, with_list),
            ft.Container(body, expand=True),
            Composer(chat, chat.draft, thread.replying and not thread.checking, width),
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


def _bar(chat: Chat, shelf: Shelf, with_list: bool) -> ft.Control:
    on, conversation, model = chat.session.on, chat.thread.conversation, shelf.current
    where = "No model yet"
    if model:
        where = f"{model.title}{' (tiny model)' if model.starter else ''} · on this device"

    def show_list() -> None:
        chat.listing.covering, chat.thread.inspected = True, None

    titles = stack(
        [one_line(conversation.title if conversation else "Luna", 18), one_line(where, 12, MUTED)], 0
    )
    titles.expand = True
    return top_bar(
        None if with_list else icon_button(ft.Icons.MENU, "Conversations", on(show_list), size=24),
        titles,
        icon_button(ft.Icons.ADD_COMMENT_OUTLINED, "New conversation", on(chat.open, None), size=22),
        inset=24 if with_list else 4,
    )


def _greeting(chat: Chat, shelf: Shelf) -> ft.Control:
    on = chat.session.on
    if shelf.current is None:
        choose = ft.FilledButton("Choose a model", on_click=on(chat.session.go, "models"), height=48)
        return empty_state(
            logo(72), "Luna needs a model", "It is what she thinks with. It runs here.", choose
        )
    openers = [
        ft.OutlinedButton(
            text,
            on_click=on(chat.send, text),
            style=ft.ButtonStyle(color=MUTED, side=ft.BorderSide(1, ft.Colors.OUTLINE_VARIANT)),
            height=48,
            width=300,
        )
        for text in _OPENERS
    ]
    about = "What you say stays on this device. Tap any reply to see how sure I was."
    return empty_state(logo(72), "What’s on your mind?", about, stack(openers, centred=True))
