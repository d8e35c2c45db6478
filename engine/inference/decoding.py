"""The decode loop: choose a token, evaluate it, and again."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from engine.inference.answer import Answer
from engine.inference.cache import PromptCache
from engine.inference.lookahead import BatchCosts, Lookahead
from engine.inference.native import failure
from engine.inference.probes import readings
from engine.inference.sampler import Logits
from engine.inference.seam import End, ModelEvent, Said
from engine.types import Probe, Usage


@dataclass(frozen=True)
class Decoding:
    """It starts from a cache that holds the prompt, and leaves the first answer there too."""

    cache: PromptCache
    logits: Callable[[Answer, int], Logits]
    """For an answer's next token, from that row of the last batch."""
    usage: Usage
    stop: threading.Event
    probe: Probe
    _said_at: list[int] = field(default_factory=list)

    def together(self, writing: list[Answer]) -> Iterator[ModelEvent]:
        """One token for each answer at a time, all in one batch."""
        rows = [-1] * len(writing)
        while True:
            for answer, row in zip(writing, rows, strict=True):
                yield from self._step(answer, row)
            if not (writing := [answer for answer in writing if not answer.ended]):
                return
            rows = list(range(len(writing)))
            if not self.stop.is_set():
                self.cache.runtime.decode([(each.token, each.position, each.index, True) for each in writing])
                for answer in writing:
                    answer.position += 1
                    self.cache.tokens += [answer.token] * (answer.index == 0)

    def alone(self, answer: Answer, costs: BatchCosts, *, timed: bool) -> Iterator[ModelEvent]:
        """With proposed tokens after each chosen one. Unless it is `timed`, the batches always repeat."""
        cache, runtime = self.cache, self.cache.runtime
        lookahead, written = Lookahead(cache.tokens, costs), list(cache.tokens)
        proposed, row = list[int](), -1
        before: tuple[int, bytearray] | None = None
        while True:
            yield from self._step(answer, row)
            if proposed and not answer.ended and answer.token == proposed[0]:
                del proposed[0]
                row += 1
            elif proposed:
                self._take_back(len(written), before)
                proposed = []
            if answer.ended:
                return
            written.append(answer.token)
            lookahead.add(answer.token)
            answer.position += 1
            if (at := len(cache.tokens)) >= len(written) or self.stop.is_set():
                continue
            row = len(written) - at - 1  # after a roll back, what was right is read again
            proposed = [] if row else lookahead.propose(answer.room)
            before = (at, runtime.checkpoint()) if proposed and not runtime.can_rewind else None
            batch, began = [*written[at:], *proposed], time.perf_counter()
            runtime.decode([(token, at + place, 0, place >= row) for place, token in enumerate(batch)])
            runtime.logits()  # a graphics card finishes only now
            cache.tokens += batch
            if timed:
                costs.note(len(batch), time.perf_counter() - began)

    def _take_back(self, length: int, before: tuple[int, bytearray] | None) -> None:
        """A hybrid model can go back only to the start of the batch."""
        if before:
            length, state = before
            if not self.cache.runtime.roll_back(state):
                raise failure("take back a token")
        self.cache.runtime.drop(0, length)
        del self.cache.tokens[length:]

    def _step(self, answer: Answer, row: int) -> Iterator[ModelEvent]:
        if stopped := self.stop.is_set():
            answer.ended = "stopped"
        pieces = [] if stopped else answer.step(self.logits(answer, row))
        pieces += answer.finish() if answer.ended else []
        self._said_at.extend(answer.position for each in pieces if isinstance(each, Said))
        yield from pieces
        if answer.ended:
            last, usage = len(self.cache.tokens) - 1, replace(self.usage, reply_tokens=answer.written)
            read = readings(self.cache.runtime, self.probe, [min(at, last) for at in self._said_at])
            yield End(answer.ended, usage, not answer.thinking, answer.index, read)
