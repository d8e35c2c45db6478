"""The messages of a conversation."""

import flet as ft

from app.ui.chat.attach import file_card
from app.ui.chat.review import line
from app.ui.chat.sources import chat_chip, drawn_on, source_chips, without_naming
from app.ui.chat.state import PAGE, Chat, Item, Live, Thread
from app.ui.chat.steps import action_card, approval_card, used
from app.ui.markdown import as_markdown, markdown
from app.ui.parts import Handler, component, gutter, icon_button, muted, present, problem, selectable, stack
from app.ui.theme import AMBER, BAND_COLOURS, MUTED
from app.ui.voice.speaker import Reading
from engine import Message
from engine.language.numbers import counted
from engine.persona.emphasis import doubts, marked
from engine.review.confidence import band, likely_right, percent
from engine.types import answer_span

_ENDINGS = {
    "stopped": "You stopped her here.",
    "length": "She ran out of room here.",
    "interrupted": "She was cut short here.",
}
_LONG_MESSAGE = 1200


@component
def Messages(chat: Chat, thread: Thread, width: float) -> ft.Control:
    """Newest first in a reversed list, which keeps a growing reply in view."""
    side, on = gutter(width), chat.session.on
    rows: list[ft.Control] = []
    if thread.has_earlier:
        earlier = ft.TextButton("Show earlier messages", on_click=on(lambda: chat.more(messages=PAGE)))
        rows.append(ft.Row([earlier], alignment=ft.MainAxisAlignment.CENTER, key="earlier"))
    for before, item in zip([None, *thread.items], thread.items, strict=False):
        passed_over = before and before.message.role == item.message.role == "user" and before.message.text
        if before and passed_over and not thread.replying:
            rows.append(_unanswered(chat, before.message))
        if item.message.erased or (item.message.role == "user" and not item.message.text):
            whole = item.message.role == "user"
            gone = muted("An erased turn" if whole else "An erased reply", centred=True)
            if whole or before is None or before.message.text:
                rows.append(ft.Container(gone, padding=12, key=item.message.id))
        elif item.message.role == "user":
            rows.append(Said(chat, item, (width - 2 * side) * 0.15, key=item.message.id))
        else:
            rows.append(Answered(chat, item, key=item.message.id))
    last = thread.items[-1].message if thread.items else None
    if thread.replying:
        rows.append(Writing(chat, chat.live, key="writing"))
    elif thread.found:
        latest = ft.FilledTonalButton(
            "Go to the latest", ft.Icons.ARROW_DOWNWARD, on_click=on(chat.open, chat.id), height=48
        )
        rows.append(ft.Row([latest], alignment=ft.MainAxisAlignment.CENTER, key="latest"))
    elif last and ((last.role == "user" and last.text) or thread.failure):
        rows.append(_unanswered(chat, last, thread.failure))
    return ft.ListView(rows[::-1], reverse=True, spacing=4, padding=ft.Padding(side, 8, side, 8), expand=True)


def _unanswered(chat: Chat, message: Message, failure: str = "") -> ft.Control:
    why = problem(failure) if failure else muted("She has not answered this.", 14)
    retry = chat.session.on(chat.retry, message.id)
    again = ft.FilledTonalButton("Try again", ft.Icons.REFRESH, on_click=retry, height=48)
    return ft.Container(stack([why, ft.Row([again])]), key=f"unanswered {message.id}")


@component
def Said(chat: Chat, item: Item, indent: float) -> ft.Control:
    whole, set_whole = ft.use_state(False)
    message, on = item.message, chat.session.on
    cut = len(message.text) > _LONG_MESSAGE and not whole
    text = f"{message.text[: _LONG_MESSAGE // 2]}…" if cut else message.text
    bubble = ft.Container(
        selectable(text, 16, ft.Colors.ON_PRIMARY_CONTAINER),
        bgcolor=ft.Colors.PRIMARY_CONTAINER,
        border_radius=ft.BorderRadius(20, 20, 20, 6),
        padding=ft.Padding.symmetric(vertical=10, horizontal=16),
        margin=ft.Margin.only(left=indent),
    )
    actions = [
        ft.TextButton("Show all", on_click=lambda: set_whole(True)) if cut else None,
        _versions(chat, item),
        icon_button(ft.Icons.CONTENT_COPY, "Copy message", on(chat.session.copy, message.text), size=16),
        icon_button(ft.Icons.EDIT_OUTLINED, "Edit message", on(chat.edit, message), size=17),
    ]
    return ft.Column(
        [
            *(ft.Container(file_card(each.name), margin=ft.Margin.only(bottom=4)) for each in item.files),
            bubble,
            ft.Row(present(actions), spacing=0, tight=True),
        ],
        spacing=0,
        horizontal_alignment=ft.CrossAxisAlignment.END,
    )


