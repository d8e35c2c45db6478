"""The Insights screen: confidence and flags over time and by model, and the replies behind them."""

import asyncio
from dataclasses import dataclass
from datetime import date

import flet as ft

from app.ui.chat.conversations import when
from app.ui.chat.review import evidence
from app.ui.chat.state import Chat
from app.ui.parts import card, chip, component, empty_state, heading, muted, one_line, page_of, stack
from app.ui.reliability import reliability_chart
from app.ui.session import Layout
from app.ui.theme import AMBER, BAND_COLOURS, MUTED, PANEL
from engine import Companion, Turn
from engine.language.calendar import MONTHS
from engine.language.numbers import counted
from engine.memory.insights import Reliability, Tally
from engine.review.confidence import band, percent

_SPANS = {7: "Week", 30: "Month", 90: "3 months"}
_PAGE = 15
_CHART_HEIGHT = 110
_LABELS = {
    "promised_tool": "Step not taken",
    "guessed": "Guessed",
    "date_math": "Date in her head",
    "leaked": "Notes leaked",
    "tool_failed": "Tool failed",
    "cut_off": "Cut off",
    "broke_character": "Stock disclaimer",
    "ungrounded": "No source",
    "low_confidence": "Doubtful",
    "wrong": "Marked wrong",
}


@dataclass(frozen=True)
class Figures:
    days: list[Tally]
    models: list[Tally]
    flags: dict[str, int]
    turns: list[Turn]
    bands: list[Reliability]


def _read(luna: Companion, days: int, flag: str | None, shown: int) -> Figures:
    insights = luna.insights
    turns = [luna.history.turn(reply) for reply in insights.flagged(flag, days, shown + 1)]
    return Figures(
        insights.by_day(days),
        insights.by_model(days),
        insights.flag_counts(days),
        turns,
        insights.reliability(days),
    )


@component
def InsightsScreen(chat: Chat, layout: Layout, has_lab: bool) -> ft.Control:
    session = chat.session
    lab = ft.TextButton("Lab", ft.Icons.SCIENCE_OUTLINED, on_click=session.on(session.go, "lab"), height=48)
    lab.visible = has_lab
    (days, flag, shown), choose = ft.use_state((7, "", _PAGE))
    read, set_read = ft.use_state(list[Figures]())

    async def load() -> None:
        set_read([await asyncio.to_thread(_read, session.luna, days, flag or None, shown)])

    ft.use_effect(session.on(load), [days, flag, shown])
    if not read:
        return page_of("Insights", layout.body_width, [ft.ProgressBar()], lab)
    (figures,) = read
    spans = ft.Row(
        [
            chip(label, span == days, session.on(choose, (span, flag, _PAGE)))
            for span, label in _SPANS.items()
        ],
        wrap=True,
    )
    if not figures.models:
        about = (
            "Once the model has answered, this shows how sure she has been, and which replies deserve a "
            "second look."
        )
        empty = empty_state(ft.Icon(ft.Icons.INSIGHTS, size=44, color=MUTED), "Nothing to show yet", about)
        return page_of(
            "Insights", layout.body_width, [spans, ft.Container(empty, height=layout.height * 0.6)], lab
        )
    counts = figures.flags | (
        {"wrong": wrong} if (wrong := sum(each.wrong for each in figures.models)) else {}
    )
    filters = [
        chip(
            f"{_LABELS[name]} {count}",
            name == flag,
            session.on(choose, (days, "" if name == flag else name, _PAGE)),
        )
        for name, count in counts.items()
    ]
    more = ft.TextButton("Show more", on_click=session.on(choose, (days, flag, shown + _PAGE)), height=48)
    most = max(day.replies for day in figures.days) or 1
    return page_of(
        "Insights",
        layout.body_width,
        [
            spans,
            heading("How often she was right"),
            reliability_chart(figures.bands),
            heading("How sure she was"),
            _chart(
                figures.days,
                [_confidence_bar(day) for day in figures.days],
                "100%",
                "The average of each day’s replies.",
            ),
            heading("Flags"),
            _chart(
                figures.days,
                [_flag_bar(day, most) for day in figures.days],
                str(most),
                "Each day’s replies. The solid part was flagged.",
            ),
            heading("By model"),
            card(*map(_model, figures.models)),
            heading("Worth a look"),
            ft.Row(filters, wrap=True, run_spacing=4) if filters else muted("No reply was flagged.", 14),
            *(_turn(chat, turn, flag) for turn in figures.turns[:shown]),
            more if len(figures.turns) > shown else None,
        ],
        lab,
    )


