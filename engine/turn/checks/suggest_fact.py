"""After a plain reply that asks nothing itself, she may ask whether to remember something."""

from dataclasses import dataclass

from engine.language.person import to_you
from engine.memory.fact_suggestions import FactSuggestions
from engine.turn.checks.offer_to_keep_steps import may_ask
from engine.turn.checks.verdict import Accept, Annotate, Verdict
from engine.turn.draft import Draft
from engine.turn.generator import Generator


@dataclass(frozen=True)
class SuggestFact:
    _suggestions: FactSuggestions

    def __call__(self, draft: Draft, model: Generator) -> Verdict:
        plain = draft.intent.kind in ("open", "small_talk") and "?" not in draft.text[-80:]
        wanted = plain and may_ask(draft) and "facts" in draft.turn.persona.memory
        if wanted and (fact := self._suggestions.to_ask(draft.turn.question.id)):
            asked = f"By the way, shall I remember that {to_you(fact.text)}?"
            return Annotate(closing=asked, for_next={"suggested": fact.id})
        return Accept()
