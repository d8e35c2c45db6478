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
    part: str = "unsure"
    """Where Settings shows it, if it does."""
    numbers: range = range(0)
    """Any of these will do too."""

    def allows(self, choice: str) -> bool:
        return choice in self.choices or (
            choice.isdecimal() and len(choice) < 9 and int(choice) in self.numbers
        )

    def meaning(self, choice: str) -> str:
        usual = next(iter(self.choices))
        return (
            self.choices[choice][1]
            if choice in self.choices
            else self.choices[usual][1].replace(usual, choice)
        )

    @property
    def options(self) -> str:
        numbers = [f"any number from {self.numbers[0]} to {self.numbers[-1]:,}"] if self.numbers else []
        return ", ".join([*(each for each in self.choices if not each.isdecimal()), *numbers])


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
    "compact_after": Switch(
        "Summing up a long conversation",
        {
            **{
                str(count): (
                    f"After {count}",
                    f"Past {count} messages, she reads a summary of the older ones.",
                )
                for count in (80, 20, 40, 200)
            },
            "off": ("Never", "What no longer fits is simply out of her view."),
        },
        part="memory",
        numbers=range(6, 10_001),
    ),
    "noticing": Switch(
        "Things said in passing",
        {
            "on": ("Suggest", "She suggests them, and remembers one once you confirm it or say it again."),
            "off": ("Ignore", "She remembers only what you tell her outright."),
        },
        part="memory",
    ),
    "reranker": Switch(
        "Double-checking search results",
        {
            "on": ("On", "A second small model reads the best matches. It is slower, and more often right."),
            "off": ("Off", "Keywords and the embedder decide."),
        },
        part="memory",
    ),
    "read_aloud": Switch(
        "Reading replies aloud",
        {
            "asked": ("When asked", "The speaker under a reply reads it, in this system's voice."),
            "always": ("Always", "Each reply is read once it is finished, with any hedge or correction."),
        },
        part="voice",
    ),
    "keyboard": Switch(
        "A phone's keyboard",
        {
            "usual": ("As usual", "Dictation works, and the keyboard may learn from what you type."),
            "private": ("Private", "It is asked to learn nothing. Some keyboards then turn dictation off."),
        },
        part="keyboard",
    ),
    "vectors": Switch(
        "Searching vectors",
        {"numpy": ("numpy", "It works everywhere."), "vss": ("sqlite-vss", "It needs the vss extra.")},
        part="",
    ),
}


class Behaviour:
    def __init__(self, settings: "Settings") -> None:
        self._settings = settings

    def get(self, name: str) -> str:
        switch, saved = _switch(name), self._settings.get(name, "")
        return saved if switch.allows(saved) else next(iter(switch.choices))

    def set(self, name: str, choice: str) -> None:
        if not _switch(name).allows(choice):
            raise InputError(f"{name} can be {SWITCHES[name].options}, but not {choice!r}.")
        self._settings.set(name, choice)


def _switch(name: str) -> Switch:
    if name not in SWITCHES:
        raise InputError(f"There is no setting {name!r}. Choose from: {', '.join(SWITCHES)}.")
    return SWITCHES[name]
