"""Above the message box: that the microphone is on, and which words she is unsure that she heard."""

import flet as ft

from app.ui.parts import Handler, component, icon_button, muted, present, stack
from app.ui.session import Session
from app.ui.theme import doubtful_style
from app.ui.voice.listener import Ear, Listener
from app.ui.voice.speaker import Reading
from engine.voice.voice import DOUBTFUL


@component
def VoiceBar(
    session: Session, listener: Listener, ear: Ear, reading: Reading, stop_her: Handler
) -> ft.Control:
    if ear.status:
        return _listening(session, listener, ear, session.on(stop_her) if reading.reply else None)
    if ear.download:
        now = ear.download.progress
        bar = ft.ProgressBar(now.share if now and now.share else None, border_radius=2)
        return ft.Container(stack([bar, muted(ear.download.words)]), padding=ft.Padding(16, 14, 16, 0))
    if reading.reply:
        stop = ft.TextButton(
            "Stop speaking", ft.Icons.STOP_CIRCLE_OUTLINED, on_click=session.on(stop_her), height=48
        )
        return ft.Row([stop])
    if not any(each.p < DOUBTFUL for each in ear.words):
        return ft.Container(visible=False)
    spans = [
        span
        for each in ear.words
        for span in (
            ft.TextSpan(" " * each.text.startswith(" ")),
            ft.TextSpan(each.text.strip(), doubtful_style() if each.p < DOUBTFUL else None),
        )
    ]
    doubts = ", ".join(each.text.strip() for each in ear.words if each.p < DOUBTFUL)
    heard = ft.Text(spans=spans[1:], size=14, max_lines=4, semantics_label=f"Unsure of: {doubts}")
    return ft.Container(
        stack([muted("She is unsure that she heard the marked words.", 12), heard], 2),
        padding=ft.Padding(16, 10, 16, 0),
    )


def _listening(session: Session, listener: Listener, ear: Ear, stop_her: Handler | None) -> ft.Control:
    ink = ft.Colors.ON_ERROR_CONTAINER if ear.on else ft.Colors.ON_SURFACE
    level = ft.ProgressBar(
        ear.level if ear.on else None, color=ink, bgcolor=ft.Colors.with_opacity(0.15, ink), border_radius=2
    )
    words = stack(
        [
            ft.Text(
                f"{ear.status} · microphone on" if ear.on and "…" not in ear.status else ear.status, color=ink
            ),
            ft.Semantics(content=level, exclude_semantics=True),
        ],
        6,
    )
    words.expand = True
    done = icon_button(ft.Icons.CHECK, "Done speaking", session.on(listener.finish), size=22)
    controls = [
        ft.Icon(ft.Icons.MIC if ear.on else ft.Icons.HEARING, color=ink, size=22),
        words,
        icon_button(ft.Icons.STOP_CIRCLE_OUTLINED, "Stop speaking", stop_her, size=22) if stop_her else None,
        done if ear.on and not ear.hands_free else None,
        icon_button(
            ft.Icons.CLOSE,
            "End hands-free" if ear.hands_free else "Cancel",
            session.on(listener.cancel),
            size=22,
        ),
    ]
    return ft.Container(
        ft.Row(present(controls), spacing=8),
        bgcolor=ft.Colors.ERROR_CONTAINER if ear.on else ft.Colors.SURFACE_CONTAINER_HIGHEST,
        border_radius=24,
        padding=ft.Padding(14, 2, 0, 2),
        margin=ft.Margin.only(bottom=4),
    )
