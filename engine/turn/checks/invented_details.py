"""Asked about the user's own life, a small model makes something up sooner than say that it does not know."""

from dataclasses import replace

from engine.intents.intent import Outcome
from engine.language.calendar import MONTHS, WEEKDAYS
from engine.language.overlap import telling, unsaid
from engine.language.phrases import phrase
from engine.prompt.questions import question
from engine.review.claims import claims
from engine.review.flags import already_hedges
from engine.turn.checks.verdict import Accept, Replace, Verdict, rejecting
from engine.turn.draft import Draft
from engine.turn.generator import Generator

_ASKS_FOR_A_DETAIL = 0.5


def check(draft: Draft, model: Generator) -> Verdict:
    turn = draft.turn
    if draft.need.word != "personal" or draft.uses or not model.policy.capable or not _unsourced(draft):
        return Accept()
    if model.odds(question("detail"), turn.text).get("recall", 0) < _ASKS_FOR_A_DETAIL:
        return Accept()  # advice may name anything
    return Replace(replace(rejecting(draft, "invented"), outcome=Outcome(phrase("not_known", turn.language))))


def _unsourced(draft: Draft) -> bool:
    """With something recalled she may work out a number or a day, but not a name."""
    context, turn, evidence = draft.context, draft.turn, draft.seen().sources
    told = " ".join([turn.text, *evidence.values(), *MONTHS, *WEEKDAYS])
    new = [each for each in claims(draft.text, told) if unsaid(f" {each.text}", told)]
    if turn.language != "de" and any(not each.number for each in new):  # German nouns look like names
        return True
    if context.relevant or context.passages or context.said or context.project or already_hedges(draft.text):
        return False
    known = " ".join(
        [*(each.text for each in draft.all_facts), draft.answer.users_words if draft.answer else ""]
    )
    own = " ".join(unsaid(draft.text, turn.text))
    return len(unsaid(own, known)) == len(telling(own))
