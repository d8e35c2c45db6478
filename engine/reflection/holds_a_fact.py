"""Whether a message tells something lasting of the user's life.

A small model's one word is often wrong where its middle layers are right, so a probe on those decides, for a
model that has one. docs/performance.md says which messages the odds here were set on.
"""

from dataclasses import dataclass

from engine.prompt.questions import Odds, question
from engine.reflection.private_questions import Questioner

_WORTH_READING, _SURE = 0.3, 0.35  # the odds of the word "real"
_MAY_BE_PRETENDED, _PRETENDED = 0.125, 0.55
_MAY_CHANGE, _LIKELY, _CLEAR, _PLAIN = 0.02, 0.3, 0.7, 0.97  # the probe's


@dataclass(frozen=True)
class Holds:
    may_change: bool
    """It is worth holding against what she knows."""
    likely: bool
    """It is worth writing out its facts."""
    clearly: bool
    sure: bool
    """They may be kept without asking."""
    probed: bool = False


def holds_a_fact(text: str, heard: str, ask: Questioner, *, drafting: bool) -> Holds:
    """`heard` is the message after any that it may answer. A request for a draft may quote anybody."""
    odds, chance = ask.probed(question("facts"), heard)
    by_word = _by_word(odds, drafting=drafting)
    if chance is not None and heard != text:  # the probe knows only messages that stand alone
        chance = ask.probed(question("facts"), text)[1]
        chance = chance if chance is not None and chance >= _LIKELY else None
    if chance is None:
        return by_word
    may_change = chance >= _LIKELY or (by_word.likely and chance >= _MAY_CHANGE)
    sure = chance >= (_PLAIN if drafting else _CLEAR)
    return Holds(may_change, chance >= _LIKELY, sure, sure, probed=True)


def _by_word(odds: Odds, *, drafting: bool) -> Holds:
    real, pretend = odds.get("real", 0), odds.get("pretend", 0)
    likely, clearly = real >= _WORTH_READING and pretend < _PRETENDED, real >= _SURE and not drafting
    return Holds(likely, likely, clearly, clearly and pretend < _MAY_BE_PRETENDED)
