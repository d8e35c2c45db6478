"""Saying that she is unsure, or has no source."""

from dataclasses import dataclass

from engine.behaviour import Behaviour
from engine.language.phrases import phrase
from engine.review.flags import already_hedges
from engine.turn.checks.mark_shaky import unsourced
from engine.turn.checks.verdict import Accept, Annotate, Verdict
from engine.turn.draft import Draft
from engine.turn.estimate_risk import EstimateRisk, could_be_wrong
from engine.turn.generator import Generator


@dataclass(frozen=True)
class Hedge:
    _behaviour: Behaviour
    _estimate_risk: EstimateRisk

    def __call__(self, draft: Draft, model: Generator) -> Verdict:
        if not could_be_wrong(draft) or already_hedges(draft.text):
            return Accept()
        if self._behaviour.get("grounding") != "flag" and (details := unsourced(draft)):
            return Annotate(hedge=phrase("no_source", draft.turn.language, detail=details[0]))
        if draft.annotations.shaky and self._behaviour.on("hedging"):
            detail = self._doubted(draft, model)
            return Annotate(
                hedge=phrase("unsure_of" if detail else "unsure", draft.turn.language, detail=detail)
            )
        return Accept()

    def _doubted(self, draft: Draft, model: Generator) -> str:
        """She does not ask the user to check a name that the limit cut short."""
        doubt = self._estimate_risk(draft, model).doubted
        cut = doubt and draft.finish == "length" and doubt.end >= len(draft.text)
        return doubt.text if doubt and not cut else ""
