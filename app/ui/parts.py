"""Small pieces that every screen is built from."""

import functools
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import flet as ft

from app.ui.theme import MUTED, PANEL, READING_WIDTH
from engine.persona.persona import Persona

log = logging.getLogger(__name__)
Handler = Callable[..., Any]


class Component(Protocol):
    def __call__(self, *arguments: Any, key: str | None = None) -> ft.Control: ...


def component(render: Callable[..., ft.Control]) -> Component:
    """A Flet component. It renders again only when an argument, or an observable among them, changes."""

    @functools.wraps(render)
    def guarded(*arguments: Any) -> ft.Control:
        try:
            return render(*arguments)
        except Exception:  # one that escaped would silently stop every later update of the page
            log.exception("%s could not be shown", render.__name__)
            return ft.Text("This could not be shown.", color=ft.Colors.ERROR)

    made: Component = ft.memo(ft.component(guarded))
    return made


def icon_button(icon: ft.IconData, label: str, on_click: Handler | None, *, size: int = 20) -> ft.Control:
    """Disabled when there is no handler."""
    return ft.IconButton(
        ft.Icon(icon, size=size, semantics_label=label),
        tooltip=ft.Tooltip(label, exclude_from_semantics=True),
        on_click=on_click,
        disabled=on_click is None,
        width=48,
        height=48,
    )


def menu(label: str, items: Sequence[tuple[ft.IconData, str, Handler]]) -> ft.Control:
    button = ft.PopupMenuButton(
        ft.Container(ft.Icon(ft.Icons.MORE_VERT, size=20, color=MUTED), width=48, height=48),
        tooltip=label,
        items=[ft.PopupMenuItem(text, icon, on_click=handler) for icon, text, handler in items],
    )
    return ft.Semantics(content=button, container=True, button=True)  # or it merges with its card's text


def muted(text: str, size: float = 13, *, centred: bool = False) -> ft.Text:
    return ft.Text(
        text, size=size, color=MUTED, text_align=ft.TextAlign.CENTER if centred else ft.TextAlign.START
    )


def selectable(text: str, size: float = 14, color: ft.ColorValue | None = None) -> ft.Control:
    """Text's own `selectable` hides it from screen readers."""
    return ft.SelectionArea(ft.Text(text, size=size, color=color))


def one_line(text: str, size: float, color: ft.ColorValue | None = None) -> ft.Text:
    return ft.Text(text, size=size, color=color, max_lines=1, overflow=ft.TextOverflow.ELLIPSIS)


def heading(text: str) -> ft.Control:
    return ft.Container(
        ft.Text(text, size=14, color=ft.Colors.PRIMARY), padding=ft.Padding.only(top=12, left=4)
    )


def tag(text: str) -> ft.Control:
    return ft.Container(
        ft.Text(text, size=12, color=ft.Colors.ON_SECONDARY_CONTAINER),
        bgcolor=ft.Colors.SECONDARY_CONTAINER,
        border_radius=8,
        padding=ft.Padding.symmetric(vertical=3, horizontal=8),
    )


def chip(label: str, selected: bool, on_click: Handler) -> ft.Control:
    return ft.Chip(ft.Text(label), selected=selected, on_click=on_click, show_checkmark=True)


def stack(controls: Sequence[ft.Control | None], spacing: float = 8, *, centred: bool = False) -> ft.Column:
    """A column of the controls that are not None."""
    across = ft.CrossAxisAlignment.CENTER if centred else ft.CrossAxisAlignment.STRETCH
    return ft.Column(present(controls), spacing=spacing, tight=True, horizontal_alignment=across)


def present(controls: Sequence[ft.Control | None]) -> list[ft.Control]:
    return [control for control in controls if control is not None]


def card(*controls: ft.Control | None) -> ft.Control:
    return ft.Container(stack(controls), bgcolor=PANEL, border_radius=16, padding=16)


def buttons(*controls: Any) -> ft.Control:
    """A row that wraps, of those that are not None, each tall enough to tap."""
    for control in filter(None, controls):
        control.height = 48
    return ft.Row(present(controls), wrap=True, run_spacing=4)


def problem(text: str) -> ft.Control:
    ink = ft.Colors.ON_ERROR_CONTAINER
    return ft.Container(
        ft.Row(
            [ft.Icon(ft.Icons.ERROR_OUTLINE, size=20, color=ink), ft.Text(text, color=ink, expand=True)],
            vertical_alignment=ft.CrossAxisAlignment.START,
        ),
        bgcolor=ft.Colors.with_opacity(0.6, ft.Colors.ERROR_CONTAINER),
        border_radius=12,
        padding=12,
    )


def empty_state(picture: ft.Control, title: str, about: str, *more: ft.Control) -> ft.Control:
    words = [ft.Text(title, size=22, text_align=ft.TextAlign.CENTER), muted(about, 15, centred=True)]
    column = stack([picture, *words, *more], 14, centred=True)
    column.scroll, column.width, column.alignment = ft.ScrollMode.AUTO, 460, ft.MainAxisAlignment.CENTER
    return ft.Container(column, alignment=ft.Alignment.CENTER, padding=24, expand=True)


