"""What the model does while nobody waits for it, and in which order."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from engine.prompt.inputs import Options
from engine.runtime.loaded_model import LoadedModel
from engine.runtime.scheduler import Scheduler
from engine.turn.cache_side_prompts import CacheSidePrompts
from engine.turn.read_while_typing import ReadWhileTyping

_SAVE_CACHE_AFTER = 20.0  # seconds of quiet: the cache is large, and a phone's storage wears
_PREFIXES_AFTER = 5.0  # seconds
_READ_AGAIN = 45.0  # seconds, well within those for which a reading stands
Warm = Callable[[str | None, Options, threading.Event], None]
Learn = Callable[[Options, Callable[[], None]], None]


@dataclass
class BetweenTurns:
    """She reads the chat, then any draft, then learns. Last come her side prompts, and saving the cache."""

    _scheduler: Scheduler
    _loaded_model: LoadedModel
    _warm: Warm
    _drafts: ReadWhileTyping
    _prefixes: CacheSidePrompts
    _learn: Learn | None
    """It is given what gets the model ready again. A guest has none."""
    _resting: Callable[[], bool]
    _prepared: tuple[str | None, Options, float] | None = field(default=None, init=False)

    def prepare(self, conversation: str | None, options: Options) -> None:
        if self._prepared and self._prepared[0] != conversation:
            self._drafts.drop()
        self._prepared = conversation, options, time.monotonic()
        self._scheduler.interrupt_idle()
        self._read_chat()
        self.learn()
        self._later()

    def prepare_again(self) -> None:
        if self._prepared:
            self.prepare(*self._prepared[:2])

    def typing(self, conversation: str | None, options: Options, text: str) -> None:
        last = self._prepared
        stale = last and time.monotonic() - last[2] > _READ_AGAIN and not self._drafts.going_on
        if not last or last[0] != conversation or stale:
            self.prepare(conversation, options)
        self._drafts.typed(conversation, "" if self._resting() else text, options)
        self._later()

    def sent(self) -> None:
        self._drafts.drop()

    def learn(self) -> None:
        if self._learn and self._prepared:
            self._learn(self._prepared[1], self._read_chat)

    def save_cache(self, after: float = 0) -> None:
        def save(_: object) -> None:
            self._loaded_model.persist()
            self._drafts.again()

        self._scheduler.when_idle("save", save, after=after)

    def settle(self) -> None:
        """Side prompts can take minutes, and nothing waits for those."""
        self._scheduler.cancel_idle("prefixes")
        self.learn()
        self._scheduler.settle()

    def stop(self) -> None:
        """Until the next `prepare`, nothing here loads the model."""
        self._prepared = None
        self._drafts.drop()
        for job in ("learn", "warm", "prefixes"):
            self._scheduler.cancel_idle(job)

    def _later(self) -> None:
        self._scheduler.when_idle("prefixes", self._read_prefixes, after=_PREFIXES_AFTER)
        self.save_cache(_SAVE_CACHE_AFTER)

    def _read_chat(self) -> None:
        def warm(stop: threading.Event) -> None:
            if self._prepared:
                self._warm(*self._prepared[:2], stop)
                self._drafts.again()

        self._scheduler.cancel_idle("draft")  # it comes after
        self._scheduler.when_idle("warm", warm)

    def _read_prefixes(self, stop: threading.Event) -> None:
        if self._prepared and self._loaded_model.loaded and not (self._resting() or self._drafts.going_on):
            list(self._prefixes(self._prepared[1].model, stop, rarer_too=True))
