"""A reply that is being written."""

import threading
from collections.abc import Iterator

from engine.errors import LunaError
from engine.types import Event, Finished, Message, Text, Thinking, Turn


class Reply:
    """Iterate it for its events, from any thread and as often as you like: each pass starts at the first.

    She carries on, and the turn is saved, whether or not anybody reads.
    """

    def __init__(self, message: Message) -> None:
        self.message = message
        """The user's message, which is already saved."""
        self.events: list[Event] = []
        self.error: LunaError | None = None
        self.done = False
        self.stopping = threading.Event()
        self._changed = threading.Condition()
        self._ended = threading.Event()

    def __iter__(self) -> Iterator[Event]:
        """Ends after `Finished`, or raises the LunaError that ended the turn."""
        seen = 0
        while True:
            with self._changed:
                while seen == len(self.events) and not self.done:
                    self._changed.wait(0.5)  # with a timeout, so that Ctrl-C gets through on Windows
                fresh, done = self.events[seen:], self.done
            seen += len(fresh)
            yield from fresh
            if done:
                break
        if self.error:
            raise self.error

    def wait(self) -> Turn:
        """The finished turn."""
        while not self._ended.wait(0.5):  # not woken for each token, which would take a core from the model
            continue
        return next(event.turn for event in self if isinstance(event, Finished))

    def stop(self) -> None:
        """Stop within a token or a prompt batch. What she has written is kept."""
        self.stopping.set()

    @property
    def text(self) -> str:
        """The answer so far."""
        return "".join(event.token.text for event in self.events[:] if isinstance(event, Text))

    @property
    def thinking(self) -> str:
        return "".join(event.text for event in self.events[:] if isinstance(event, Thinking))

    def _emit(self, event: Event) -> None:
        with self._changed:
            self.events.append(event)
            self._changed.notify_all()

    def _end(self, outcome: Turn | LunaError) -> None:
        with self._changed:
            if isinstance(outcome, Turn):
                self.events.append(Finished(outcome))
            else:
                self.error = outcome
            self.done = True
            self._ended.set()
            self._changed.notify_all()
