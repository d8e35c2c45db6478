"""A model that has been told of an allergy may still suggest the very thing."""

from engine.language.numbers import listed
from engine.language.person import to_you
from engine.language.words import stems
from engine.review.allergens import offered
from engine.turn.checks.verdict import Accept, Annotate, Verdict
from engine.turn.draft import Draft
from engine.turn.generator import Generator


def check(draft: Draft, model: Generator) -> Verdict:
    foods = {fact.text: food for fact in draft.context.relevant if (food := offered(draft.text, fact.text))}
    if not foods:
        return Accept()
    unobvious = dict.fromkeys(f"“{food}”" for fact, food in foods.items() if stems(food) - stems(fact))
    about = f" with {listed(list(unobvious))}" if unobvious else ""
    told = ", and that ".join(map(to_you, foods))
    return Annotate(
        caution=f"{draft.annotations.caution} Take care{about}: you told me that {told}.".lstrip()
    )
