"""The switches for how she behaves on this device."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from engine.errors import InputError

if TYPE_CHECKING:  # `luna --help` reads the switches, and should not wait for file locks to import
    from engine.settings import Settings


@dataclass(frozen=True)
class Switch:
    title: str
    choices: dict[str, tuple[str, str]]
    """For each, its label and what it does. The first is the default."""


SWITCHES = {
    "hedging": Switch(
        "Saying that she is unsure",
        {
            "adaptive": ("Adaptive", "When a reply is shaky for this model, or shaky for any."),
            "fixed": ("Fixed", "When a reply averages under 60% and a name, date or number was a toss-up."),
            "off": ("Off", "Never. Replies are still measured and flagged."),
        },
    ),
    "second_look": Switch(
        "A second look at a shaky reply",
        {
            "vote": ("Ask again", "She asks herself twice more, and compares the answers."),
            "rethink": (
                "Think longer",
                "She answers again with more room to think. A model that cannot think asks again.",
            ),
            "off": ("Off", "Her first answer stands."),
        },
    ),
    "grounding": Switch(
        "A figure, link or path with no source",
        {
            "flag": ("Flag", "It is marked under the reply."),
            "hedge": ("Say so", "She adds that she has no source for it."),
            "verify": ("Check", "She checks it with a tool, and says so if she cannot."),
        },
    ),
}


class Behaviour:
    def __init__(self, settings: "Settings") -> None:
        self._settings = settings

    def get(self, name: str) -> str:
        choices, saved = _switch(name).choices, self._settings.get(name, "")
        return saved if saved in choices else next(iter(choices))

    def set(self, name: str, choice: str) -> None:
        if choice not in _switch(name).choices:
            raise InputError(f"{name} can be {', '.join(SWITCHES[name].choices)}, but not {choice!r}.")
        self._settings.set(name, choice)


def _switch(name: str) -> Switch:
    if name not in SWITCHES:
        raise InputError(f"There is no setting {name!r}. Choose from: {', '.join(SWITCHES)}.")
    return SWITCHES[name]
