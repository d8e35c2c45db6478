"""One answer being written: from logits to the next token, and to events."""

from collections import deque
from typing import Any, Literal

from engine.inference.grammar import Grammar
from engine.inference.prompt import Prompt, Prompter
from engine.inference.sampler import Distribution, Logits, Sampler
from engine.inference.seam import Request
from engine.inference.splitter import Characters, Piece, Splitter, State
from engine.types import Alternative

SURE = 0.9
"""Runners-up are kept for tokens under this probability."""


class Answer:
    def __init__(
        self, index: int, model: Any, prompter: Prompter, request: Request, prompt: Prompt, room: int
    ) -> None:
        """`room` is how many tokens of the context this answer may take."""
        self.index = index
        self.position = len(prompt.tokens)
        """Where `token` goes."""
        self.token = -1
        """The token to evaluate next."""
        self.written = 0
        self.ended: Literal["complete", "length", "stopped"] | None = None
        self._request = request
        self._last_position = self.position + room - 1
        self._vocabulary = prompter.vocabulary
        self._tags, calls = prompter.template.tags, prompter.template.calls
        self._markup = self._tags.opening + self._tags.closing
        if calls and request.tools:
            self._markup += f'{calls.opening}{calls.closing}<|"|>'
        state = State.THINKING if prompt.in_thinking else State.ANSWER if request.start else State.START
        self._splitter = Splitter(self._tags, state, calls, request.tools, index)
        self._characters = Characters()
        self._sampler = Sampler(request.sampling, index)
        self._grammar = Grammar(model, request.grammar) if request.grammar else None
        self._forced: deque[int] = deque()

    @property
    def thinking(self) -> bool:
        return self._splitter.state is State.THINKING

    def close(self) -> None:
        if self._grammar:
            self._grammar.close()

    def step(self, logits: Logits) -> list[Piece]:
        """Choose `token`, or end."""
        pieces: list[Piece] = []
        if self._forced:
            self.token = self._forced.popleft()
        else:
            pieces += self._write(logits)
        if not self.ended and (
            self.written >= self._request.max_tokens or self.position >= self._last_position
        ):
            self.ended = "length"
        if not self.ended and self.thinking and self.written >= self._request.thinking_budget:
            self._characters.flush()
            self._splitter.close_thinking()
            self._forced += self._vocabulary.continuation(self._tags.forced_close)
        return pieces

    def finish(self) -> list[Piece]:
        """What was being held back."""
        token = self._characters.flush()
        return [*(self._splitter.feed(token) if token else ()), *self._splitter.finish()]

    def _write(self, logits: Logits) -> list[Piece]:
        raw = Distribution(logits)
        if self._grammar and not self.thinking:
            self.token = self._grammar.choose(self._sampler, logits)
        else:
            self.token = self._sampler.choose(logits)
        if self._ends(self.token):
            self.ended = "complete"
            return []
        self._sampler.accept(self.token)
        self.written += 1
        p = raw.p(self.token)
        others = raw.runners_up(self.token) if p < SURE else []
        alternatives = tuple(Alternative(self._shown(other), raw.p(other)) for other in others)
        token = self._characters.feed(self._piece(self.token), p, alternatives)
        return list(self._splitter.feed(token)) if token else []

    def _piece(self, token: int) -> bytes:
        piece = self._vocabulary.piece(token)
        return b"" if piece == b"<|python_tag|>" else piece  # Llama 3 may put it before a call

    def _ends(self, token: int) -> bool:
        """Any other control token means that she has started on somebody else's turn."""
        if (
            token in self._vocabulary.control
            and self._piece(token).decode(errors="replace") not in self._markup
        ):
            return True
        return self._vocabulary.ends_reply(token)

    def _shown(self, token: int) -> str:
        return "" if self._ends(token) else self._vocabulary.piece(token).decode(errors="replace")
