"""A turn's side of its Reply: it sends the events, and times them."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace

from engine.turn.reply_in_progress import Event, Reply
from engine.types import Step, Text, Timing, Unmeasured, Usage


class Stream:
    def __init__(self, reply: Reply, sent: float, on_words: Callable[[object], None]) -> None:
        """`on_words` is given each piece that goes on show, and None when the show starts afresh."""
        self.stop: threading.Event = reply.stopping
        self.hurry = reply._hurry
        """Set when a second look should be dropped."""
        self.on_words = on_words
        self.usage = Usage()
        self._reply = reply
        self._sent = sent
        self._first_token: float | None = None
        self._first_word: float | None = None
        self._writing, self._gaps = 0.0, 0

    def emit(self, event: Event) -> None:
        """Words are kept before they are shown."""
        if isinstance(event, Text | Unmeasured):
            self.on_words(event.token.text if isinstance(event, Text) else event.text)
        elif isinstance(event, Step):
            self.on_words(None)
            self.on_words(self._reply._kept)
        self._reply._emit(event)

    def keep_on_show(self, words: str) -> None:
        """They stay while she takes further steps."""
        self._reply._kept = words

    def read_aside(self, usage: Usage) -> None:
        """The user waits for all that is read before the first token, in whichever prompt."""
        read = 0 if self._first_token else usage.prompt_tokens_read
        self.usage = replace(self.usage, prompt_tokens_read=self.usage.prompt_tokens_read + read)

    def wrote(self, first: float, first_word: float, last: float, usage: Usage) -> None:
        """Add one run of the model. The prompt's length is that of the first."""
        self.read_aside(usage)
        length = (self.usage if self._first_token else usage).prompt_tokens
        tokens = self.usage.reply_tokens + usage.reply_tokens
        self.usage = replace(self.usage, prompt_tokens=length, reply_tokens=tokens)
        self._first_token, self._first_word = self._first_token or first, first_word or self._first_word
        self._writing += last - first
        self._gaps += max(usage.reply_tokens - 1, 0)

    def timing(self, second_look: float | None, *, by_code: bool) -> Timing:
        now = time.perf_counter()
        first, word, total = (
            round(at - self._sent, 4) if at else None
            for at in (self._first_token, now if by_code else self._first_word, now)
        )
        rate = round(self._gaps / self._writing, 2) if self._writing else None
        return Timing(first, rate, total, second_look, word)
