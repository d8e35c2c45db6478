"""The prompt cache in memory: which tokens the model has read, and how to get from those to others."""

import threading
import time
from collections.abc import Sequence

from engine.inference.native import Runtime
from engine.inference.prompt import shared_length

_TIMED = 16  # tokens. Fewer say more of the overhead than of the speed
_IDLE_STEP = 0.08  # seconds


class PromptCache:
    """A hybrid model cannot rewind, so for one of those it keeps checkpoints to go back to."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.tokens: list[int] = []
        self.checkpoints: dict[int, bytearray] = {}
        self.speed: float | None = None
        """Tokens read in a second."""
        self._passing: int | None = None
        self._logits_at: tuple[int, int] | None = None

    def clear(self) -> None:
        self.runtime.clear()
        self.tokens, self.checkpoints, self._passing, self._logits_at = [], {}, None, None

    def holds(self, prefix: Sequence[int]) -> bool:
        return self.usable(prefix, self.tokens, list(self.checkpoints)) == len(prefix)

    def before_logits(self, prompt: list[int]) -> int:
        """How much of it can be kept, if its logits are wanted: all, if it was the last thing read."""
        return len(prompt) - (self._logits_at != (self.runtime.batches, len(prompt)) or self.tokens != prompt)

    def mark_in_passing(self) -> None:
        """A checkpoint here, which the next one of any kind replaces."""
        if not self.runtime.can_rewind and self.tokens and len(self.tokens) not in self.checkpoints:
            self.checkpoints.pop(self._passing or 0, None)
            self._passing = len(self.tokens)
            self.checkpoints[self._passing] = self.runtime.checkpoint()

    def usable(self, prompt: Sequence[int], tokens: Sequence[int], checkpoints: Sequence[int]) -> int:
        """How much of `prompt` a cache of these tokens and checkpoints would spare reading."""
        shared = shared_length(tokens, prompt)
        if self.runtime.can_rewind or shared == len(tokens):
            return shared
        return max((length for length in checkpoints if length <= shared), default=0)

    def read(
        self,
        prompt: list[int],
        marks: Sequence[int],
        stop: threading.Event,
        *,
        keep_at_most: int,
        idle: bool = False,
    ) -> int:
        """Make the cache hold exactly `prompt`, unless stopped. Returns how many tokens it evaluated.

        `marks` are lengths worth coming back to. If any token is evaluated, the last has logits.
        """
        self.rewind(prompt[:keep_at_most])
        start, step = len(self.tokens), self.runtime.batch_size
        if idle:
            step = min(step, max(round((self.speed or 0) * _IDLE_STEP), 4))
        while True:
            at = len(self.tokens)
            if at and at in marks:
                self._checkpoint(at)
            if at == len(prompt) or stop.is_set():
                return at - start
            end = min(at + step, len(prompt), *(mark for mark in marks if mark > at))
            began = time.perf_counter()
            self.runtime.decode([(prompt[i], i, 0, i == len(prompt) - 1) for i in range(at, end)])
            if end - at >= _TIMED:
                speed = (end - at) / (time.perf_counter() - began)
                self.speed = 0.7 * (self.speed or speed) + 0.3 * speed
            self.tokens += prompt[at:end]
            self._logits_at = self.runtime.batches, len(prompt)

    def rewind(self, prompt: Sequence[int]) -> None:
        """Keep no more than it shares with `prompt`."""
        keep = self.usable(prompt, self.tokens, list(self.checkpoints))
        if keep == len(self.tokens):
            return
        runtime = self.runtime
        if (
            keep
            and (runtime.can_rewind or runtime.roll_back(self.checkpoints[keep]))
            and runtime.truncate(keep)
        ):
            del self.tokens[keep:]
            self._passing = self._passing if (self._passing or 0) <= keep else None
            self.checkpoints = {length: state for length, state in self.checkpoints.items() if length <= keep}
        else:
            self.clear()

    def _checkpoint(self, length: int) -> None:
        if self.runtime.can_rewind or length in self.checkpoints:
            return
        self.checkpoints.pop(self._passing or 0, None)
        self._passing = None
        # Each is tens of megabytes. The first serves a new chat, the last the next turn, and the one
        # before it a retry.
        for old in sorted(self.checkpoints)[1:-1]:
            del self.checkpoints[old]
        self.checkpoints[length] = self.runtime.checkpoint()
