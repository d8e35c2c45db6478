"""Answering again with this device's model, if the desktop's fails."""

from collections.abc import Callable
from dataclasses import replace

from engine.errors import LunaError
from engine.language.phrases import phrase
from engine.turn.draft import Draft
from engine.turn.generator import Generator


def with_fallback(draft: Draft, model: Generator, answer: Callable[[Draft, Generator], Draft]) -> Draft:
    """What she had written stays. A failure that is left is the draft's `error`."""
    try:
        if model.policy and model.fell_back:
            draft = replace(draft, spent=frozenset(use.name for use in draft.uses if use.status != "failed"))
        draft = answer(draft, model)
    except LunaError as error:
        draft = replace(draft, error=error)
    if not draft.error:
        return draft
    again = phrase("desktop_dropped", draft.turn.language)
    lost = (words := draft.text.rstrip()) and f"{words}…\n\n{again}\n\n"
    if not model.fall_back(draft.error, lost):
        return draft
    return with_fallback(
        replace(draft, error=None, answer=None, briefing=None).annotated(lost=lost), model, answer
    )
