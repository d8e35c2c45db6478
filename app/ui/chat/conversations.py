"""The list of conversations, and the bin."""

from datetime import datetime

import flet as ft

from app.ui.chat.state import PAGE, Chat, Listing
from app.ui.parts import component, empty_state, icon_button, menu, muted, one_line, stack, top_bar
from app.ui.search_box import SearchBox
from app.ui.theme import MUTED, PANEL
from engine import Conversation, Exchange
from engine.language.words import excerpt


@component
def Conversations(chat: Chat, listing: Listing, current: str | None, width: float | None) -> ft.Control:
    """With no width it covers the chat."""
    on = chat.session.on
    back = None
    if listing.binned:
        back = icon_button(ft.Icons.ARROW_BACK, "Back to conversations", on(chat.show_bin, False), size=24)
    elif width is None:
        back = icon_button(
            ft.Icons.ARROW_BACK, "Back to chat", on(setattr, listing, "covering", False), size=24
        )
    bar = top_bar(
        back,
        ft.Text("Bin" if listing.binned else "Conversations", size=18, expand=True),
        None
        if listing.binned
        else icon_button(ft.Icons.DELETE_OUTLINE, "Open the bin", on(chat.show_bin, True)),
        inset=4 if back else 20,
    )
    rows = [Row(chat, each, each.id == current, key=each.id) for each in listing.conversations]
    if listing.has_more:
        rows.append(
            ft.TextButton("Show older", on_click=on(lambda: chat.more(conversations=PAGE)), key="more")
        )
    if listing.query and not listing.binned:
        nothing = ft.Container(muted("Nothing matches that.", 15, centred=True), padding=24)
        named = [Row(chat, each, each.id == current, key=each.id) for each in listing.named]
        rows = [*named, *(_hit(chat, each) for each in listing.hits)] or [nothing]
    box = SearchBox(chat.session, "Search chats", listing.query, chat.search)
    search = ft.Container(box, padding=ft.Padding(12, 0, 12, 8), visible=bool(rows) and not listing.binned)
    if rows:
        body: ft.Control = ft.ListView(rows, spacing=2, padding=ft.Padding(8, 0, 8, 8), expand=True)
    elif listing.binned:
        about = "Deleted conversations wait here until you erase them."
        body = empty_state(ft.Icon(ft.Icons.DELETE_OUTLINE, size=36, color=MUTED), "The bin is empty", about)
    else:
        about = "Your conversations will be listed here."
        body = empty_state(ft.Icon(ft.Icons.FORUM_OUTLINED, size=36, color=MUTED), "Nothing yet", about)
    return ft.Container(
        ft.Column([bar, search, body], spacing=0),
        bgcolor=PANEL if width else None,
        width=width,
        expand=not width,
    )


@component
def Row(chat: Chat, conversation: Conversation, current: bool) -> ft.Control:
    on, store = chat.session.on, chat.session.luna.conversations
    if conversation.binned:
        actions = [
            (
                ft.Icons.RESTORE_FROM_TRASH_OUTLINED,
                "Restore",
                on(chat.change, store.restore, conversation.id),
            ),
            (ft.Icons.DELETE_FOREVER_OUTLINED, "Erase for good", on(_erase, chat, conversation)),
        ]
    else:
        actions = [
            (ft.Icons.EDIT_OUTLINED, "Rename", on(_rename, chat, conversation)),
            (ft.Icons.DELETE_OUTLINE, "Delete", on(_delete, chat, conversation)),
        ]
    return ft.ListTile(
        title=one_line(conversation.title, 15),
        subtitle=one_line(when(conversation.updated, chat.session.luna.clock()), 12, MUTED),
        trailing=menu("Conversation options", actions),
        on_click=None if conversation.binned else on(chat.open, conversation.id),
        selected=current,
        selected_tile_color=ft.Colors.SECONDARY_CONTAINER,
        selected_color=ft.Colors.ON_SECONDARY_CONTAINER,
        shape=ft.RoundedRectangleBorder(radius=14),
        content_padding=ft.Padding.only(left=12),
        min_height=56,
    )


def _hit(chat: Chat, hit: Exchange) -> ft.Control:
    message = hit.message
    about = f"{'You' if message.role == 'user' else 'Luna'} · {when(message.time, chat.session.luna.clock())}"
    before, after = (
        one_line(excerpt(each.text, "", 120), 13, MUTED) if each else None for each in (hit.before, hit.after)
    )
    text = ft.Text(excerpt(message.text, chat.listing.query, 160), size=15)
    return ft.Container(
        stack([ft.Text(about, size=12, color=ft.Colors.PRIMARY), before, text, after], 4),
        on_click=chat.session.on(chat.open_at, message.id),
        ink=True,
        border_radius=14,
        padding=12,
        key=message.id,
    )


def when(time: str, now: datetime) -> str:
    then = datetime.fromisoformat(time).astimezone(now.tzinfo)
    days = (now.date() - then.date()).days
    if 0 <= days < 7:
        return f"{('Today', 'Yesterday')[days] if days < 2 else then.strftime('%A')}, {then:%H:%M}"
    return f"{then.day} {then:%B %Y}"


def _rename(chat: Chat, conversation: Conversation) -> None:
    store, save_edit = chat.session.luna.conversations, chat.session.editing()
    box = ft.TextField(conversation.title, label="Name", autofocus=True, margin=ft.Margin.only(top=6))

    def rename() -> None:
        if box.value != conversation.title:
            save_edit(lambda: store.rename(conversation.id, box.value))

    box.on_submit = chat.session.dialog("Rename conversation", [box], "Save", lambda: chat.change(rename))
    box.update()


async def _delete(chat: Chat, conversation: Conversation) -> None:
    luna, showing = chat.session.luna, chat.id == conversation.id
    if reply := luna.replying(conversation.id):
        reply.stop()

    async def undo() -> None:
        await chat.change(luna.conversations.restore, conversation.id)
        if showing and chat.id is None:
            await chat.open(conversation.id)

    await chat.change(luna.conversations.delete, conversation.id)
    chat.session.toast("Moved to the bin", chat.session.on(undo))


def _erase(chat: Chat, conversation: Conversation) -> None:
    erase = chat.session.luna.conversations.erase
    about = ft.Text(
        f"“{conversation.title}” will be removed from all your devices, with her notes on it, her "
        "suggestions from it and her replies that quote it. This cannot be undone."
    )
    stays = ft.Text("Facts that you told her or confirmed stay, as do reminders and projects.")
    chat.session.confirm_erasure([about, stays], lambda: chat.change(erase, conversation.id))