def logo(size: float) -> ft.Control:
    return ft.Image("icons/icon-192.png", width=size, height=size, exclude_from_semantics=True)


def top_bar(*controls: ft.Control | None, inset: float = 20) -> ft.Control:
    return ft.Container(
        ft.Row(present(controls), spacing=4), height=64, padding=ft.Padding.only(left=inset, right=8)
    )


def gutter(width: float, least: float = 16) -> float:
    """The margin on each side that keeps lines readable in a pane of this width."""
    return max((width - READING_WIDTH) / 2, least)


def page_of(
    title: str,
    width: float,
    controls: Sequence[ft.Control | None],
    action: ft.Control | None = None,
    *,
    above: Sequence[ft.Control | None] = (),
    back: Handler | None = None,
) -> ft.Control:
    """A screen that is a title over a scrolling list. What is `above` the list stays in place."""
    side = gutter(width)
    arrow = icon_button(ft.Icons.ARROW_BACK, "Back", back, size=24) if back else None
    return ft.Column(
        [
            ft.Container(
                top_bar(arrow, ft.Text(title, size=22, expand=True), action, inset=0 if back else 4),
                padding=ft.Padding(side - 12 * bool(back), 0, side - 8, 0),
            ),
            ft.Container(stack(above), padding=ft.Padding(side, 0, side, 10), visible=bool(above)),
            ft.ListView(present(controls), spacing=10, padding=ft.Padding(side, 0, side, 24), expand=True),
        ],
        spacing=0,
        expand=True,
    )


def empty_page(icon: ft.IconData, title: str, about: str, height: float) -> ft.Control:
    return ft.Container(empty_state(ft.Icon(icon, size=44, color=MUTED), title, about), height=height * 0.6)


def tabs(handlers: Mapping[str, Handler], chosen: str, counts: Mapping[str, int] | None = None) -> ft.Control:
    """A count is a badge, which leaves a small screen's width to the words."""

    def tab(label: str) -> ft.Control:
        ink = ft.Colors.PRIMARY if label == chosen else MUTED
        look = ft.ButtonStyle(color=ink, shape=ft.RoundedRectangleBorder(), padding=0)
        words = one_line(label, 14, ink)
        if count := (counts or {}).get(label):
            words.badge = ft.Badge(
                str(count),
                bgcolor=ft.Colors.PRIMARY,
                text_color=ft.Colors.ON_PRIMARY,
                offset=ft.Offset(0, -14),
            )
        button = ft.TextButton(words, on_click=handlers[label], style=look, height=48)
        edge = ft.BorderSide(3, ink) if label == chosen else ft.BorderSide(1, ft.Colors.OUTLINE_VARIANT)
        return ft.Container(button, border=ft.Border.only(bottom=edge), height=50, expand=len(label))

    return ft.Row([tab(label) for label in handlers], spacing=0)


def row_card(
    icon: ft.Control | None,
    lines: Sequence[ft.Control | None],
    end: ft.Control | None,
    actions: Sequence[ft.Control] = (),
    *,
    below: ft.Control | None = None,
    top: bool = False,
    colour: ft.ColorValue = PANEL,
) -> ft.Control:
    """An item of a list: some lines between an icon and a menu, and perhaps buttons under them."""
    words = stack(lines, 2)
    words.expand = True
    down = ft.CrossAxisAlignment.START if top else ft.CrossAxisAlignment.CENTER
    answers = ft.Container(
        ft.Row(list(actions), alignment=ft.MainAxisAlignment.END), padding=ft.Padding(0, 0, 8, 4)
    )
    return ft.Container(
        stack(
            [
                ft.Row(present([icon, words, end]), spacing=14, vertical_alignment=down),
                ft.Container(below, padding=ft.Padding(0, 6, 12, 0)) if below else None,
                answers if actions else None,
            ],
            4,
        ),
        bgcolor=colour,
        border_radius=16,
        padding=ft.Padding(16, 10, 4 if end else 16, 10),
    )


def banner(icon: ft.IconData, title: str, about: str, actions: Sequence[ft.Control]) -> ft.Control:
    """A question that stays over every screen until it is answered."""
    asking = row_card(
        ft.Icon(icon, color=ft.Colors.PRIMARY),
        [ft.Text(title, size=15), muted(about)],
        None,
        actions,
        colour=ft.Colors.PRIMARY_CONTAINER,
    )
    return ft.Container(
        ft.Semantics(content=asking, live_region=True, container=True), margin=ft.Margin(12, 8, 12, 0)
    )


def portrait(persona: Persona, size: float) -> ft.Control:
    if not persona.picture:
        return logo(size)
    return ft.Image(
        persona.picture,
        width=size,
        height=size,
        border_radius=size / 2,
        semantics_label=f"{persona.title}’s picture",
    )
