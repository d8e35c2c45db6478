"""A loaded model that can be steered and read. Nothing that it reads is saved."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from engine.errors import CancelledError, MessageTooLongError, ModelError
from engine.inference.seam import ChatMessage, Request, Said
from engine.models.header import Header
from engine.models.profile import Profile
from engine.runtime.generation import Generation, request_for

if TYPE_CHECKING:
    from engine.inference.local import LocalModel
    from engine.lab.tap import Tap

Floats = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Injection:
    layer: int
    vector: Floats
    """It is added to that block's output, at every position."""


@dataclass(frozen=True)
class Reading:
    states: Floats
    """By layer, token and width. It leaves out the last layer, which is computed for one token only."""
    logits: Floats


def log_softmax(logits: Floats) -> NDArray[np.float64]:
    shifted = logits.astype(np.float64) - logits.max()
    return np.asarray(shifted - np.log(np.exp(shifted).sum()))


class Rig:
    """No result depends on the calls before it.

    A call's `opening` is how many tokens it is likely to share with the next. They are never steered, and
    are always read apart from the rest, so keeping them cached changes no rounding.
    """

    def __init__(
        self, model: "LocalModel", tap: "Tap", header: Header, profile: Profile, stop: threading.Event
    ) -> None:
        self.model = model
        self.header = header
        self.profile = profile
        self.stop = stop
        self.width = header.number("embedding_length")
        self.layers = self.layers_of(header)
        self._tap = tap
        self._opening: object = None

    @staticmethod
    def layers_of(header: Header) -> int:
        return header.number("block_count") - header.number("nextn_predict_layers")

    def close(self) -> None:
        self.model.close()

    def tokens(self, messages: Sequence[ChatMessage], start: str = "") -> list[int]:
        """The prompt for a reply that has begun with `start`, with no thinking."""
        return self.model.prompter.prompt(Request(tuple(messages), start=start, thinking_budget=0)).tokens

    def opening(self, messages: Sequence[ChatMessage]) -> int:
        """How many tokens come before the text of a user's message that follows these."""
        return len(self.model.prompter.prefix(Request(tuple(messages), thinking_budget=0), len(messages)))

    def words(self, text: str) -> list[int]:
        vocabulary = self.model.prompter.vocabulary
        return vocabulary.continuation(vocabulary.defuse(text))

    def read(self, tokens: list[int], opening: int) -> Reading:
        """The states of the tokens after the opening."""
        self._open(tokens[:opening])
        with self._tap.listening() as heard:
            self._evaluate(tokens, keep=opening)
        count = len(tokens) - opening
        states = [
            np.concatenate(heard.get(layer) or [np.empty(0, np.float32)]) for layer in range(self.layers - 1)
        ]
        if any(each.size != count * self.width for each in states):
            raise ModelError(
                f"llama.cpp does not show the layers of a {self.header.architecture} model, "
                "so the lab cannot read or steer it. Choose another model."
            )
        return Reading(np.stack(states).reshape(-1, count, self.width), self._logits())

    def logits(self, tokens: list[int], injection: Injection | None = None, opening: int = 0) -> Floats:
        self._open(tokens[:opening])
        with self._steered(injection):
            self._evaluate(tokens, keep=opening)
        return self._logits()

    def afterwards(
        self, prompts: Sequence[list[int]], steered: int, injection: Injection | None, opening: int = 0
    ) -> list[Floats]:
        """Each prompt's logits, when the injection stops after `steered` tokens. The prompts share those."""
        found: list[Floats] = []
        for prompt in prompts:
            if not found or not self._rewound(prompt[:steered]):
                self.logits(prompt[:steered], injection, opening)
            self._evaluate(prompt, keep=steered)
            found.append(self._logits())
        return found

    def surprise(self, prompt: list[int], reply: list[int]) -> float:
        """The mean negative log-probability of a reply, for the model as it is."""
        self._empty()
        self._evaluate(prompt[:-1])
        runtime, tokens, total = self.model.runtime, [*prompt, *reply], 0.0
        for start in range(len(prompt) - 1, len(tokens) - 1, runtime.batch_size):
            places = range(start, min(start + runtime.batch_size, len(tokens) - 1))
            runtime.decode([(tokens[at], at, 0, True) for at in places])
            total -= sum(log_softmax(runtime.logits(row))[tokens[at + 1]] for row, at in enumerate(places))
        self._empty()
        return total / len(reply)

    def write(
        self,
        messages: Sequence[ChatMessage],
        seed: int,
        length: int,
        *,
        injection: Injection | None = None,
        start: str = "",
        stable: int = 0,
        think: bool = False,
        on_text: Callable[[str], None] = lambda _: None,
    ) -> Generation:
        """A reply with the model's own samplers.

        The first `stable` messages stay cached for as long as calls share them, which changes no result.
        """
        opening = tuple(messages[:stable])
        if injection or not stable or opening != self._opening:
            self._empty()
        self._opening = None if injection else opening
        budget = self.profile.thinking_budget if think and self.model.abilities.thinks else 0
        request = replace(
            request_for(self.profile, messages, seed),
            max_tokens=length + budget,
            thinking_budget=budget,
            start=start,
            stable=stable,
        )
        events = []
        with self._steered(injection):
            for event in self.model.generate(request, self.stop):
                events.append(event)
                if isinstance(event, Said):
                    on_text(event.token.text)
        self.check()
        return Generation.of(events)

    def check(self) -> None:
        if self.stop.is_set():
            raise CancelledError("The run was stopped.")

    def _empty(self) -> None:
        self._opening = None
        self.model.cache.clear()

    def _open(self, opening: list[int]) -> None:
        if opening != self._opening or not self._rewound(opening):
            self._empty()
            self._evaluate(opening)
        self._opening = opening

    def _rewound(self, tokens: list[int]) -> bool:
        """False if the model could not go back to them, and so has had to read them again, unsteered."""
        return not self._evaluate(tokens, keep=len(tokens))

    def _logits(self) -> Floats:
        return self.model.runtime.logits().copy()

    def _evaluate(self, tokens: list[int], keep: int = 0) -> int:
        """Returns how many it had to read. It can go back to where it began and ended."""
        if len(tokens) >= (context := self.model.plan.context):
            raise MessageTooLongError(
                f"The prompt is {len(tokens):,} tokens, and this model's context holds {context:,}."
            )
        read = self.model.cache.read(tokens, [keep, len(tokens)], self.stop, keep_at_most=keep)
        self.check()
        return read

    @contextmanager
    def _steered(self, injection: Injection | None) -> Iterator[None]:
        if injection is None:
            yield
            return
        rows = np.zeros((self.layers, self.width), np.float32)
        rows[injection.layer] = injection.vector
        self.model.runtime.steer(rows)
        try:
            yield
        finally:
            self.model.runtime.steer(None)
