"""The reply sheet: each token by how sure she was, and what she nearly said."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import flet as ft

from app.ui.chat.messages import Thoughts, ring
from app.ui.chat.review import marking, sections, tone_reading
from app.ui.chat.sources import told
from app.ui.chat.state import Chat
from app.ui.chat.steps import use_card
from app.ui.chat.verdict import verdict
from app.ui.parts import Handler, component, icon_button, muted, one_line, present, stack, top_bar
from app.ui.theme import MUTED, band_style
from engine import Token, Turn
from engine.models.library import on_desktop
from engine.review.confidence import Band, band, percent
from engine.review.risk import DOUBTFUL
from engine.types import where

_PARAGRAPH = 60  # tokens: a long reply is cut at line ends, so that a tap redraws little of it
_CHOICES_HEIGHT = 212


@dataclass(eq=False)
class Pointer(ft.Observable):
    index: int


def spoken(text: str) -> str:
    """A token as a label, where white space would not show."""
    if not text:
        return "(end the reply)"
    if "\ufffd" in text:
        return "(part of a character)"
    return text.strip() or ("(new line)" if "\n" in text else "(space)")


def paragraphs(tokens: Sequence[Token]) -> list[tuple[int, int]]:
    cuts = [0]
    for index, token in enumerate(tokens[:-1], 1):
        if token.text.endswith("\n") and index - cuts[-1] >= _PARAGRAPH:
            cuts.append(index)
    return list(pairwise([*cuts, len(tokens)]))


def _first_shown(turn: Turn) -> int:
    """The weakest token of a flagged detail, or else of all. Doubt over "The" says little."""
    text = "".join(token.text for token in turn.tokens)
    named = [flag["evidence"] for flag in turn.flags] + [
        each.text for each in turn.claims if each.risk >= DOUBTFUL
    ]
    flagged = [(at, at + len(each)) for each in named if (at := text.find(each)) >= 0]
    ends = accumulate(len(token.text) for token in turn.tokens)
    ranked = [
        (not any(first < end <= last for first, last in flagged), token.p, index)
        for index, (token, end) in enumerate(zip(turn.tokens, ends, strict=True))
        if token.text.strip()
    ]
    return min(ranked)[2] if ranked else 0


@component
def Sheet(chat: Chat, turn: Turn) -> ft.Control:
    tokens = turn.tokens
    selected, select = ft.use_state(_first_shown(turn))
    # Hovering shows a word for as long as it lasts, so the way down to the runners-up changes nothing.
    hover = ft.use_memo(lambda: Pointer(-1), [])
    on_select = ft.use_memo(lambda: select, [])
    text = [
        Paragraph(tokens, start, end, selected if start <= selected < end else -1, on_select, (hover,))
        for start, end in paragraphs(tokens)
    ]
    marks = marking(turn, lambda given: chat.session.on(chat.mark, turn.id, given))
    body = [
        verdict(turn) or _summary(turn),
        marks if turn.factual else None,
        _legend() if tokens else None,
        stack(text, 0) if tokens else None,
        *sections(turn),
        *told(chat.session, turn),
        tone_reading(turn),
        *_steps(turn),
        None if turn.factual else marks,
        muted(_making(turn, chat.session.luna.device_name), 12),
    ]
    close = icon_button(ft.Icons.CLOSE, "Close", chat.session.on(chat.inspect, None), size=24)
    return ft.Column(
        present(
            [
                top_bar(
                    ft.Text("How sure she was" if tokens else "How this was made", size=18, expand=True),
                    close,
                ),
                ft.ListView(present(body), spacing=16, padding=ft.Padding(20, 4, 20, 16), expand=True),
                Choices(chat, turn, selected, hover, on_select) if tokens else None,
            ]
        ),
        spacing=0,
        expand=True,
    )


@component
def Paragraph(
    tokens: Sequence[Token], start: int, end: int, selected: int, select: Handler, boxed: tuple[Pointer]
) -> ft.Control:
    """The pointer comes in a tuple, which is not observed: hovering must not redraw the text."""
    (hover,) = boxed

    def enter(event: ft.Event[ft.TextSpan]) -> None:
        hover.index = event.control.data

    def leave(event: ft.Event[ft.TextSpan]) -> None:
        if hover.index == event.control.data:
            hover.index = -1

    def tap(event: ft.Event[ft.TextSpan]) -> None:
        select(event.control.data)

    spans = []
    for index in range(start, end):
        token = tokens[index]
        word = token.text.strip()
        before, after = token.text.split(word, 1) if word else ("", token.text)
        if not word and (token.alternatives or index == selected):
            word, after = ("↵", after) if "\n" in after else (after, "")
        if index == end - 1:
            after = after.removesuffix("\n")
        look = band_style(band(token.p), selected=index == selected)
        span = ft.TextSpan(word, look, data=index, on_click=tap, on_enter=enter, on_exit=leave)
        spans += [each for each in (ft.TextSpan(before), span, ft.TextSpan(after)) if each.text]
    return ft.Text(spans=spans, size=17, style=ft.TextStyle(height=1.75))


@component
def Choices(chat: Chat, turn: Turn, selected: int, hover: Pointer, select: Handler) -> ft.Control:
    index = hover.index if hover.index >= 0 else selected
    token, on = turn.tokens[index], chat.session.on
    doubts = [at for at, each in enumerate(turn.tokens) if each.alternatives]
    steps = [
        max((at for at in doubts if at < selected), default=None),
        min((at for at in doubts if at > selected), default=None),
    ]
    before, after = (None if at is None else on(select, at) for at in steps)
    label = "You picked this" if token.picked else band(token.p).label
    title = ft.Row(
        [
            ft.Container(
                stack([one_line(spoken(token.text), 18), muted(f"{label}, {percent(token.p)}")], 0),
                expand=True,
            ),
            icon_button(ft.Icons.CHEVRON_LEFT, "Previous doubt", before, size=24),
            icon_button(ft.Icons.CHEVRON_RIGHT, "Next doubt", after, size=24),
        ],
        spacing=0,
    )
    buttons = [
        _choice(other.text, other.p, on(chat.continue_from, turn, index, number))
        for number, other in enumerate(token.alternatives)
    ]
    hint = (
        "She nearly said these. Tap one and she goes on from it." if buttons else "Nothing else came close."
    )
    rows = [ft.Row(buttons[first : first + 2], spacing=8) for first in range(0, len(buttons), 2)]
    return ft.Container(
        stack([title, muted(hint), *rows], 6),
        bgcolor=ft.Colors.SURFACE_CONTAINER_HIGH,
        border_radius=20,
        padding=ft.Padding(16, 12, 16, 12),
        margin=ft.Margin(12, 0, 12, 12),
        height=_CHOICES_HEIGHT,
    )


def _choice(text: str, p: float, on_click: Handler) -> ft.Control:
    word = one_line(spoken(text), 15, ft.Colors.ON_SURFACE)
    word.expand = True
    return ft.OutlinedButton(
        ft.Row([word, ft.Text(percent(p), size=13, color=MUTED)]),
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


def _steps(turn: Turn) -> Iterator[ft.Control]:
    """Each round's thinking, and the tool that it led to, in order."""
    uses = list(turn.tools)
    for round_ in turn.rounds:
        if round_.thinking:
            yield Thoughts(round_.thinking, False)
        if round_.said:
            yield muted(f"She wrote: {round_.said}", 14)
        if round_.then == "nudge":
            yield muted(f"She was told: {round_.told.strip('()')}", 14)
        elif round_.then != "answer" and uses:
            yield use_card(uses.pop(0))
    yield from map(use_card, uses)


