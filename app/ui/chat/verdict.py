"""The top of the reply sheet: how likely the answer is right, and which of its claims to check."""

import flet as ft

from app.ui.chat.messages import ring
from app.ui.parts import muted, stack
from app.ui.theme import doubtful_style
from engine import Turn
from engine.review.confidence import likely_right
from engine.review.risk import DOUBTFUL

_MOST = 5


def verdict(turn: Turn) -> ft.Control | None:
    if not turn.factual or turn.risk is None:
        return None
    basis = (
        "A rough estimate: an answer that she has thought over can sound surer than it is."
        if turn.rounds and turn.rounds[-1].thinking
        else "A rough estimate, since this model had not been calibrated. You can do that in Models."
        if turn.rough
        else "From how this model has done on questions with known answers."
    )
    about = stack([ft.Text(likely_right(turn.risk, rough=turn.rough), size=16), muted(basis)], 2)
    about.expand = True
    doubts = sorted((each for each in turn.claims if each.risk >= DOUBTFUL), key=lambda each: -each.risk)
    rows = [
        ft.Row(
            [
                ft.Text(each.text, size=15, style=doubtful_style(), expand=True),
                muted(likely_right(each.risk, rough=turn.rough)),
            ]
        )
        for each in doubts[:_MOST]
    ]
    return stack([ft.Row([ring(1 - turn.risk, 40), about], spacing=16), *rows], 10)
