"""A draft's risk, by its model's fit and the user's marks."""

from dataclasses import dataclass, replace

from engine.memory.insights import Insights
from engine.review.claims import Claim, claim_words
from engine.review.flags import already_hedges
from engine.review.risk import Assessment, assess, shift_by_marks
from engine.turn.draft import Draft
from engine.turn.generator import Generator

_ANSWERING = ("open", "reasoning", "memory", "project")
_BY_VOTES = {
    None: 0.0,
    0: 0.5,
    1: 0.0,
    2: -0.5,
}  # added to the log odds, by how many other answers backed her


def could_be_wrong(draft: Draft) -> bool:
    factual = draft.intent.kind in _ANSWERING and draft.intent.factual and not draft.need.only_talk
    return factual and draft.finish != "stopped" and not draft.annotations.backed


@dataclass(frozen=True)
class Assess:
    _insights: Insights

    def __call__(self, draft: Draft, model: Generator) -> Assessment:
        """Talk, and what a tool or the notes gave her, has a risk but makes no claims."""
        if not (draft.tokens and draft.answer and model.selected):
            return Assessment()
        sources = set(claim_words(" ".join(draft.seen().sources.values())))

        def needs_none(claim: Claim) -> bool:
            # German gives every noun a capital, so only the start of the answer is taken for names.
            noun = (
                draft.turn.language == "de"
                and not claim.number
                and " " not in claim.text
                and claim.start > 80
            )
            return noun or claim.words <= sources

        shift = self.shift(model) + _BY_VOTES[draft.annotations.backers]
        found = assess(
            draft.tokens, draft.turn.text, model.selected.fit, draft.answer.readings, shift, needs_none
        )
        if not could_be_wrong(draft) or draft.uses:
            return Assessment(found.risk)
        declined = not found.claims and already_hedges(draft.text)
        return replace(found, states_a_fact=found.states_a_fact and not declined)

    def shift(self, model: Generator) -> float:
        chosen = model.selected
        return shift_by_marks(self._insights.marks(chosen.name, chosen.fit.name)) if chosen else 0
