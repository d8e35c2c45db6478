"""A capable model settles the safety cases that code is unsure of. The sure ones never come here."""

from contextlib import suppress

from engine.commands.router import CAUTIONS
from engine.errors import LunaError
from engine.inference.seam import capable
from engine.turn.needs import both_ends
from engine.turn.questions import Odds, question
from engine.turn.speaker import Speaker
from engine.turn.work import Work

_WORTH_ASKING = 0.05  # the odds of danger, among a message's needs
_TO_DROP, _TO_ADD = 0.05, 0.3  # of danger: advice from code goes only if the model is sure that all is well


def advice(speaker: Speaker, work: Work, from_code: str) -> str:
    """What follows the answer. If the model cannot say, code's advice stands."""
    if doubtful(from_code, work.need.odds) and work.abilities and capable(work.abilities):
        with suppress(LunaError):
            return settled(from_code, speaker.odds(work, question("safety"), both_ends(work.question.text)))
    return from_code


def doubtful(from_code: str, needs: Odds) -> bool:
    return bool(from_code) or needs.get("danger", 0) >= _WORTH_ASKING


def settled(from_code: str, odds: Odds) -> str:
    if not odds:
        return from_code
    if 1 - odds.get("fine", 0) < (_TO_DROP if from_code else _TO_ADD):
        return ""
    return from_code or CAUTIONS[max(CAUTIONS, key=lambda word: odds.get(word, 0))]
