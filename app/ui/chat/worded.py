"""Her words in the reply sheet, each by how sure she was, and what she nearly said in place of one."""

from collections.abc import Sequence
from itertools import pairwise

import flet as ft

from app.ui.chat.state import Chat
from app.ui.parts import Handler, component, icon_button, muted, one_line, stack
from app.ui.theme import MUTED, band_style
from engine import Turn
from engine.review.confidence import Band, band, percent
from engine.review.whole_words import Word

_SHORTEST, _LONGEST = 30, 80  # words in a piece, which is redrawn and scrolled to by itself


def pieces(words: Sequence[Word]) -> list[tuple[int, int]]:
    """Cut at line ends, and in a long paragraph at the ends of sentences."""
    cuts = [0]
    for index, word in enumerate(words[:-1], 1):
        length, following = index - cuts[-1], words[index].text
        stops = word.text.endswith((".", "!", "?", "。")) and length >= _SHORTEST and "\n" not in following
        if (word.text.endswith("\n") and length > 8) or stops or length >= _LONGEST:
            cuts.append(index)
    return list(pairwise([*cuts, len(words)]))


def spoken(text: str) -> str:
    """As a label, where white space would not show."""
    if not text:
        return "(end the reply)"
    if "\ufffd" in text:
        return "(part of a character)"
    return text.strip() or ("(new line)" if "\n" in text else "(space)")


@component
def Piece(words: Sequence[Word], start: int, end: int, selected: int, select: Handler) -> ft.Control:
    async def tap(event: ft.Event[ft.TextSpan]) -> None:
        await select(event.control.data, tapped=True)

    spans = []
    for index, word in enumerate(words[start:end], start):
        bare = word.text.strip()
        before, after = word.text.split(bare, 1) if bare else ("", word.text)
        if not bare and index == selected:
            bare, after = ("↵", after) if "\n" in after else (after, "")
        if index == start and start and not words[start - 1].text.endswith("\n"):
            before = ""
        if index == end - 1:
            after = after.removesuffix("\n")
        look = band_style(band(word.weakest.p), selected=index == selected)
        span = ft.TextSpan(bare, look, data=index, on_click=tap)
        spans += [each for each in (ft.TextSpan(before), span, ft.TextSpan(after)) if each.text]
    return ft.Text(spans=spans, size=17, style=ft.TextStyle(height=1.75))


def legend() -> ft.Control:
    entries: list[ft.Control] = [
        ft.Text(spans=[ft.TextSpan(each.label, band_style(each))], size=13, tooltip=each.span)
        for each in Band
    ]
    return ft.Row(entries, spacing=16, run_spacing=4, wrap=True)


def choices(chat: Chat, turn: Turn, words: Sequence[Word], selected: int, select: Handler) -> ft.Control:
    word, on = words[selected], chat.session.on
    token = word.weakest
    doubts = [at for at, each in enumerate(words) if each.weakest.p < Band.LIKELY.value and each.text.strip()]
    steps = [
        max((at for at in doubts if at < selected), default=None),
        min((at for at in doubts if at > selected), default=None),
    ]
    before, after = (None if at is None else on(select, at) for at in steps)
    label = "You picked this" if word.picked else band(token.p).label
    named = stack([one_line(spoken(word.text), 18), muted(f"{label}, {percent(token.p)}")], 0)
    named.expand = True
    title = ft.Row(
        [
            named,
            icon_button(ft.Icons.CHEVRON_LEFT, "Previous doubt", before, size=24),
            icon_button(ft.Icons.CHEVRON_RIGHT, "Next doubt", after, size=24),
            icon_button(ft.Icons.KEYBOARD_DOUBLE_ARROW_DOWN, "Hide what she nearly said", on(select, None)),
        ],
        spacing=0,
    )
    buttons = [
        _choice(word, other.text, other.p, on(chat.continue_from, turn, word.token, number))
        for number, other in enumerate(token.alternatives)
    ]
    hint = (
        "She nearly said these. Tap one and she goes on from it." if buttons else "Nothing else came close."
    )
    rows = [ft.Row(buttons[first : first + 2], spacing=8) for first in range(0, len(buttons), 2)]
    return ft.Container(
        stack([title, muted(hint), *rows], 6),
        bgcolor=ft.Colors.SURFACE_CONTAINER_HIGHEST,
        border_radius=20,
        padding=ft.Padding(16, 8, 12, 12),
        margin=ft.Margin(12, 0, 12, 12),
    )


def _choice(word: Word, text: str, p: float, on_click: Handler) -> ft.Control:
    """Where her own word went on past this token, so might the other have."""
    begun = len(word.text.rstrip()) > len(word.stem + word.weakest.text) and text[-1:].isalnum()
    shown = one_line(spoken(word.stem + text) + "…" * begun, 15, ft.Colors.ON_SURFACE)
    shown.expand = True
    return ft.OutlinedButton(
        ft.Row([shown, ft.Text(percent(p), size=13, color=MUTED)]),
        on_click=on_click,
        disabled="\ufffd" in text,
        style=ft.ButtonStyle(
            shape=ft.RoundedRectangleBorder(radius=12),
            padding=ft.Padding.symmetric(horizontal=12),
            side=ft.BorderSide(1, ft.Colors.OUTLINE_VARIANT),
            bgcolor=ft.Colors.SURFACE,
        ),
        height=48,
        expand=True,
    )
