"""The records and events that every part of Luna shares."""

from collections.abc import Container
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Role = Literal["system", "user", "assistant", "tool"]
Finish = Literal["complete", "length", "stopped", "interrupted", "unanswered"]
"""She finished, the tokens ran out, the user stopped her, something failed, or there is no reply."""
Kind = Literal[
    "reminder", "datetime", "memory", "project", "calculation", "reasoning", "self", "skill", "small_talk",
    "code", "open",
]  # fmt: skip
"""What sort of message a turn answered."""
LUNA = "luna"
"""The default persona."""
FROM_DESKTOP = "desktop:"
"""It stands for the folder of notes that were copied from the desktop, and opens each one's path."""
ATTACHED = "attachment:"
"""It opens the path of a file that is attached to a chat. Its id, a slash and its name follow."""
Mark = Literal["right", "wrong"]
VERDICTS = {
    "backed": "Asked again, the answer was the same.",
    "corrected": "Asked again, the answer changed, and the new one held.",
    "split": "Asked again, the answers did not agree.",
    "checked": "It was sent to be checked with a tool.",
    "quoted": "The notes did not back her answer, so she quoted them instead.",
    "cancelled": "It was cut short.",
}
"""What can come of a second look."""


@dataclass(frozen=True)
class Alternative:
    """A token that she nearly said. Empty text means ending the reply there."""

    text: str
    p: float


@dataclass(frozen=True)
class Token:
    """A piece of a reply and the model's raw probability for it.

    Tokens that share one character are merged, with the lowest `p`. `picked` marks a runner-up that
    the user chose.
    """

    text: str
    p: float
    alternatives: tuple[Alternative, ...] = ()
    picked: bool = False


@dataclass(frozen=True)
class Probe:
    """A linear reading of what a model holds at a token: the attention values of some of its layers."""

    layers: tuple[int, ...] = ()
    weights: str = ""
    """Half-precision floats in Base64, a row for each layer. Several sets of them give several readings."""
    bias: float = 0


@dataclass(frozen=True)
class Round:
    """One pass of the model, and what came of it.

    `then` is "answer", the name of the tool that she called, or "nudge" if she only announced a step.
    """

    thinking: str
    then: str = "answer"
    thinking_closed: bool = True
    said: str = ""
    """What she wrote in a round that was not the answer."""
    told: str = ""
    """What code said back to her, after a nudge."""


@dataclass(frozen=True)
class ToolUse:
    name: str
    arguments: dict[str, Any]
    result: str
    status: Literal["done", "failed", "refused"] = "done"


@dataclass(frozen=True)
class Specific:
    """A checkable detail in a reply, and the name of the source that holds it, if any does."""

    text: str
    kind: str
    source: str | None = None


@dataclass(frozen=True)
class ClaimRisk:
    """A name, date or number that has no source, where it stands in the reply, and how likely it is wrong."""

    text: str
    start: int
    end: int
    risk: float


@dataclass(frozen=True)
class Attempt:
    """One of the answers that a second look weighed."""

    text: str
    confidence: float | None = None
    thinking: str = ""
    claim: str = ""
    """The name or number on which it was compared."""
    then: str = "answer"
    stood: bool = False


@dataclass(frozen=True)
class RejectedAnswer:
    """An answer that her grader turned down. She wrote another in its place."""

    text: str
    fault: str
    confidence: float | None = None


@dataclass(frozen=True)
class Emphasis:
    """A stretch of a reply to show in "bold" or "italic". The app also underlines what is "doubtful"."""

    start: int
    end: int
    style: str = "bold"


@dataclass(frozen=True)
class Action:
    """A change that she made, which `companion.actions.undo` takes back."""

    id: str
    text: str
    undone: bool = False


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int = 0
    prompt_tokens_read: int = 0
    """Evaluated between the send and the first token; the rest came from the cache."""
    reply_tokens: int = 0


@dataclass(frozen=True)
class Timing:
    first_token_s: float | None = None
    tokens_per_s: float | None = None
    total_s: float | None = None
    second_look_s: float | None = None
    first_word_s: float | None = None
    """From the send to the first word of the answer, after any thinking and tools."""


@dataclass(frozen=True)
class Conversation:
    id: str
    title: str
    updated: str
    binned: bool = False