def _bar(share: float, colour: ft.ColorValue, inside: ft.Control | None = None) -> ft.Control:
    height = max(share * _CHART_HEIGHT, 2)
    return ft.Container(
        inside,
        height=height,
        bgcolor=colour if share else ft.Colors.OUTLINE_VARIANT,
        border_radius=3,
        alignment=ft.Alignment.BOTTOM_CENTER,
    )


def _confidence_bar(day: Tally) -> tuple[ft.Control, str]:
    sure = day.confidence or 0
    return _bar(
        sure, BAND_COLOURS[band(sure)]
    ), f"{percent(sure)} sure" if day.confidence is not None else "no replies"


def _flag_bar(day: Tally, most: int) -> tuple[ft.Control, str]:
    flagged = _bar(day.flagged / most, AMBER) if day.flagged else None
    return _bar(
        day.replies / most, ft.Colors.with_opacity(0.25, ft.Colors.PRIMARY), flagged
    ), f"{day.flagged} of {day.replies} flagged"


def _chart(days: list[Tally], bars: list[tuple[ft.Control, str]], top: str, caption: str) -> ft.Control:
    columns: list[ft.Control] = [
        ft.Container(bar, tooltip=f"{_day(day)}: {words}", expand=True, alignment=ft.Alignment.BOTTOM_CENTER)
        for day, (bar, words) in zip(days, bars, strict=True)
    ]
    plot = ft.Row(columns, spacing=8 if len(days) <= 7 else 1, height=_CHART_HEIGHT)
    scale = ft.Column(
        [muted(top, 11), muted("0", 11)],
        height=_CHART_HEIGHT,
        alignment=ft.MainAxisAlignment.SPACE_BETWEEN,
    )
    ends = ft.Row(
        [muted(_day(days[0]), 11), muted("Today", 11)],
        alignment=ft.MainAxisAlignment.SPACE_BETWEEN,
    )
    return card(
        ft.Row(
            [scale, ft.Column([plot, ends], expand=True)],
            spacing=6,
            vertical_alignment=ft.CrossAxisAlignment.START,
        ),
        muted(caption),
    )


def _day(tally: Tally) -> str:
    day = date.fromisoformat(tally.name)
    return f"{day.day} {MONTHS[day.month - 1][:3]}"


def _model(tally: Tally) -> ft.Control:
    sure = tally.confidence or 0
    marks = f" · you marked {tally.right} right, {tally.wrong} wrong" * bool(tally.right or tally.wrong)
    name = one_line(tally.name, 15)
    name.expand = True
    return stack(
        [
            ft.Row([name, ft.Text(f"{percent(sure)} sure")]),
            ft.ProgressBar(
                sure,
                color=BAND_COLOURS[band(sure)],
                bgcolor=ft.Colors.OUTLINE_VARIANT,
                bar_height=6,
                border_radius=3,
            ),
            muted(
                f"{counted(tally.replies, 'answer')} · {tally.flagged} flagged · {tally.hedged} said to be "
                f"unsure{marks}"
            ),
        ],
        6,
    )


def _turn(chat: Chat, turn: Turn, flag: str) -> ft.Control:
    async def show() -> None:
        await chat.open_at(turn.id)
        await chat.inspect(turn.id)

    raised = [
        f"{_LABELS.get(name, name)}: {words}"
        for name, words in evidence(turn.flags).items()
        if flag in ("", "wrong", name)
    ]
    marked = [_LABELS["wrong"]] * (turn.mark == "wrong")
    about = " · ".join([when(turn.time, chat.session.luna.clock()), *marked, *raised])
    return ft.ListTile(
        title=one_line(turn.user or turn.reply, 15),
        subtitle=ft.Text(about, size=13, color=MUTED, max_lines=2, overflow=ft.TextOverflow.ELLIPSIS),
        trailing=ft.Icon(ft.Icons.CHEVRON_RIGHT, color=MUTED),
        on_click=chat.session.on(show),
        bgcolor=PANEL,
        shape=ft.RoundedRectangleBorder(radius=16),
    )
