"""Asked about the user's own life, a small model makes something up sooner than say that it does not know."""

import re
from dataclasses import replace

from engine.intents.intent import Outcome
from engine.language.calendar import MONTHS, WEEKDAYS
from engine.language.detect import language_code
from engine.language.numbers import plain
from engine.language.overlap import telling, unsaid
from engine.language.phrases import phrase
from engine.prompt.questions import question
from engine.review.accounts import adds_up, figures
from engine.review.claims import claims, whole_claims
from engine.review.flags import already_hedges
from engine.turn.checks.verdict import Accept, Annotate, Replace, Verdict, rejecting
from engine.turn.draft import Draft
from engine.turn.generator import Generator

_ASKS_FOR_A_DETAIL, _IF_SURELY_PERSONAL = 0.5, 0.25
_PLAINLY = 0.9  # a question on today's date is easily taken for one
_A_DESCRIPTION = 4  # words, none of which is in the notes. Fewer may be a paraphrase
_IDENTIFIER = re.compile(r"\d(?: ?\d){6,}|\b\d+[A-Z]{3,}\w*")


def check(draft: Draft, model: Generator) -> Verdict:
    turn, made_up = draft.turn, _in_a_draft(draft)
    answered = _dated_from_nothing(draft) or (
        draft.need.word == "personal" and not draft.uses and _unsourced(draft)
    )
    if not model.policy.capable or not (answered or made_up):
        return Accept()
    enough = _IF_SURELY_PERSONAL if answered and draft.need.sure else _ASKS_FOR_A_DETAIL
    if model.odds(question("detail"), turn.text).get("recall", 0) < (_PLAINLY if draft.uses else enough):
        return Accept()  # advice may name anything
    if made_up:
        return Annotate(hedge=phrase("no_source", turn.language, detail=made_up))
    return Replace(replace(rejecting(draft, "invented"), outcome=Outcome(phrase("not_known", turn.language))))


def _in_a_draft(draft: Draft) -> str:
    """A name or number. The rest of a draft may be worth keeping.

    One that leaves blanks has seldom made anything up, so only the middle of its sentences is looked at.
    """
    if draft.need.word != "write":
        return ""
    told, text = " ".join([draft.turn.text, *draft.seen().sources.values()]), draft.text
    return next(
        (
            each.text
            for each in whole_claims(text, told)
            if ("[" not in text or re.search(r"[a-zà-ÿ] $", text[max(each.start - 2, 0) : each.start]))
            and text.rfind("[", 0, each.start) <= text.rfind("]", 0, each.start)
            and (each.number or draft.turn.language != "de")
        ),
        "",
    )


def _dated_from_nothing(draft: Draft) -> bool:
    """Asked when something of the user's is, she may put a day of her own into the calendar."""
    context, told = draft.context, draft.seen().sources["an earlier message of yours"]
    given = context.relevant or context.passages or context.said or figures(plain(draft.turn.text).text)
    spoken_of = len(unsaid(draft.turn.text, told)) < len(telling(draft.turn.text))
    return {use.name for use in draft.uses} == {"get_datetime"} and not (given or spoken_of)


def _unsourced(draft: Draft) -> bool:
    """With something recalled she may work out a number or a day, but no name, phone number or code."""
    context, turn, evidence = draft.context, draft.turn, draft.seen().sources
    told = " ".join([turn.text, *evidence.values(), *MONTHS, *WEEKDAYS])
    new = [each for each in claims(draft.text, told) if unsaid(f" {each.text}", told)]
    if turn.language != "de" and any(not each.number for each in new):  # German nouns look like names
        return True
    identifiers = (each.replace(" ", "") for each in _IDENTIFIER.findall(draft.text))
    if any(each not in told.replace(" ", "") and not adds_up(each, told) for each in identifiers):
        return True
    if already_hedges(draft.text):
        return False
    own = " ".join(unsaid(draft.text, turn.text))
    if context.relevant or context.passages or context.said or context.project:
        noted = " ".join(each.text for each in context.passages)
        untranslated = bool(noted) and language_code(noted) == turn.language
        theirs = " ".join(text for name, text in evidence.items() if name != "her instructions")
        return untranslated and len(unsaid(own, theirs)) == len(telling(own)) >= _A_DESCRIPTION
    known = " ".join(
        [*(each.text for each in draft.all_facts), draft.answer.users_words if draft.answer else ""]
    )
    return len(unsaid(own, known)) == len(telling(own))
