"""Five traits that drift slowly with the user's tone and feedback, and the mood of one turn."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from engine.errors import InputError
from engine.language.tone import finds_it_wordy, tones
from engine.store.change import new_id
from engine.store.store import Store

USUAL, BOUNDS = 0.5, (0.2, 0.8)
MOST_IN_A_DAY = 0.05
STIRRED = 0.75
"""The reading from which a voice counts as stirred. As far below 0.5, it counts as subdued."""
_BY_TONE, _BY_FEEDBACK = 0.005, 0.03
MANNERS = {
    "humour": ("never joke", "stay serious", "allow some light humour", "be playful"),
    "formality": ("be very casual", "be casual", "be a little formal", "be formal"),
    "warmth": ("be detached", "be matter-of-fact", "be warm", "be very warm"),
    "verbosity": ("answer in one sentence", "be brief", "give some detail", "answer at length"),
    "curiosity": (
        "ask no questions",
        "seldom ask questions",
        "sometimes ask a question",
        "end with a question",
    ),
}
"""What she is told of a trait that is very low, low, high and very high. Of a usual one, nothing."""
_MOODS = {
    "urgent": "alert", "sarcastic": "wry", "excited": "excited", "worried": "concerned",
    "frustrated": "careful", "playful": "playful", "warm": "warm",
    "stirred": "attentive", "subdued": "gentle",
}  # fmt: skip
_TONED = {
    "playful": {"humour": 1, "formality": -1},
    "sarcastic": {"humour": 1},
    "warm": {"warmth": 1},
    "worried": {"warmth": 1, "humour": -1},
    "excited": {"curiosity": 1},
    "frustrated": {"verbosity": -1, "humour": -1},
    "stirred": {"curiosity": 1, "verbosity": -1},
    "subdued": {"warmth": 1},
}
_LESS = r"(?:too|less|(?:stop|don['’]t|do not) (?:being|be) (?:so|too))"
_ASKED = {
    ("humour", 1): r"be (?:funnier|more playful)|more jokes|lighten up",
    ("humour", -1): r"(?:no more|stop (?:the|making)|fewer) jokes|stop joking|be (?:more )?serious|not funny",
    ("formality", 1): rf"more (?:formal|professional)|{_LESS} (?:casual|informal)",
    ("formality", -1): rf"more (?:casual|informal)|{_LESS} (?:formal|stiff)",
    ("warmth", 1): rf"be (?:kinder|nicer|warmer|gentler)|{_LESS} (?:cold|harsh|blunt)",
    ("warmth", -1): rf"be (?:blunt|more direct)|{_LESS} (?:gushing|sweet|cheerful)",
    ("verbosity", 1): r"more detail|too (?:short|brief)|elaborate|longer answers",
    ("curiosity", 1): r"ask me more",
    ("curiosity", -1): r"stop asking|(?:too many|fewer|no more) questions",
}
_FEEDBACK = {
    push: re.compile(
        r"(?i)(?:^|[.!,] )(?:(?:please|can you|could you|you['’]re|you are|that['’]s|that was|be|a bit"
        r"|give me) )*"
        rf"(?:{words})\b"
    )
    for push, words in _ASKED.items()
}


@dataclass(frozen=True)
class Trait:
    value: float = USUAL
    locked: bool = False


def mood_for(text: str, arousal: float | None = None) -> str:
    return next((_MOODS[tone] for tone in _tones(text, arousal)), "neutral")


def _tones(text: str, arousal: float | None) -> list[str]:
    """Those of its words, and then that of its voice."""
    heard = {"stirred": arousal >= STIRRED, "subdued": arousal <= 1 - STIRRED} if arousal is not None else {}
    return [*tones(text), *(tone for tone, shown in heard.items() if shown)]


def manner_of(name: str, value: float) -> str:
    if 0.35 < value < 0.65:
        return ""
    return MANNERS[name][(value > 0.15) + (value > USUAL) + (value >= 0.85)]


class Personality:
    def __init__(self, store: Store) -> None:
        self._store = store

    def traits(self) -> dict[str, Trait]:
        rows = self._rows()
        return {
            name: Trait(rows[name].value, bool(rows[name].locked)) if name in rows else Trait()
            for name in MANNERS
        }

    def set(self, values: Mapping[str, float], locks: Mapping[str, bool] | None = None) -> dict[str, Trait]:
        """Each value is from 0 to 1. A locked trait does not drift."""
        for name in [*values, *(locks or {})]:
            if name not in MANNERS:
                raise InputError(f"There is no trait {name!r}. Choose from: {', '.join(MANNERS)}.")
            if not 0 <= values.get(name, USUAL) <= 1:
                raise InputError(f"{name} is a number from 0 to 1, not {values[name]}.")
        with self._store.transaction():
            for field, given in (("value", values), ("locked", locks or {})):
                for name, value in given.items():
                    self._write(name, {field: value})
            return self.traits()

    def manner(self) -> str:
        return "; ".join(
            filter(None, (manner_of(name, trait.value) for name, trait in self.traits().items()))
        )

    def drift(self, said: Iterable[tuple[str, float | None]]) -> None:
        """From each message and its arousal. By one day's worth at most, however much was said."""
        pushes: dict[str, float] = dict.fromkeys(MANNERS, 0.0)
        for text, arousal in said:
            toned = Counter[str]()
            for tone in _tones(text, arousal):
                toned.update(_TONED.get(tone, {}))
            asked = [push for push, cue in _FEEDBACK.items() if len(text) < 120 and cue.search(text)]
            for name, sign in toned.items():
                pushes[name] += sign * _BY_TONE
            for name, sign in [*asked, *[("verbosity", -1)] * finds_it_wordy(text)]:
                pushes[name] += sign * _BY_FEEDBACK
        with self._store.transaction():
            for name, trait in self.traits().items():
                moved = trait.value + max(-MOST_IN_A_DAY, min(pushes[name], MOST_IN_A_DAY))
                # One that the user set beyond the bounds goes no further out.
                value = round(max(min(BOUNDS[0], trait.value), min(moved, max(BOUNDS[1], trait.value))), 3)
                if pushes[name] and value != trait.value and not trait.locked:
                    self._write(name, {"value": value})

    def _rows(self) -> dict[str, Any]:
        """Two devices may each have made a row for a trait. The later stands."""
        return {row.name: row for row in self._store.rows("trait", "ORDER BY position, id")}

    def _write(self, name: str, fields: dict[str, Any]) -> None:
        if row := self._rows().get(name):
            self._store.write("trait", row.id, fields)
        else:
            made = {"name": name, "value": USUAL, "position": self._store.next_position("trait")}
            self._store.write("trait", new_id(), made | fields)
