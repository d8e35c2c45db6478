"""One answer being written: from logits to the next token, and to events."""

from collections import deque
from typing import Any, Literal

import numpy as np

from engine.inference.call_grammar import call_grammar
from engine.inference.formats import HARMONY, CallFormat
from engine.inference.grammar import Grammar
from engine.inference.harmony import FINAL, MARKERS
from engine.inference.prompt import Prompt, Prompter
from engine.inference.sampler import RUNNERS_UP, SURE, Distribution, Logits, Sampler
from engine.inference.seam import ANY_TOOL, Called, Request, Said
from engine.inference.splitter import Characters, Piece, Splitter, State
from engine.types import Alternative, Token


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
        self._markup = MARKERS if self._tags is HARMONY else self._tags.opening + self._tags.closing
        if calls and (request.tools or request.unseen_tools):
            self._markup += f'{calls.opening}{calls.closing}<|"|>'
        state = State.THINKING if prompt.in_thinking else State.ANSWER if request.start else State.START
        self._splitter = Splitter(self._tags, state, calls, request.tools, index, request.unseen_tools)
        list(self._splitter.feed(Token(prompt.channel, 1)) if prompt.channel else ())
        self._characters = Characters()
        self._sampler = Sampler(request.sampling, index)
        self._grammar = Grammar(model, request.grammar) if request.grammar else None
        self._forced: deque[int] = deque()
        self._model, self._calls = model, calls if request.tools else None
        self._call_opening = calls.opening.encode() if calls else None
        self._holding_call = False
        if self._calls and (
            wanted := [tool for tool in request.tools if request.must_call in (ANY_TOOL, tool.name)]
        ):
            self._grammar, self._holding_call = Grammar(model, call_grammar(self._calls, wanted)), True
            self._grammar.follow(self._vocabulary.continuation(prompt.begun) if prompt.begun else ())
            list(self._splitter.feed(Token(prompt.begun, 1)) if prompt.begun else ())

    @property
    def thinking(self) -> bool:
        return self._splitter.state is State.THINKING

    @property
    def room(self) -> int:
        """How many more tokens are worth evaluating."""
        return min(self._last_position - self.position, self._request.max_tokens - self.written - 1)

    def close(self) -> None:
        if self._grammar:
            self._grammar.close()
        self._grammar = None

    def step(self, logits: Logits) -> list[Piece]:
        """Choose `token`, or end."""
        pieces: list[Piece] = []
        if self._forced:
            self.token = self._forced.popleft()
        else:
            pieces += self._write(logits)
        if self.ended == "complete" and self.thinking and self._tags is not HARMONY:
            # It would stop with nothing said, so its thinking is closed for it instead.
            self.ended = None
            pieces += self._close_thinking()
            self.token = self._forced.popleft()
        if not self.ended and (
            self.written >= self._request.max_tokens or self.position >= self._last_position
        ):
            self.ended = "length"
        if not self.ended and self.thinking and self.written >= self._request.thinking_budget:
            pieces += self._close_thinking()
        return pieces

    def _close_thinking(self) -> list[Piece]:
        self._characters.flush()
        closing, pieces = self._splitter.tags.forced_close, []
        if self._tags is HARMONY:
            closing = HARMONY.forced_close + FINAL * (not self._calls)
            pieces = list(self._splitter.feed(Token(closing, 1)))
        else:
            self._splitter.close_thinking()
        self._forced += self._vocabulary.continuation(closing)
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
            if not self._request.may_call and self._piece(self.token) == self._call_opening:
                logits = logits.copy()
                logits[self.token] = -np.inf
                self.token = self._sampler.choose(logits)
        if self._ends(self.token):
            self.ended = "complete"
            return []
        self._sampler.accept(self.token)
        self.written += 1
        p = raw.p(self.token)
        wanted = RUNNERS_UP * (p < SURE) if self._request.runners_up is None else self._request.runners_up
        others = raw.runners_up(self.token, wanted) if wanted else []
        alternatives = tuple(Alternative(self._shown(other), raw.p(other)) for other in others)
        token = self._characters.feed(self._piece(self.token), p, alternatives)
        pieces = list(self._splitter.feed(token)) if token else []
        if self._request.only_calls and any(isinstance(piece, Said) for piece in pieces):
            self.ended = "complete"
        if self._calls:
            self._hold_call(self._calls, pieces)
        return pieces

    def _hold_call(self, calls: CallFormat, pieces: list[Piece]) -> None:
        """Keep a grammar in force from a call's opening to its close."""
        if self._holding_call and any(isinstance(piece, Called) for piece in pieces):
            self.close()
            self._holding_call = False
        if not self._holding_call and not self._grammar and (written := self._splitter.call_so_far()):
            self._grammar = Grammar(self._model, call_grammar(calls, self._request.tools))
            self._holding_call = True
            if not self._grammar.follow(self._vocabulary.continuation(written)):
                self.close()  # it did not open as its family does, so it is read as it stands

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
