"""What a check is, what it can decide, and what each decision does to the draft."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from engine.errors import as_luna_error
from engine.prompt.context import Briefing
from engine.review.confidence import confidence
from engine.turn.draft import Draft
from engine.turn.generator import Generator
from engine.types import RejectedAnswer, Step

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Accept:
    """The draft stands as it is."""


class Annotate:
    """It stands, with these fields of its Annotations set."""

    def __init__(self, **annotations: Any) -> None:
        self.annotations = annotations


@dataclass(frozen=True)
class Retry:
    """She answers once more, with this note and briefing."""

    fault: str
    note: str
    briefing: Briefing


@dataclass(frozen=True)
class Replace:
    """Another draft stands in its place."""

    draft: Draft


Verdict = Accept | Annotate | Retry | Replace
Check = Callable[[Draft, Generator], Verdict]


def rejecting(draft: Draft, fault: str) -> Draft:
    """Her answer is kept for the reply's sheet."""
    rejected = RejectedAnswer(draft.text, fault, confidence(draft.tokens))
    return draft.annotated(rejected=(*draft.annotations.rejected, rejected))


def checked(draft: Draft, model: Generator, checks: Sequence[Check], last: Sequence[Check]) -> Draft:
    """`checks` run while a whole answer of hers stands, and `last` always. One that fails changes nothing."""
    for check in (*checks, *last):
        if check in last or (draft.text and not draft.error):
            try:
                draft = _applied(check(draft, model), draft, model)
            except Exception as error:
                as_luna_error(error, log)
    return draft


def _applied(verdict: Verdict, draft: Draft, model: Generator) -> Draft:
    if isinstance(verdict, Retry):
        model.stream.emit(Step("retry"))
        again = replace(rejecting(draft, verdict.fault), briefing=verdict.briefing)
        written = model.write(again, note=verdict.note, may_call=False)
        return replace(again, answer=written) if written.text.strip() and not written.error else draft
    if isinstance(verdict, Annotate):
        return draft.annotated(**verdict.annotations)
    return verdict.draft if isinstance(verdict, Replace) else draft
