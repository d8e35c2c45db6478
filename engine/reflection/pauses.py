"""Learning in the pause after a turn. It gives way to anything else, and then takes up where it was."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from engine.errors import CancelledError
from engine.memory.summaries import Summaries
from engine.reflection import recaps
from engine.reflection.learn_facts import Changes, FactLearner
from engine.reflection.private_questions import Questioner
from engine.runtime.model_selector import ModelSelector, Wanted
from engine.runtime.scheduler import Scheduler

_AT_ONCE = 4  # steps, which is as long as a one-shot command waits
_AGAIN = 1.0  # seconds


@dataclass(frozen=True)
class Pauses:
    _selector: ModelSelector
    _scheduler: Scheduler
    _learner: FactLearner
    _summaries: Summaries
    _replying: Callable[[], bool]
    _resting: Callable[[], bool]

    def use(self, wanted: Wanted, read_ahead: Callable[[], None], *, after: float = 0.0) -> None:
        """`read_ahead` gets the model ready for the next message again."""
        self._scheduler.when_idle("learn", partial(self._learn, wanted, read_ahead), after=after)

    def left(self) -> int:
        return self._learner.left()

    def steps(self, ask: Questioner) -> Iterator[Changes]:
        """All that is waiting."""
        yield from self._learner.steps(ask)
        while (due := self._summaries.unwritten()) and ask.capable:
            self._summaries.keep_written(due, recaps.summary(due.messages, ask))
            yield Changes()

    def _learn(self, wanted: Wanted, read_ahead: Callable[[], None], stop: threading.Event) -> None:
        if self._resting():
            return
        if self._replying():
            return self.use(wanted, read_ahead, after=_AGAIN)
        ask = Questioner(self._selector, None, stop, idle=True, wanted=wanted)
        try:
            done = len(list(islice(self.steps(ask), _AT_ONCE)))
        except CancelledError:
            return self.use(wanted, read_ahead, after=_AGAIN)
        if done:
            read_ahead()
        if done == _AT_ONCE:
            self.use(wanted, read_ahead, after=_AGAIN)
