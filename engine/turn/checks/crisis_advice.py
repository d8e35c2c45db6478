"""A capable model settles the safety cases that code is unsure of. The sure ones never come here."""

from contextlib import suppress
from dataclasses import dataclass

from engine.errors import LunaError
from engine.intents.router import CAUTIONS, Router
from engine.language.phrases import translated
from engine.prompt.needs import both_ends
from engine.prompt.questions import Odds, question
from engine.turn.checks.verdict import Annotate, Verdict
from engine.turn.draft import Draft
from engine.turn.generator import Generator

_WORTH_ASKING = 0.05  # the odds of danger, among a message's needs
_TO_DROP, _TO_ADD = 0.05, 0.3  # of danger: advice from code goes only if the model is sure that all is well


@dataclass(frozen=True)
class CrisisAdvice:
    _router: Router

    def __call__(self, draft: Draft, model: Generator) -> Verdict:
        """If the model cannot say, code's advice stands."""
        advice = self._router.caution(draft.turn.text, draft.intent)
        if doubtful(advice, draft.need.odds) and not draft.error and model.policy.capable:
            with suppress(LunaError):
                advice = settled(advice, model.odds(question("safety"), both_ends(draft.turn.text)))
        return Annotate(caution=advice and translated(advice, draft.turn.language))


def doubtful(from_code: str, needs: Odds) -> bool:
    return bool(from_code) or needs.get("danger", 0) >= _WORTH_ASKING


def settled(from_code: str, odds: Odds) -> str:
    if not odds:
        return from_code
    if 1 - odds.get("fine", 0) < (_TO_DROP if from_code else _TO_ADD):
        return ""
    return from_code or CAUTIONS[max(CAUTIONS, key=lambda word: odds.get(word, 0))]
