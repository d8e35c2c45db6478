"""What the router's readers are given, and what they give back."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Protocol, TypeVar

from engine.language.numbers import Plain
from engine.memory.fact_records import Fact
from engine.tools.tool import Caller
from engine.types import Kind, Message

T = TypeVar("T")
_OPENING = re.compile(
    r"(?:(?:hey|hi|hello|ok|okay|oh|um+|so|and|also|now|well|luna|please|pls|kindly|just|quick|go ahead and"
    r"|excuse me|(?:can|could|would|will) (?:you|u)|i(?:'d| would)? (?:like|need|want) you to)\b[,.! ]*)*"
)
_CLOSING = re.compile(r"(?:[,.!?]? (?:please|pls|for me|thanks|thank you|luna|will you|ok))*[.!? ]*$")


@dataclass(frozen=True)
class Utterance:
    plain: Plain
    now: datetime
    previous: Message | None = None
    """Her reply just before."""
    context: Mapping[str, Any] = field(default_factory=dict)
    """What that reply left open, if it was recent."""
    previous_question: str = ""
    """The message that it answered."""

    @cached_property
    def span(self) -> tuple[int, int]:
        """Where the message lies between its courtesies."""
        opening = _OPENING.match(self.plain.text)
        start = opening.end() if opening else 0
        closing = _CLOSING.search(self.plain.text, start)
        return start, closing.start() if closing else len(self.plain.text)

    @property
    def words(self) -> str:
        return self.plain.text[self.span[0] : self.span[1]]

    @property
    def answer(self) -> str:
        """The words as an answer to her question, where a courtesy such as "ok" may be all of it."""
        return self.words or self.plain.text.strip(".! ")

    def source(self, start: int, end: int) -> str:
        """What the user wrote for a stretch of `words`."""
        return self.plain.source(self.span[0] + start, self.span[0] + end)


class CommandContext(Caller, Protocol):
    @property
    def sources(self) -> Sequence[dict[str, Any]]: ...

    def rely_on(self, facts: Iterable[Fact]) -> None:
        """List these among the turn's facts."""

    def use(self, name: str, arguments: Mapping[str, Any], run: Callable[[], str]) -> str:
        """Run a step and record it among the turn's tools. A LunaError from it becomes the reply."""


@dataclass(frozen=True)
class Outcome:
    text: str
    """Plain text, not Markdown."""
    context: Mapping[str, Any] = field(default_factory=dict)
    final: bool = False
    """No model may reword it."""


@dataclass(frozen=True)
class Intent:
    kind: Kind = "open"
    when: datetime | None = None
    """The time that a reminder would be set for."""
    act: Callable[[CommandContext], Outcome] | None = None
    """How code answers. Without it, the model does."""
    reworded: bool = False
    """A capable model words what `act` found, in place of its outcome."""
    partly: bool = False
    """`act` deals with the start of the message, and any model answers the rest."""
    unknown: str = ""
    """What to say instead of letting the model guess, if nothing that she is told holds the answer."""
    unless: tuple[str, ...] = ()
    """A capable model that can call one of these tools gets the message instead."""
    caution: str = ""
    """These words follow the model's answer."""
    advises: bool = False
    """Its answer is itself advice to get help."""
    uses: str = ""
    """The memory that code's answer reads or changes, which a persona may lack."""
    factual: bool = True
    """False if the reply will make no claims that could be wrong."""


def saying(
    kind: Kind, text: str, context: Mapping[str, Any] | None = None, when: datetime | None = None
) -> Intent:
    return Intent(kind, when, lambda _: Outcome(text, context or {}))


def use_for(
    command: CommandContext, name: str, arguments: Mapping[str, Any], run: Callable[[], tuple[T, str]]
) -> tuple[T, str]:
    """As `CommandContext.use`, for a step that gives a value as well as words."""
    values: list[T] = []

    def step() -> str:
        value, words = run()
        values.append(value)
        return words

    words = command.use(name, arguments, step)
    return values[0], words
