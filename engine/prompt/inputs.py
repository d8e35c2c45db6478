"""What a turn starts from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from engine.language.detect import TRANSLATED
from engine.language.phrases import language_of
from engine.language.words import plainly_english
from engine.models.profile import Profile
from engine.persona.persona import Persona
from engine.types import Message


@dataclass(frozen=True)
class Options:
    """What to do differently from the model's profile, for one turn."""

    model: str | Path | None = None
    seed: int | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    can_ask: bool = False
    """Somebody is reading the events, and will answer an Approval. Otherwise the answer is no."""
    second_look: bool = True
    instructions: str = ""
    """More for her to follow, after her own."""
    persona: str | None = None
    on_prompt: Callable[[str], None] | None = None
    """Called with exactly what the model is given, for each pass."""

    def applied_to(self, profile: Profile) -> Profile:
        changes = {"temperature": self.temperature, "max_tokens": self.max_tokens}
        return profile.changed({name: value for name, value in changes.items() if value is not None})


@dataclass(frozen=True)
class TurnInput:
    id: str
    """Her reply's, once it is saved."""
    question: Message
    previous: Message | None
    """Her reply just before."""
    persona: Persona
    options: Options
    mood: str
    for_guest: bool
    said_before: tuple[str, ...] = ()
    """The user's last few messages, the latest first."""

    @property
    def text(self) -> str:
        return self.question.text

    @cached_property
    def language(self) -> str:
        """The one that code speaks in this turn. A short answer keeps that of the exchange."""
        return language_of(self.text, *self.said_before)

    @property
    def language_is_known(self) -> bool:
        """It is the user's own, and not English for want of another."""
        return self.language in TRANSLATED or plainly_english(self.text)
