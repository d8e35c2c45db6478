"""The top of the reply sheet: how likely she is to be wrong, why, and which claims to check."""

from collections.abc import Callable

import flet as ft

from app.ui.chat.messages import ring
from app.ui.chat.steps import title
from app.ui.parts import Handler, muted, stack
from app.ui.theme import AMBER, doubtful_style
from engine import Turn
from engine.language.numbers import listed
from engine.language.words import shortened, stems
from engine.review.confidence import likely_wrong, percent
from engine.review.risk import DOUBTFUL
from engine.types import ClaimRisk

_MOST, _SAFE = 4, 0.2


def verdict(turn: Turn, show: Callable[[ClaimRisk], Handler], marks: ft.Control) -> ft.Control:
    """`show(claim)` makes the handler that selects it in her words."""
    doubts = sorted((each for each in turn.claims if each.risk >= DOUBTFUL), key=lambda each: -each.risk)
    doubts = list({each.text: each for each in reversed(doubts)}.values())[::-1]
    headline, figure, share, why = _judged(turn, bool(doubts))
    words = stack([ft.Text(headline, size=20), muted(figure, 14) if figure else None], 0)
    words.expand = True
    sign = ft.Icon(ft.Icons.RULE, size=36, color=ft.Colors.PRIMARY) if share is None else ring(share, 44)
    claims = [_claim(each, show(each)) for each in doubts[:_MOST]]
    more = muted(f"and {len(doubts) - _MOST} more") if len(doubts) > _MOST else None
    return ft.Container(
        stack(
            [
                ft.Row([sign, words], spacing=16),
                ft.Text(why, size=14),
                ft.Row([*claims, *filter(None, [more])], wrap=True, run_spacing=4) if claims else None,
                ft.Divider(height=1),
                marks,
            ],
            12,
        ),
        bgcolor=ft.Colors.SURFACE_CONTAINER_HIGH,
        border_radius=20,
        padding=ft.Padding(16, 16, 16, 8),
    )


def basis(turn: Turn) -> ft.Control | None:
    if not turn.factual or turn.risk is None:
        return None
    if turn.rounds and turn.rounds[-1].thinking:
        return muted("A rough estimate: an answer that she has thought over can sound surer than it is.", 12)
    if turn.rough:
        return muted("A rough estimate, until you calibrate this model in Models.", 12)
    return muted("From how this model has done on questions with known answers.", 12)


def _judged(turn: Turn, has_doubts: bool) -> tuple[str, str, float | None, str]:
    """A headline, a figure in words, that figure for the ring, and the reason."""
    if turn.timing.total_s is None:
        return "Not measured", "", None, "This reply was imported, so nothing was measured."
    if turn.model is None:
        return "Written by code", "", None, "It follows fixed rules, so there are no odds to show."
    if turn.confidence is None:
        why = "The server that wrote this gave no probabilities." if turn.reply else "She wrote no words."
        return "Not measured", "", None, why
    if turn.factual and turn.risk is not None:
        wrong, safe = turn.risk >= DOUBTFUL, turn.risk < _SAFE
        how = (
            "she wavered over what is below. Check it before you rely on it."
            if has_doubts
            else "she wrote it without wavering."
            if safe
            else "she wavered as she wrote it."
        )
        return (
            "Probably wrong" if wrong else "Probably right" if safe else "Could be wrong",
            likely_wrong(turn.risk, rough=turn.rough),
            1 - turn.risk,
            f"This is from the model's own knowledge, and {how}",
        )
    sure = f"{percent(turn.confidence)} sure of her wording"
    shared = stems(" ".join(turn.facts)) & stems(turn.reply) - stems(turn.user)
    sources = [
        *["your files"] * bool(turn.sources),
        *dict.fromkeys(title(each.name).lower() for each in turn.tools if each.status == "done"),
        *["what you have told her"] * any(len(each) > 1 for each in shared),
    ]
    if has_doubts:
        return (
            "Check the details",
            sure,
            turn.confidence,
            "She has no source for these, and wavered over them.",
        )
    if sources:
        return "She had a source", sure, turn.confidence, f"She was given: {listed(sources)}. See below."
    why = "Doubt here is mostly a choice between good ways to say one thing."
    return "No fact to judge", sure, turn.confidence, why


def _claim(claim: ClaimRisk, on_click: Handler) -> ft.Control:
    return ft.OutlinedButton(
        ft.Text(shortened(claim.text, 30), size=15, color=ft.Colors.ON_SURFACE, style=doubtful_style()),
        on_click=on_click,
        style=ft.ButtonStyle(
            side=ft.BorderSide(1, AMBER),
            shape=ft.RoundedRectangleBorder(radius=12),
            bgcolor=ft.Colors.with_opacity(0.12, AMBER),
            padding=ft.Padding.symmetric(horizontal=14),
        ),
        height=48,
    )
