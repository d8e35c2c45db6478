"""A sentence that claims an action which did not happen is taken out."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from engine.errors import LunaError
from engine.inference.token_text import cut
from engine.intents.intent import Outcome
from engine.intents.non_factual import is_creative
from engine.language.phrases import phrase
from engine.language.words import sentences
from engine.prompt.questions import question
from engine.review.promises import claims_to
from engine.runtime.generation import Generation
from engine.tools.toolbox import ACTING, Toolbox
from engine.turn.checks.verdict import Accept, Replace, Verdict, rejecting
from engine.turn.draft import Draft
from engine.turn.generator import Generator
from engine.types import Checking

_OFFERED = {"offered": True}
_CHANGING = ACTING | {"edit_file", "reflect_now"}
_MOST_ASKED = 6  # sentences
_CLAIMS = 0.6
_LISTED = re.compile(r"(?m)^ *(?:[-*#•]|\d+[.)] ).*")
"""A heading or a list's line. The model takes the steps of a plan for things done."""


@dataclass(frozen=True)
class ClaimedActions:
    _tools: Toolbox

    def __call__(self, draft: Draft, model: Generator) -> Verdict:
        if self._acted(draft) or draft.turn.persona.task or not (answer := draft.answer):
            return Accept()
        if not (claims := _claims(draft, model)):
            return Accept()
        admission = phrase("nothing_done", draft.turn.language)
        if sum(end - start for start, end in claims) >= len(draft.text.strip()):
            return Replace(replace(rejecting(draft, "claimed"), outcome=Outcome(admission, _OFFERED)))
        for start, end in reversed(claims):
            answer = _without(answer, start, end)
        mended = replace(rejecting(draft, "claimed"), answer=answer)
        if draft.need.word == "sharing" and not draft.need.near_an_action:
            return Replace(mended)  # nothing was asked of her, and she may yet keep it in the pause
        return Replace(mended.annotated(admission=admission, for_next=_OFFERED))

    def _acted(self, draft: Draft) -> bool:
        done = (use.name for use in draft.uses if use.status == "done")
        return draft.acted or any(name in _CHANGING or self._tools.is_plugin(name) for name in done)


def _claims(draft: Draft, model: Generator) -> list[tuple[int, int]]:
    """Where they are, each with the space after it. In something that she drafts, "I" is the user."""
    text, need = draft.text, draft.need
    if (need.word == "write" or is_creative(draft.turn.text)) and not need.tools:
        return []
    starts = [start for start, _ in sentences(text)]
    spans = list(zip(starts, [*starts[1:], len(text)], strict=False))
    found = [span for span in spans if claims_to(text[span[0] : span[1]], ACTING)]
    if model.policy.capable and (need.near_an_action or any(use.name in ACTING for use in draft.uses)):
        model.stream.emit(Checking("Going over it"))
        listed = [each.span() for each in _LISTED.finditer(text)]
        statements = [
            (start, end)
            for start, end in spans
            if (start, end) not in found
            and "?" not in text[start:end]
            and not any(first <= start < last for first, last in listed)
        ]
        with suppress(LunaError):
            for start, end in statements[:_MOST_ASKED]:
                odds = model.odds(question("claims"), text[start:end].strip())
                found += [(start, end)] * (odds.get("yes", 0) >= _CLAIMS)
    return sorted(found)


def _without(answer: Generation, start: int, end: int) -> Generation:
    if answer.unmeasured:
        return replace(answer, unmeasured=answer.unmeasured[:start] + answer.unmeasured[end:])
    rest = list(answer.tokens)
    kept, _ = cut(rest, start), cut(rest, end - start)
    return replace(answer, tokens=(*kept, *rest))
