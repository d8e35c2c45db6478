"""The message box."""

import flet as ft

from app.ui.chat.attach import pick_files, waiting_files
from app.ui.chat.state import Chat, Draft
from app.ui.parts import component, gutter, icon_button, muted, stack
from app.ui.voice.bar import VoiceBar


@component
def Composer(chat: Chat, draft: Draft, name: str, replying: bool, width: float) -> ft.Control:
    session = chat.session
    keyboard = not (session.page.platform and session.page.platform.is_mobile())
    latest: ft.MutableRef[ft.TextField] = ft.use_ref(None)

    async def focus() -> None:
        if latest.current and (keyboard or draft.editing):
            await latest.current.focus()

    async def send() -> None:
        await chat.send()
        await focus()

    ft.on_updated(session.on(focus), [draft.editing])
    box = latest.current = ft.TextField(
        draft.text(chat.id),
        hint_text=f"Message {name}",
        multiline=True,
        shift_enter=keyboard,
        min_lines=1,
        max_lines=7,
        autofocus=keyboard,
        enable_ime_personalized_learning=not session.luna.is_guest
        and session.luna.behaviour.get("keyboard") == "usual",
        border=ft.NoInputBorder(),
        content_padding=ft.Padding(0, 12, 4, 12),
        on_change=lambda event: chat.typed(event.control.value),
        on_submit=session.on(send),
        expand=True,
    )
    button = ft.FilledIconButton(
        ft.Icon(
            ft.Icons.STOP_ROUNDED if replying else ft.Icons.ARROW_UPWARD,
            semantics_label="Stop" if replying else "Send",
        ),
        on_click=session.on(chat.stop if replying else send),
        width=48,
        height=48,
    )
    editing = ft.Row(
        [
            ft.Container(
                muted("Editing. The old version is kept."), padding=ft.Padding.only(left=16), expand=True
            ),
            icon_button(ft.Icons.CLOSE, "Cancel editing", session.on(chat.edit, None)),
        ],
        visible=draft.editing is not None,
    )
    attach = icon_button(
        ft.Icons.ATTACH_FILE, "Attach a file", None if draft.editing else session.on(pick_files, chat)
    )
    dictate = icon_button(ft.Icons.MIC_NONE, "Dictate", session.on(chat.listener.start, False), size=22)
    side = gutter(width, 12)
    return ft.Container(
        stack(
            [
                editing,
                waiting_files(chat, draft),
                VoiceBar(session, chat.listener, chat.listener.ear, chat.speaker.reading, chat.stop),
                ft.Row(
                    [attach, box, dictate, button], spacing=0, vertical_alignment=ft.CrossAxisAlignment.END
                ),
            ],
            0,
        ),
        bgcolor=ft.Colors.SURFACE_CONTAINER_HIGH,
        border_radius=28,
        padding=4,
        margin=ft.Margin(side, 4, side, 12),
    )