def _summary(turn: Turn) -> ft.Control:
    if turn.timing.total_s is None:
        return muted("This reply was imported, so nothing was measured.", 15)
    if turn.model is None:
        return muted(
            "Code wrote this reply, not the model. It follows fixed rules, so there are no odds to show.", 15
        )
    if turn.confidence is None and turn.reply:
        return muted("The server that wrote this gave no probabilities, so how sure she was is unknown.", 15)
    if turn.confidence is None:
        return muted("The model wrote no words here, so there is nothing to measure.", 15)
    about = stack(
        [
            ft.Text(f"{percent(turn.confidence)} on average", size=16),
            muted(
                "The model's own odds for each word. Sure is not the same as right."
                if turn.tokens
                else "The odds of each word have been dropped, to save space."
            ),
        ],
        2,
    )
    about.expand = True
    return ft.Row([ring(turn.confidence, 40), about], spacing=16)


def _legend() -> ft.Control:
    entries: list[ft.Control] = [
        stack(
            [ft.Text(spans=[ft.TextSpan(each.label, band_style(each))]), muted(each.span, 12)],
            2,
            centred=True,
        )
        for each in Band
    ]
    line = ft.BorderSide(1, ft.Colors.OUTLINE_VARIANT)
    return ft.Container(
        ft.Row(entries, alignment=ft.MainAxisAlignment.SPACE_AROUND),
        border=ft.Border.symmetric(vertical=line),
        padding=ft.Padding.symmetric(vertical=10),
    )


def _making(turn: Turn, here: str) -> str:
    timing = turn.timing
    parts = [
        ", ".join(filter(None, (on_desktop(turn.model) or turn.model, where(turn, here)))),
        f"began in {timing.first_token_s:.1f} s" if timing.first_token_s is not None else "",
        f"{turn.usage.reply_tokens} tokens at {timing.tokens_per_s:.0f} a second"
        if timing.tokens_per_s
        else "",
    ]
    return " · ".join(filter(None, parts))
