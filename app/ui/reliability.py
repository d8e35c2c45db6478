"""What she said against how often she was right, from the user's own marks."""

import flet as ft

from app.ui.parts import card, muted, stack
from engine.language.numbers import counted
from engine.memory.insights import Reliability

_HEIGHT = 110
_SAID, _RIGHT = ft.Colors.with_opacity(0.3, ft.Colors.PRIMARY), ft.Colors.PRIMARY


def reliability_chart(bands: list[Reliability]) -> ft.Control:
    if not (marked := sum(each.marked for each in bands)):
        how = "Tap an answer, and mark it Right or Wrong. Your marks show here, and improve her estimates."
        return card(muted(how, 14))
    said, right = sum(each.said * each.marked for each in bands) / marked, sum(each.right for each in bands)
    key = [_key(_SAID, "She said"), _key(_RIGHT, "She was right")]
    return card(
        ft.Text(
            f"Of {counted(marked, 'answer')} that you marked, she expected {said:.0%} to be right, and "
            f"{right / marked:.0%} were."
        ),
        ft.Row([_band(each) for each in bands], spacing=8, vertical_alignment=ft.CrossAxisAlignment.START),
        ft.Row(key, spacing=16, wrap=True),
    )


def _band(band: Reliability) -> ft.Control:
    shares = (band.said, band.right / band.marked) if band.marked else (0, 0)
    bars: list[ft.Control] = [
        ft.Container(
            height=max(share * _HEIGHT, 2),
            bgcolor=colour if band.marked else ft.Colors.OUTLINE_VARIANT,
            border_radius=3,
            expand=True,
        )
        for share, colour in zip(shares, (_SAID, _RIGHT), strict=True)
    ]
    column = stack(
        [
            ft.Row(bars, spacing=2, height=_HEIGHT, vertical_alignment=ft.CrossAxisAlignment.END),
            muted(f"{band.low * 100:.0f}–{band.high:.0%}", 11, centred=True),
            muted(f"{band.right} of {band.marked}" if band.marked else "none", 11, centred=True),
        ],
        2,
    )
    column.expand = True
    return column


def _key(colour: ft.ColorValue, words: str) -> ft.Control:
    return ft.Row(
        [ft.Container(width=12, height=12, bgcolor=colour, border_radius=3), muted(words)], tight=True
    )
