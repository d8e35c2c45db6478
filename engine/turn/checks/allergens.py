"""A model that has been told of an allergy may still suggest the very thing."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from engine.errors import LunaError
from engine.language.detect import TRANSLATED
from engine.language.numbers import listed
from engine.language.person import to_you
from engine.language.phrases import language_of, phrase
from engine.language.words import stems
from engine.memory.fact_records import Fact
from engine.memory.facts import is_allergy
from engine.prompt.needs import both_ends
from engine.prompt.questions import question
from engine.prompt.recall import Recall
from engine.review.allergens import offered
from engine.turn.checks.verdict import Accept, Annotate, Verdict
from engine.turn.draft import Draft
from engine.turn.generator import Generator

# The odds that the reply puts food on offer. A missing warning costs more than a needless one.
IF_IT_BEARS, OTHERWISE = 0.1, 0.25


@dataclass(frozen=True)
class WarnOfAllergens:
    _recall: Recall

    def __call__(self, draft: Draft, model: Generator) -> Verdict:
        """A message need not speak of food for the reply to hold some, so every pinned allergy counts."""
        bearing = draft.context.relevant
        quoted = draft.outcome.text if draft.outcome and draft.sources else ""
        reply = f"{draft.text or quoted}\n{draft.annotations.closing}".strip()
        allergies = [each for each in self._recall.pinned(draft.turn.persona) if is_allergy(each.said())]
        foods = {fact: food for fact in (*bearing, *allergies) if (food := _in(reply, fact))}
        odds = _odds_of_an_offer(draft, reply, model) if foods else None

        def matters(fact: Fact) -> bool:
            if odds is None:
                return fact in bearing or bool(draft.sources)
            return odds >= (IF_IT_BEARS if fact in bearing else OTHERWISE)

        if not (foods := {fact: food for fact, food in foods.items() if matters(fact)}):
            return Accept()
        warning = _warning({fact.text: food for fact, food in foods.items()}, draft.turn.language)
        return Annotate(caution=f"{draft.annotations.caution} {warning}".lstrip())


def _in(reply: str, fact: Fact) -> str:
    known = fact.value * (fact.attribute == "allergy" and not fact.said().negated)
    return offered(reply, fact.text, known_allergen=known)


def _odds_of_an_offer(draft: Draft, reply: str, model: Generator) -> float | None:
    """None if the model cannot say."""
    with suppress(LunaError):
        if model.policy.capable and model.policy.asked_needs and not draft.error:
            text = f"Message: {both_ends(draft.turn.text)}\nReply: {both_ends(reply)}"
            if odds := model.odds(question("food"), text):
                return odds.get("yes", 0)
    return None


def _warning(foods: dict[str, str], language: str) -> str:
    """`foods` are by the fact that rules each out."""
    unobvious = dict.fromkeys(food for fact, food in foods.items() if stems(food) - stems(fact))
    if language in TRANSLATED or any(language_of(fact) != "en" or fact[0].islower() for fact in foods):
        told = _quoted((fact.rstrip(".") for fact in foods), language)
    else:
        told = f"that {', and that '.join(map(to_you, foods))}"
    key = "take_care_with" if unobvious else "take_care"
    return phrase(key, language, foods=_quoted(unobvious, language), told=told)


def _quoted(texts: Iterable[str], language: str) -> str:
    return listed([phrase("quoted", language, text=each) for each in texts], phrase("and", language))
