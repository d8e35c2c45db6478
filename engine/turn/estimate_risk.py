"""A draft's risk, by its model's fit and the user's marks."""

from dataclasses import dataclass, replace

from engine.memory.insights import Insights
from engine.review.claims import Claim, claim_words, claims, sentence_end
from engine.review.flags import already_hedges
from engine.review.risk import Assessment, after_thinking, assess, shift_by_marks
from engine.turn.draft import Draft
from engine.turn.generator import Generator

_ANSWERING = ("open", "reasoning", "memory", "project")
_START, _ANYWHERE = 80, 2  # characters. A claim as short as "6" is in any long chat
_BARE_ANSWER = 12  # words. A longer one with no name or number is an explanation


def could_be_wrong(draft: Draft) -> bool:
    factual = draft.intent.kind in _ANSWERING and draft.intent.factual and not draft.need.only_talk
    settled = draft.annotations.backed or draft.annotations.open_ended
    asserts = draft.need.word != "write" and not (draft.need.word == "outside" and draft.need.sure)
    return factual and asserts and draft.finish != "stopped" and not settled


@dataclass(frozen=True)
class EstimateRisk:
    _insights: Insights

    def __call__(self, draft: Draft, model: Generator) -> Assessment:
        """Talk, and what a tool or the notes gave her, has a risk but makes no claims."""
        if not (draft.tokens and draft.answer and model.selected):
            return Assessment()
        sources = [f" {' '.join(claim_words(each))} " for each in draft.seen().sources.values()]

        def needs_none(claim: Claim) -> bool:
            """German gives every noun a capital, so only the start of an answer is taken for names."""
            lone = not claim.number and " " not in claim.text
            if lone and draft.turn.language == "de" and claim.start > _START:
                return True
            whole = " ".join(claim_words(claim.text))
            return len(whole) > _ANYWHERE and any(f" {whole} " in each for each in sources)

        shift = self.shift(model)
        found = assess(
            draft.tokens, draft.turn.text, model.selected.fit, draft.answer.readings, shift, needs_none
        )
        found = after_thinking(found, model.selected.fit) if draft.answer.thinking else found
        if not could_be_wrong(draft) or draft.uses:
            return Assessment(found.risk)
        declined = not found.claims and already_hedges(draft.text)
        first = draft.text[: sentence_end(draft.text, 1)]
        bare = (
            draft.need.word == "general"
            and len(first.split()) <= _BARE_ANSWER
            and not claims(draft.text, draft.turn.text)
        )
        solved = draft.need.word == "think" and bool(draft.answer.thinking)
        return replace(found, states_a_fact=(found.states_a_fact or bare or solved) and not declined)

    def shift(self, model: Generator) -> float:
        chosen = model.selected
        return shift_by_marks(self._insights.marks(chosen.name, chosen.fit.name)) if chosen else 0
