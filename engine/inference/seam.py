"""The model seam: a request goes in, typed events come out.

It speaks in messages and text, never in token ids, so that it can cross a network.
"""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from engine.types import Probe, Role, Token, Usage

ANY_TOOL = "*"


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON schema of an object."""


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict[str, Any]
    error: str | None = None
    """Why the call could not be read, in words for the model."""


@dataclass(frozen=True)
class ChatMessage:
    role: Role
    text: str
    thinking: str = ""
    calls: tuple[ToolCall, ...] = ()
    tool: str = ""
    """For the "tool" role: whose result this is."""


@dataclass(frozen=True)
class Sampling:
    temperature: float = 0.7
    top_k: int = 40
    top_p: float = 0.95
    min_p: float = 0.05
    repeat_penalty: float = 1.0
    presence_penalty: float = 0.0
    frequency_penalty: float = 0.0
    seed: int | None = None


@dataclass(frozen=True)
class Request:
    messages: tuple[ChatMessage, ...]
    tools: tuple[ToolSpec, ...] = ()
    may_call: bool = True
    """False leaves the tools in the prompt, for the cache's sake, but steers her away from them."""
    must_call: str = ""
    """The name of a tool that the answer has to be a call to, or ANY_TOOL."""
    unseen_tools: tuple[str, ...] = ()
    """The names of tools that are not shown. A call to one is still sent as a call, and never as text."""
    only_calls: bool = False
    """The answer ends where it would turn to words."""
    aside: bool = False
    """A short prompt that leaves the chat's cache alone. Its stable messages hold nothing of the user's."""
    stable: int = 0
    """How many of the messages will open the next request too."""
    preface: str = ""
    """For `warm`: what the next user message is already known to begin with."""
    unsent: Literal["", "begun", "whole"] = ""
    """For `warm`: `preface` is still being typed, and is never saved. "whole" goes on to the prompt's end."""
    cache_key: str | None = None
    """Names the saved prompt cache. An empty one saves only a new chat's opening, and None nothing."""
    exact_date: bool = True
    """False gives a template only the month, so that midnight does not spoil the cache."""
    start: str = ""
    """Text that the answer must begin with. It is not sent back."""
    start_thinking: str = ""
    """The thinking that led to `start`."""
    one_of: tuple[str, ...] = ()
    """The answers that are expected, `start` included. Ollama, which takes no start, is held to them."""
    grammar: str | None = None
    """GBNF that the answer must follow."""
    sampling: Sampling = field(default_factory=Sampling)
    max_tokens: int = 1024
    """Thinking included."""
    thinking_budget: int = 256
    answers: int = 1
    runners_up: int | None = None
    """How many for every token. None gives a few, and only where she was in doubt."""
    probe: Probe = field(default_factory=Probe)
    """A back end that can take it gives its `readings`, for a single answer."""
    echo: bool = False
    """The first event is then the prompt, as the model was given it."""
    idle: bool = False
    """Nobody is waiting for it, so it is read in small steps, and can stop sooner."""


@dataclass(frozen=True)
class Thought:
    text: str
    answer: int = 0
    """Which of the request's answers an event belongs to."""
    takes_back: bool = False
    """What had been said was this thinking. The server sent only its closing tag."""


@dataclass(frozen=True)
class Said:
    token: Token
    answer: int = 0


@dataclass(frozen=True)
class Wrote:
    """Text for which the back end has no probability."""

    text: str
    answer: int = 0


@dataclass(frozen=True)
class Called:
    call: ToolCall
    answer: int = 0


@dataclass(frozen=True)
class End:
    """The last event of each answer."""

    reason: Literal["complete", "length", "stopped"]
    usage: Usage
    thinking_closed: bool = True
    answer: int = 0
    readings: tuple[float, ...] = ()
    """The probe's, for each token that was said. One that was never evaluated has those of the last."""


@dataclass(frozen=True)
class Echo:
    text: str
    answer: int = 0


ModelEvent = Thought | Said | Wrote | Called | End | Echo


@dataclass(frozen=True)
class Abilities:
    context: int
    thinks: bool
    calls_tools: bool
    probabilities: bool
    answers: int
    """The most that one request may ask for."""
    parameters: int | None = None
    """The model's size, if it is known."""
    reading_speed: float | None = field(default=None, compare=False)
    """Prompt tokens a second, as lately measured."""
    reads_drafts: bool = False
    """It may be shown what has not been sent, since it keeps none of that."""


class ChatModel(Protocol):
    """One thread uses a model at a time. Another may only set `stop`, read `abilities` and `count`."""

    @property
    def abilities(self) -> Abilities: ...

    def generate(self, request: Request, stop: threading.Event) -> Iterator[ModelEvent]:
        """Raises MessageTooLongError if the prompt leaves no room to answer."""

    def warm(self, request: Request, stop: threading.Event) -> None:
        """Read the request's stable messages now, so that the next request need not.

        For an idle aside it is enough that they have been saved.
        """

    def count(self, request: Request) -> int:
        """The length of the request's prompt, in tokens."""

    def persist(self) -> None:
        """Save the prompt cache, if it has changed."""

    def forget(self) -> None:
        """Drop the prompt cache from memory."""

    def close(self) -> None: ...
