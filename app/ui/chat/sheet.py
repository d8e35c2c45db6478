"""The reply sheet: the verdict, then each word by how sure she was, then how the reply was made."""

import asyncio
from collections.abc import Iterator

import flet as ft

from app.ui.chat.messages import Thoughts
from app.ui.chat.review import flags, marking, sections, tone_reading
from app.ui.chat.sources import told
from app.ui.chat.state import Chat
from app.ui.chat.steps import use_card
from app.ui.chat.verdict import basis, verdict
from app.ui.chat.worded import Piece, choices, legend, pieces
from app.ui.parts import Handler, component, icon_button, muted, present, stack, top_bar
from engine import Turn
from engine.models.library import on_desktop
from engine.review.whole_words import weakest_in, whole_words
from engine.types import ClaimRisk, answer_span, where

_LAID_OUT = 0.1  # seconds, after which the runners-up have taken their room


@component
def Sheet(chat: Chat, turn: Turn) -> ft.Control:
    on, words = chat.session.on, ft.use_memo(lambda: whole_words(turn.tokens), [])
    cut = ft.use_memo(lambda: pieces(words), [])
    selected, set_selected = ft.use_state(-1)
    page: ft.MutableRef[ft.Column] = ft.use_ref(None)
    showing = ft.use_ref(False)

    async def choose(index: int | None, *, tapped: bool = False) -> None:
        """A word that was tapped is in view, unless the runners-up are about to cover it."""
        in_view, showing.current = tapped and showing.current, index is not None
        set_selected(-1 if index is None else index)
        if index is not None and not in_view:
            await asyncio.sleep(_LAID_OUT)
            start = next(start for start, end in cut if index < end)
            if page.current:
                await page.current.scroll_to(scroll_key=f"{turn.id} {start}", duration=250)

    select = ft.use_memo(lambda: choose, [])
    answer = "".join(each.text for each in words)

    def show(claim: ClaimRisk) -> Handler:
        offset = answer_span(turn.reply, answer)[0]
        return on(select, weakest_in(words, claim.start - offset, claim.end - offset))

    text = [
        ft.Container(
            Piece(words, start, end, selected if start <= selected < end else -1, select),
            key=ft.ScrollKey(f"{turn.id} {start}"),  # type: ignore[call-arg]
        )
        for start, end in cut
    ]
    weakest = on(select, weakest_in(words, 0, len(answer)))
    worded = [
        ft.Row(
            [
                ft.Text("Word by word", size=14, color=ft.Colors.PRIMARY),
                ft.TextButton("Her biggest doubt", on_click=weakest, height=48),
            ],
            alignment=ft.MainAxisAlignment.SPACE_BETWEEN,
        ),
        muted("Tap a word to see what she nearly said."),
        legend(),
        stack(text, 0),
    ]
    dropped = turn.confidence is not None and not words
    body = [
        verdict(turn, show, marking(turn, lambda given: on(chat.mark, turn.id, given))),
        flags(turn),
        stack(worded, 6) if words else None,
        muted("The odds of each word have been dropped, to save space.") if dropped else None,
        *sections(turn),
        *told(chat.session, turn),
        tone_reading(turn),
        *_steps(turn),
        stack([basis(turn), muted(_making(turn, chat.session.luna.device_name), 12)], 4),
    ]
    page.current = ft.Column(
        [ft.Container(stack(body, 12), padding=ft.Padding(16, 0, 16, 16))],
        scroll=ft.ScrollMode.AUTO,
        expand=True,
    )
    title = ft.Text("How sure she was" if words else "How this was made", size=18, expand=True)
    parts = [
        top_bar(title, icon_button(ft.Icons.CLOSE, "Close", on(chat.inspect, None), size=24)),
        page.current,
        choices(chat, turn, words, selected, select) if selected >= 0 else None,
    ]
    return ft.Column(present(parts), spacing=0, expand=True)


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
