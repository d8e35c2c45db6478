"""Saying that she is unsure, or has no source."""

from dataclasses import dataclass

from engine.behaviour import Behaviour
from engine.language.phrases import phrase
from engine.language.words import words
from engine.review import risk
from engine.review.flags import already_hedges
from engine.turn.checks.doubt import claim_in, could_be_wrong, unsourced
from engine.turn.checks.verdict import Accept, Annotate, Verdict
from engine.turn.draft import Draft
from engine.turn.generator import Generator


@dataclass(frozen=True)
class Hedge:
    _behaviour: Behaviour

    def __call__(self, draft: Draft, model: Generator) -> Verdict:
        if not could_be_wrong(draft) or already_hedges(draft.text):
            return Accept()
        if self._behaviour.get("grounding") != "flag" and (details := unsourced(draft)):
            return Annotate(hedge=phrase("no_source", draft.turn.language, detail=details[0]))
        if draft.annotations.shaky and self._behaviour.on("hedging"):
            detail = _doubted(draft)
            return Annotate(
                hedge=phrase("unsure_of" if detail else "unsure", draft.turn.language, detail=detail)
            )
        return Accept()


def _doubted(draft: Draft) -> str:
    """She does not ask the user to check what they told her, or a name that the limit cut short."""
    split = draft.annotations.second_look == "split"
    doubt = claim_in(draft, draft.text) if split else risk.shakiest(draft.tokens, draft.turn.text)
    told = {word for fact in draft.all_facts for word in words(fact.text)}
    cut = doubt and draft.finish == "length" and doubt.end >= len(draft.text)
    return doubt.text if doubt and not cut and not doubt.words <= told else ""
