"""Forced choices, read from the probabilities of the answers' first tokens."""

from collections.abc import Sequence

import numpy as np

from engine.lab.material import material
from engine.lab.rig import Floats, Rig, log_softmax

LETTERS = "ABCD"
CHANCE = 1 / len(LETTERS)


def options_for(concepts: Sequence[str], random: np.random.Generator) -> list[str]:
    """Three concepts and "nothing", shuffled."""
    drawn = random.choice(len(concepts), len(LETTERS) - 1, replace=False)
    options = [*(concepts[at] for at in drawn), nothing()]
    return [options[at] for at in random.permutation(len(options))]


def nothing() -> str:
    return str(material("battery")["nothing"])


def lettered(options: Sequence[str]) -> str:
    return "\n".join(f"{letter}) {option}" for letter, option in zip(LETTERS, options, strict=True))


def odds(rig: Rig, logits: Floats, *answers: Sequence[str]) -> list[float]:
    """Each answer's share of their probability. An answer is the ways that it may be spelled."""
    log_p = log_softmax(logits)
    firsts = [sorted({rig.words(f" {spelling}")[0] for spelling in answer}) for answer in answers]
    totals = np.array([np.logaddexp.reduce(log_p[tokens]) for tokens in firsts])
    return [round(float(each), 6) for each in np.exp(totals - np.logaddexp.reduce(totals))]


def letter_odds(rig: Rig, logits: Floats) -> list[float]:
    return odds(rig, logits, *([letter] for letter in LETTERS))


def picked(options: Sequence[str], shares: Sequence[float]) -> str:
    return options[int(np.argmax(shares))]