@dataclass(frozen=True)
class Message:
    """One message. Messages form a tree: a retry or an edit is a second child of the same parent."""

    id: str
    conversation: str
    parent: str | None
    role: Role
    text: str
    time: str
    confidence: float | None = None
    finish: Finish | None = None
    rounds: tuple[Round, ...] = ()
    by_code: bool = False
    """A reply that code wrote: plain text, with no probabilities."""
    tools: tuple[ToolUse, ...] = ()
    context: dict[str, Any] = field(default_factory=dict)
    """What a reply leaves for the next message, such as half a command."""
    answer: str = ""
    """What later prompts hold: `text`, without a hedge or an answer that she took back."""
    flags: tuple[dict[str, str], ...] = ()
    mark: Mark | None = None
    hedged: bool = False
    facts: tuple[str, ...] = ()
    """The ids of those that a reply was given."""
    sources: tuple[dict[str, Any], ...] = ()
    ref: str | int | None = None
    """What it was called in the file that it was imported from."""
    erased: bool = False
    """Only its place in the conversation is left."""
    model: str | None = None
    device: str | None = None
    kind: str | None = None
    persona: str = LUNA
    emphasis: tuple[Emphasis, ...] = ()
    quotes: tuple[str, ...] = ()
    """The ids of the messages, and other things, whose words it repeats."""
    risk: float | None = None
    claims: tuple[ClaimRisk, ...] = ()
    factual: bool = False
    fit: str | None = None

    def is_among(self, turns: Container[str]) -> bool:
        """`turns` are ids of the user's messages. Her reply to one belongs to its turn."""
        return self.id in turns or (self.role == "assistant" and self.parent in turns)

    @property
    def arousal(self) -> float | None:
        """How stirred the user's voice was, if this was spoken."""
        return reading if isinstance(reading := self.context.get("arousal"), int | float) else None

    @property
    def thinking(self) -> str:
        return "\n\n".join(round_.thinking for round_ in self.rounds if round_.thinking)


@dataclass(frozen=True)
class Turn:
    """A reply, the message that it answers and how it was made. `id` is the reply's message id."""

    id: str
    conversation: str
    time: str
    user: str
    reply: str
    finish: Finish
    model: str | None = None
    mood: str = "neutral"
    kind: str = "open"
    tokens: tuple[Token, ...] = ()
    confidence: float | None = None
    risk: float | None = None
    hedged: bool = False
    rounds: tuple[Round, ...] = ()
    tools: tuple[ToolUse, ...] = ()
    actions: tuple[Action, ...] = ()
    flags: tuple[dict[str, str], ...] = ()
    specifics: tuple[Specific, ...] = ()
    second_look: str | None = None
    attempts: tuple[Attempt, ...] = ()
    mark: Mark | None = None
    facts: tuple[str, ...] = ()
    sources: tuple[dict[str, Any], ...] = ()
    usage: Usage = field(default_factory=Usage)
    timing: Timing = field(default_factory=Timing)
    device: str | None = None
    """The name of the machine that ran the model."""
    persona: str = LUNA
    drafts: tuple[RejectedAnswer, ...] = ()
    emphasis: tuple[Emphasis, ...] = ()
    told: tuple[dict[str, str], ...] = ()
    """The `kind`, `id` and `text` of each lesson, episode and recipe that she was given."""
    claims: tuple[ClaimRisk, ...] = ()
    factual: bool = False
    """It states a fact from the model's own knowledge. Otherwise `risk` says little."""
    fit: str | None = None
    """The name of the fit that gave `risk`."""
    rough: bool = False
    """There was none for this model, or she thought first, so `risk` is only a rough guide."""
    arousal: float | None = None
    """For a spoken message: how stirred the voice was, from 0 to 1, where 0.5 is the user's usual."""

    def to_dict(self) -> dict[str, Any]:
        """The turn as `luna ask --json` prints it."""
        return asdict(self)


@dataclass(frozen=True)
class Loading:
    """The model is being loaded, which can take a while."""

    model: str


@dataclass(frozen=True)
class Thinking:
    text: str


@dataclass(frozen=True)
class Text:
    token: Token


@dataclass(frozen=True)
class Unmeasured:
    """In place of Text, from a model server that gives no probabilities."""

    text: str


@dataclass(frozen=True)
class Step:
    """She is taking a step, usually a tool. Any text before this was not her answer, which starts afresh."""

    name: str
    part: int = 0
    parts: int = 0
    """Of a step that is done in several."""


@dataclass(frozen=True)
class Checking:
    """Her answer is written, and she is going over it."""

    doing: str


@dataclass(frozen=True)
class Finished:
    """The last event: the turn as it was saved."""

    turn: Turn


def answer_span(reply: str, answer: str) -> tuple[int, int]:
    """Where the model's own words stand in a reply. A hedge after them may quote them whole."""
    answer = answer.rstrip()
    before_more, last = reply.rfind(f"{answer}\n\n"), reply.rfind(answer)
    start = last if before_more < 0 else before_more
    return (start, start + len(answer)) if answer and start >= 0 else (0, len(reply))


def where(reply: Message | Turn, here: str) -> str:
    """Where a reply's model ran, in words. `here` is this device's name."""
    if reply.device == here and not (reply.model or "").startswith("desktop:"):
        return "on this device"
    return f"on {reply.device}" if reply.device else ""
