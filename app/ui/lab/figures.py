"""A run's figures, drawn in the app."""

from collections.abc import Sequence

import flet as ft

from app.ui.parts import card, muted, one_line, stack
from app.ui.theme import AMBER, MUTED
from engine.lab.findings import Bars, Figure, Heat, Table

_LABELS = 84  # pixels


def draw(figure: Figure, width: float) -> ft.Control | None:
    """`width` is the room inside a card. Transcripts are left to the report."""
    if isinstance(figure, Bars):
        body = [_bar(figure, label, width) for label in figure.bars]
        note = f"{figure.note} Whiskers are 95% intervals.".strip()
    elif isinstance(figure, Heat):
        body = [_heat(figure)]
        note = (
            f"{figure.note} The deepest colour is {figure.words(figure.peak)}."
            if figure.dense
            else figure.note
        )
    elif figure.long:
        return None
    else:
        body, note = _rows(figure), figure.note
    return card(ft.Text(figure.title, size=17), muted(note) if note else None, *body)


def _tint(depth: float) -> str:
    return ft.Colors.with_opacity(depth, ft.Colors.PRIMARY)


def _bar(figure: Bars, label: str, width: float) -> ft.Control:
    def span(start: float, end: float, height: float, colour: ft.ColorValue) -> ft.Control:
        left, right = sorted(figure.place(each) * (width - 2) for each in (start, end))
        return ft.Container(
            left=left, width=right - left + 2, top=(20 - height) / 2, height=height, bgcolor=colour
        )

    bar, ink = figure.bars[label], ft.Colors.ON_SURFACE
    marks = [
        span(*figure.span, 12, _tint(0.1)),
        span(0, bar.value, 12, _tint(0.55)),
        *([] if figure.reference is None else [span(figure.reference, figure.reference, 20, AMBER)]),
        span(bar.low, bar.high, 1.5, ink),
        *(span(end, end, 8, ink) for end in (bar.low, bar.high)),
    ]
    words = ft.Row([ft.Text(label, size=14, expand=True), muted(figure.words(label))])
    return stack([words, ft.Stack(marks, height=20)], 2)


def _heat(figure: Heat) -> ft.Control:
    def line(label: str, cells: Sequence[ft.Control]) -> ft.Control:
        name = ft.Text(label, size=12, color=MUTED, width=_LABELS)
        return ft.Row([name, *cells], spacing=0 if figure.dense else 2)

    def cell(value: float) -> ft.Control:
        return ft.Container(
            None if figure.dense else one_line(figure.words(value), 12),
            bgcolor=_tint(0.04 + figure.depth(value) * (0.96 if figure.dense else 0.5)),
            height=20 if figure.dense else 34,
            alignment=ft.Alignment.CENTER,
            expand=True,
        )

    if figure.dense:
        top = [
            muted(f"layer {figure.columns[0]}", 12),
            ft.Container(expand=True),
            muted(figure.columns[-1], 12),
        ]
    else:
        top = [ft.Container(muted(each, 11, centred=True), expand=True) for each in figure.columns]
    rows = (
        line(label, list(map(cell, cells))) for label, cells in zip(figure.rows, figure.cells, strict=True)
    )
    return stack([line("", top), *rows], 2)


def _rows(figure: Table) -> list[ft.Control]:
    """Each as two lines, which fit any width."""
    return [
        stack(
            [
                ft.Text(first, size=14),
                muted(
                    " · ".join(
                        f"{name}: {each}" for name, each in zip(figure.headings[1:], rest, strict=True)
                    )
                ),
            ],
            0,
        )
        for first, *rest in figure.rows
    ]
