"""Marking an answer as shaky, by the model's own odds. The checks that follow act on that."""

from dataclasses import dataclass

from engine.behaviour import Behaviour
from engine.prompt.needs import both_ends
from engine.prompt.questions import question
from engine.review.claims import Claim, claims, main_claim
from engine.review.risk import DOUBTFUL
from engine.review.token_odds import unsure_by_fixed_rule
from engine.turn.checks.verdict import Annotate, Verdict
from engine.turn.draft import Draft
from engine.turn.estimate_risk import EstimateRisk, could_be_wrong
from engine.turn.generator import Generator

_IDEAS = 0.8  # odds. A missing hedge costs more than a needless one


@dataclass(frozen=True)
class MarkShaky:
    _behaviour: Behaviour
    _estimate_risk: EstimateRisk

    def __call__(self, draft: Draft, model: Generator) -> Verdict:
        if not (could_be_wrong(draft) and not draft.uses and self.is_shaky(draft, model)):
            return Annotate(shaky=False)
        open_ended = _wants_ideas(draft, model)
        return Annotate(shaky=not open_ended, open_ended=open_ended)

    def is_shaky(self, draft: Draft, model: Generator) -> bool:
        if self._behaviour.get("hedging") == "fixed":
            return unsure_by_fixed_rule(draft.tokens, draft.turn.text)
        found = self._estimate_risk(draft, model)
        return found.states_a_fact and (found.risk or 0) >= DOUBTFUL


def _wants_ideas(draft: Draft, model: Generator) -> bool:
    asked = model.policy.capable and model.policy.asked_needs
    return asked and model.odds(question("answers"), both_ends(draft.turn.text)).get("ideas", 0) >= _IDEAS


def may_ask_again(draft: Draft) -> bool:
    """A tool may have acted, and with the notes in view she would only repeat herself."""
    fresh = not draft.uses and not draft.context.passages
    return could_be_wrong(draft) and fresh and draft.turn.options.second_look and bool(draft.tokens)


def claim_in(draft: Draft, text: str) -> Claim | None:
    """The name or number on which answers to this message are compared."""
    worked, asked = draft.intent.kind == "reasoning", draft.turn.text
    return main_claim(claims(text, "" if worked else asked), asked, worked=worked)


def unsourced(draft: Draft) -> list[str]:
    return [each.text for each in draft.seen().specifics() if each.source is None]
