"""A reply that is being written."""

import threading
from collections.abc import Iterator

from engine.errors import LunaError
from engine.tools.approvals import Approval
from engine.types import Checking, Finished, Loading, Message, Step, Text, Thinking, Turn, Unmeasured

Event = Loading | Thinking | Text | Unmeasured | Step | Checking | Approval | Finished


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
        self._kept = ""
        """Words from before the last step that stay on show."""
        self._hurry = threading.Event()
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
        self._hurry.set()

    @property
    def text(self) -> str:
        """The answer so far."""
        pieces = []
        for event in reversed(self.events[:]):
            if isinstance(event, Finished):
                return event.turn.reply
            if isinstance(event, Step):
                break
            if isinstance(event, Text | Unmeasured):
                pieces.append(event.token.text if isinstance(event, Text) else event.text)
        return self._kept + "".join(reversed(pieces))

    @property
    def can_give_way(self) -> bool:
        """She is only going over her answer, or waiting for leave, so a new message need not wait."""
        return self.approval is not None or (bool(self.events) and isinstance(self.events[-1], Checking))

    @property
    def approval(self) -> Approval | None:
        """The question that she is waiting on, if there is one."""
        last = self.events[-1] if self.events else None
        return last if isinstance(last, Approval) and last.choice is None else None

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
