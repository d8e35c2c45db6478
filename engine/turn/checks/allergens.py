"""A model that has been told of an allergy may still suggest the very thing."""

from collections.abc import Iterable

from engine.language.detect import TRANSLATED
from engine.language.numbers import listed
from engine.language.person import to_you
from engine.language.phrases import language_of, phrase
from engine.language.words import stems
from engine.review.allergens import offered
from engine.turn.checks.verdict import Accept, Annotate, Verdict
from engine.turn.draft import Draft
from engine.turn.generator import Generator


def check(draft: Draft, model: Generator) -> Verdict:
    foods = {
        fact.text: food
        for fact in draft.context.relevant
        if (
            food := offered(
                draft.text,
                fact.text,
                known_allergen=fact.value * (fact.attribute == "allergy" and not fact.said().negated),
            )
        )
    }
    if not foods:
        return Accept()
    language = draft.turn.language
    unobvious = dict.fromkeys(food for fact, food in foods.items() if stems(food) - stems(fact))
    if language in TRANSLATED or any(language_of(fact) != "en" or fact[0].islower() for fact in foods):
        told = _quoted((fact.rstrip(".") for fact in foods), language)
    else:
        told = f"that {', and that '.join(map(to_you, foods))}"
    key = "take_care_with" if unobvious else "take_care"
    warning = phrase(key, language, foods=_quoted(unobvious, language), told=told)
    return Annotate(caution=f"{draft.annotations.caution} {warning}".lstrip())


def _quoted(texts: Iterable[str], language: str) -> str:
    return listed([phrase("quoted", language, text=each) for each in texts], phrase("and", language))
