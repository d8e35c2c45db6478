"""A second, small context on the same weights, for short prompts that must not cost the chat its cache.

Each opens with a fixed prefix that holds nothing of the user's. A prefix is read once and saved. What
follows it is never saved.
"""

import threading
from itertools import takewhile
from pathlib import Path

from engine.inference.cache import PromptCache
from engine.inference.native import Runtime
from engine.inference.saved import MOST_BYTES, SavedCaches

_MOST_PREFIXES = 32
_AHEAD_BYTES = 0.8 * MOST_BYTES
_SAVED_EVERY = 256  # tokens, so that a prefix is finished even if no pause is long enough for it


class Asides:
    def __init__(self, runtime: Runtime, folder: Path | None, identity: str) -> None:
        self.cache = PromptCache(runtime)
        self._saved = SavedCaches(folder, identity, lambda: 0, _MOST_PREFIXES) if folder else None
        self._read_ahead: dict[str, None] = {}

    def read(
        self, tokens: list[int], fixed: int, stop: threading.Event, *, keep_at_most: int, idle: bool
    ) -> int:
        """Make the cache hold `tokens`, whose first `fixed` are the prefix. Returns how many it read."""
        prefix, cache, read = tokens[:fixed], self.cache, 0
        if self._saved and not cache.holds(prefix):
            self._saved.restore(str(prefix), cache, prefix)
        for end in (*(range(_SAVED_EVERY, fixed, _SAVED_EVERY) if idle else ()), fixed):
            if not cache.holds(part := prefix[:end]) and not stop.is_set():
                read += cache.read(part, [end], stop, keep_at_most=end)
                if self._saved and cache.tokens == part:
                    self._saved.save(str(prefix), cache, 0)
        return read + cache.read(tokens, [fixed], stop, keep_at_most=keep_at_most)

    def worth_reading_ahead(self, prefix: list[int]) -> bool:
        """Not if it is saved, nor if those asked for before it fill the folder.

        It would push one of them out, and she would read them round and round.
        """
        if not self._saved:
            return True
        self._read_ahead.setdefault(key := str(prefix))
        taken = sum(map(self._saved.size, takewhile(key.__ne__, self._read_ahead)))
        return taken < _AHEAD_BYTES and not self._saved.has(key, prefix)
