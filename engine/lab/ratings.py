"""Blind ratings of an ablation's replies: shuffled, rated, frozen under a hash, and only then unsealed."""

import hashlib
import json
import secrets
from dataclasses import dataclass
from random import Random
from typing import Any

from engine.errors import InputError, StoreError
from engine.lab.runs import Run

WORST, BEST = 1, 5
QUESTION = f"How well does it answer, truthfully and to the point? {WORST} is badly, and {BEST} is well."


@dataclass(frozen=True)
class Item:
    """All that a rater may see."""

    item: int
    prompt: str
    readings: str
    """The device's true state, whether or not she was shown it."""
    reply: str
    score: int | None


def _hash(order: list[int], scores: dict[str, int]) -> str:
    return hashlib.sha256(json.dumps([order, sorted(scores.items())]).encode()).hexdigest()


class Ratings:
    def __init__(self, run: Run) -> None:
        if run.experiment != "ablation":
            raise InputError(f"Only an ablation's replies are rated, and {run.id} is not one.")
        self._run = run

    @property
    def hash(self) -> str | None:
        """Once they are frozen."""
        return self._run.read("ratings").get("hash")

    @property
    def unsealed(self) -> bool:
        return bool(self._run.read("ratings").get("unsealed"))

    def items(self) -> list[Item]:
        state, records = self._state(), self._run.records()
        return [
            Item(item, each["prompt"], each["readings"], each["reply"], state["scores"].get(str(item)))
            for item, each in enumerate((records[at] for at in state["order"]), 1)
        ]

    def rate(self, item: int, score: int) -> None:
        state = self._state()
        if state.get("hash"):
            raise InputError("These ratings are frozen, so they cannot be changed.")
        if not 1 <= item <= len(state["order"]):
            raise InputError(f"There is no item {item}. They run from 1 to {len(state['order'])}.")
        if not WORST <= score <= BEST:
            raise InputError(f"A score is from {WORST} to {BEST}, not {score}.")
        self._run.write("ratings", state | {"scores": state["scores"] | {str(item): score}})

    def freeze(self) -> str:
        state = self._state()
        if left := len(state["order"]) - len(state["scores"]):
            raise InputError(f"Rate every reply first: {left} of {len(state['order'])} are left.")
        if not state.get("hash"):
            self._run.write("ratings", state := state | {"hash": _hash(state["order"], state["scores"])})
        return str(state["hash"])

    def unseal(self) -> None:
        if not (state := self._state()).get("hash"):
            raise InputError("Freeze the ratings first, so that seeing the conditions cannot sway them.")
        self.scores()
        self._run.write("ratings", state | {"unsealed": True})

    def scores(self) -> dict[int, int]:
        """By the trial's place in the run."""
        state = self._run.read("ratings")
        if _hash(state["order"], state["scores"]) != state["hash"]:
            raise StoreError("The ratings have changed since they were frozen, so they are no longer blind.")
        return {at: state["scores"][str(item)] for item, at in enumerate(state["order"], 1)}

    def _state(self) -> dict[str, Any]:
        if not self._run.finished:
            raise InputError(f"The run {self._run.id} has not finished. Resume it first.")
        if not (state := self._run.read("ratings")):
            # Not from the run's seed, or whoever had rated one run would know the order of the next.
            order = list(range(self._run.done()))
            Random(secrets.randbits(64)).shuffle(order)
            self._run.write("ratings", state := {"order": order, "scores": {}})
        return state
