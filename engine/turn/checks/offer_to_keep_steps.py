"""After steps that worked, she offers to keep them for a like request."""

from dataclasses import dataclass

from engine.behaviour import Behaviour
from engine.language.phrases import phrase
from engine.memory.recipes import Recipes
from engine.turn.checks.verdict import Accept, Annotate, Verdict
from engine.turn.draft import Draft
from engine.turn.generator import Generator


def may_ask(draft: Draft) -> bool:
    """Whether the reply has room for a question of code's."""
    notes = draft.annotations
    return draft.finish == "complete" and not (notes.hedge or notes.closing or notes.for_next)


@dataclass(frozen=True)
class OfferToKeepSteps:
    _behaviour: Behaviour
    _recipes: Recipes

    def __call__(self, draft: Draft, model: Generator) -> Verdict:
        turn = draft.turn
        wanted = self._behaviour.on("recipes") and "lessons" in turn.persona.memory and not turn.for_guest
        if (
            wanted
            and draft.uses
            and may_ask(draft)
            and (recipe := self._recipes.offer(turn.question, draft.uses))
        ):
            return Annotate(closing=phrase("keep_steps", turn.language), for_next={"recipe": recipe.id})
        return Accept()
