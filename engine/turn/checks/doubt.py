"""Marking an answer as shaky, by the model's own odds. The checks that follow act on that."""

from dataclasses import dataclass

from engine.behaviour import Behaviour
from engine.memory.insights import Insights
from engine.review import risk
from engine.review.claims import Claim, claims, main_claim
from engine.turn.checks.verdict import Annotate, Verdict
from engine.turn.draft import Draft
from engine.turn.generator import Generator

_ANSWERING = ("open", "reasoning", "memory", "project")


@dataclass(frozen=True)
class Doubt:
    _behaviour: Behaviour
    _insights: Insights

    def __call__(self, draft: Draft, model: Generator) -> Verdict:
        return Annotate(shaky=could_be_wrong(draft) and not draft.uses and self.is_shaky(draft, model))

    def is_shaky(self, draft: Draft, model: Generator) -> bool:
        if not draft.tokens or self._behaviour.get("hedging") == "fixed":
            return bool(draft.tokens) and risk.unsure_by_fixed_rule(draft.tokens, draft.turn.text)
        recent = self._insights.recent_risks(model.selected.name if model.selected else "")
        return risk.unsure(draft.tokens, draft.turn.text, recent, draft.annotations.backers)


def could_be_wrong(draft: Draft) -> bool:
    factual = draft.intent.kind in _ANSWERING and draft.intent.factual and not draft.need.only_talk
    return factual and draft.finish != "stopped" and not draft.annotations.backed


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
