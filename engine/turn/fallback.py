"""Answering again with this device's model, if the desktop's fails."""

from collections.abc import Callable
from dataclasses import replace

from engine.errors import LunaError
from engine.turn.draft import Draft
from engine.turn.generator import Generator

_AGAIN = "…\n\nThe desktop dropped out there, so I'm starting again.\n\n"


def with_fallback(draft: Draft, model: Generator, answer: Callable[[Draft, Generator], Draft]) -> Draft:
    """What she had written stays. A failure that is left is the draft's `error`."""
    try:
        if model.policy and model.fell_back:
            draft = replace(draft, spent=frozenset(use.name for use in draft.uses if use.status != "failed"))
        draft = answer(draft, model)
    except LunaError as error:
        draft = replace(draft, error=error)
    lost = (words := draft.text.rstrip()) and words + _AGAIN
    if not draft.error or not model.fall_back(draft.error, lost):
        return draft
    return with_fallback(
        replace(draft, error=None, answer=None, briefing=None).annotated(lost=lost), model, answer
    )
