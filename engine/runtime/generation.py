"""One run of the model: its request, and what it wrote."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields

from engine.errors import LunaError
from engine.inference.seam import (
    Called,
    ChatMessage,
    End,
    ModelEvent,
    Request,
    Said,
    Sampling,
    Thought,
    ToolCall,
    Wrote,
)
from engine.models.profile import Profile
from engine.types import Token, Usage

COMPLETE = End("complete", Usage())


@dataclass(frozen=True)
class Generation:
    tokens: tuple[Token, ...] = ()
    thinking: str = ""
    calls: tuple[ToolCall, ...] = ()
    end: End = COMPLETE
    unmeasured: str = ""
    """All of its text, if any came without a probability. An average of the rest would mislead."""
    error: LunaError | None = None
    """What cut it short."""
    users_words: str = ""
    """The user's earlier messages that its prompt held."""

    @classmethod
    def of(cls, events: Iterable[ModelEvent]) -> "Generation":
        every = list(events)
        taken_back = [at for at, each in enumerate(every) if isinstance(each, Thought) and each.takes_back]
        every = every[max(taken_back, default=0) :]
        tokens = tuple(each.token for each in every if isinstance(each, Said))
        said = [each for each in every if isinstance(each, Said | Wrote)]
        text = "".join(each.token.text if isinstance(each, Said) else each.text for each in said)
        return cls(
            tokens if len(tokens) == len(said) else (),
            "".join(each.text for each in every if isinstance(each, Thought)),
            tuple(each.call for each in every if isinstance(each, Called)),
            next((each for each in reversed(every) if isinstance(each, End)), COMPLETE),
            "" if len(tokens) == len(said) else text,
        )

    @property
    def readings(self) -> tuple[float, ...]:
        """The probe's, if there is one for each token."""
        return self.end.readings if len(self.end.readings) == len(self.tokens) else ()

    @property
    def text(self) -> str:
        return self.unmeasured or "".join(token.text for token in self.tokens)


def request_for(profile: Profile, messages: Sequence[ChatMessage], seed: int | None) -> Request:
    samplers = {each.name: getattr(profile, each.name) for each in fields(Sampling) if each.name != "seed"}
    return Request(
        tuple(messages),
        sampling=Sampling(**samplers, seed=seed),
        max_tokens=profile.max_tokens,
        # At least half of the tokens are left for the answer.
        thinking_budget=min(profile.thinking_budget, profile.max_tokens // 2),
    )