@component
def Answered(chat: Chat, item: Item) -> ft.Control:
    message, on = item.message, chat.session.on
    inspect = on(chat.inspect, message.id)
    end = answer_span(message.text, message.answer)[1]
    said, hedge = message.text[:end], message.text[end:]
    doubtful = doubts(message.text, message.claims)
    text = as_markdown(message.text) if message.by_code else marked(said, message.emphasis + doubtful)
    if not message.hedged:  # what follows is code's: a warning, a question or a quotation
        text, hedge = text + as_markdown(without_naming(hedge, message.sources)), ""
    flags = len({flag["name"] for flag in message.flags})
    ending = _ENDINGS.get(message.finish or "") or ("" if message.text else "She said nothing.")
    actions = [
        _mark(message, inspect) if message.by_code or (message.model and message.text) else None,
        _flags(flags, inspect) if flags else None,
        icon_button(ft.Icons.CONTENT_COPY, "Copy reply", on(chat.session.copy, message.text), size=16),
        ReadAloud(chat, chat.speaker.reading, message) if message.text else None,
        icon_button(ft.Icons.REFRESH, "Answer again", on(chat.retry, message.id))
        if message.parent and not (message.by_code and message.tools)
        else None,
        _versions(chat, item),
        ft.Container(muted(item.where, 12), padding=ft.Padding(6, 15, 0, 15)) if item.where else None,
    ]
    return stack(
        [
            Thoughts(message.thinking, False) if message.thinking else None,
            None if message.by_code else used(message.tools),
            markdown(chat.session, text, inspect, doubts=bool(doubtful)) if text else None,
            source_chips(
                chat.session,
                drawn_on(message.sources, said),
                [chat_chip(chat, each) for each in item.earlier],
            ),
            *(
                action_card(action, on(chat.change, chat.session.luna.actions.undo, action.id))
                for action in item.actions
            ),
            muted(ending) if ending else None,
            _hedge(hedge.strip()) if hedge.strip() else None,
            ft.Row(present(actions), spacing=0, wrap=True, run_spacing=0),
        ],
        2,
    )


@component
def ReadAloud(chat: Chat, reading: Reading, message: Message) -> ft.Control:
    on, voice = chat.session.on, chat.speaker
    if reading.reply == message.id:
        return icon_button(ft.Icons.STOP_CIRCLE_OUTLINED, "Stop reading", on(voice.hush), size=18)
    return icon_button(
        ft.Icons.VOLUME_UP_OUTLINED, "Read aloud", on(voice.read, message.id, message.text), size=18
    )


@component
def Writing(chat: Chat, live: Live) -> ft.Control:
    waiting = ft.Row(
        [ft.ProgressRing(width=14, height=14, stroke_width=2), muted(live.status, 14)], height=48
    )
    return stack(
        [
            Thoughts(live.thinking, not live.text) if live.thinking else None,
            markdown(chat.session, live.text) if live.text else None,
            approval_card(chat.session, live.approval)
            if live.approval
            else ft.Container(height=48)
            if live.text and not live.checking
            else waiting,
        ],
        2,
    )


@component
def Thoughts(text: str, going_on: bool) -> ft.Control:
    shown, set_shown = ft.use_state(False)
    toggle = ft.TextButton(
        "Thinking…" if going_on else "Hide thinking" if shown else "Show thinking",
        ft.Icons.EXPAND_LESS if shown else ft.Icons.EXPAND_MORE,
        on_click=lambda: set_shown(not shown),
        style=ft.ButtonStyle(color=MUTED, padding=ft.Padding.only(right=12)),
        height=48,
    )
    body = ft.Container(
        selectable(text, color=MUTED),
        border=ft.Border.only(left=ft.BorderSide(2, ft.Colors.OUTLINE_VARIANT)),
        padding=ft.Padding.only(left=12),
        margin=ft.Margin.only(left=8, bottom=10),
    )
    return stack([ft.Row([toggle]), body if shown else None], 0)


def ring(p: float, size: float) -> ft.Control:
    dial = ft.ProgressRing(
        p,
        width=size,
        height=size,
        stroke_width=size / 7,
        color=BAND_COLOURS[band(p)],
        bgcolor=ft.Colors.OUTLINE_VARIANT,
    )
    return ft.Semantics(content=dial, exclude_semantics=True)


def _mark(message: Message, on_click: Handler) -> ft.Control:
    confidence = message.confidence
    label, icon = ("By code", ft.Icons.RULE) if message.by_code else ("Not measured", ft.Icons.HELP_OUTLINE)
    sign = ft.Icon(icon, size=16, color=ft.Colors.PRIMARY)
    if message.factual and message.risk is not None:
        confidence, label = 1 - message.risk, likely_right(message.risk, rough=not message.fit)
    elif confidence is not None:
        label = f"{percent(confidence)} sure"
    button = ft.TextButton(
        ft.Row([sign if confidence is None else ring(confidence, 14), muted(label)], spacing=8, tight=True),
        on_click=on_click,
        style=ft.ButtonStyle(padding=ft.Padding.only(left=2, right=10)),
        height=48,
    )
    return ft.Semantics(
        content=button, label=label, button=True, container=True, exclude_semantics=True, on_tap=on_click
    )


def _hedge(words: str) -> ft.Control:
    return ft.Container(
        line(ft.Icons.HELP_OUTLINE, AMBER, ft.Text(words, size=15)), padding=ft.Padding.only(top=8)
    )


def _flags(count: int, on_click: Handler) -> ft.Control:
    style = ft.ButtonStyle(
        color=MUTED, icon_color=AMBER, icon_size=16, padding=ft.Padding.symmetric(horizontal=8)
    )
    return ft.TextButton(
        muted(counted(count, "flag")), ft.Icons.FLAG_OUTLINED, on_click=on_click, style=style, height=48
    )


def _versions(chat: Chat, item: Item) -> ft.Control | None:
    if len(item.versions) < 2:
        return None
    at = item.versions.index(item.message.id)
    before, after = (
        chat.session.on(chat.show_version, item.versions[index]) if 0 <= index < len(item.versions) else None
        for index in (at - 1, at + 1)
    )
    return ft.Row(
        [
            icon_button(ft.Icons.CHEVRON_LEFT, "Previous version", before),
            muted(f"{at + 1}/{len(item.versions)}"),
            icon_button(ft.Icons.CHEVRON_RIGHT, "Next version", after),
        ],
        spacing=0,
        tight=True,
    )
