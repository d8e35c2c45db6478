"""The replies that are being written, each on its own thread."""

import logging
import threading
from collections.abc import Callable

from engine.errors import LunaError, as_luna_error
from engine.turn.reply_in_progress import Reply
from engine.types import Turn

log = logging.getLogger(__name__)
_WINDING_UP = 10


class RunningReplies:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._replies: list[Reply] = []
        self._closed = False

    def start(self, reply: Reply, run: Callable[[], Turn]) -> Reply:
        """A conversation's turns run in order, and a new one answers no to what an earlier one is asking."""
        with self._lock:
            if self._closed:
                raise LunaError("Luna has been closed.")
            earlier = [
                each for each in self._replies if each.message.conversation == reply.message.conversation
            ]
            for each in self._replies:
                each._hurry.set()
            self._replies.append(reply)

        def work() -> None:
            outcome: Turn | LunaError
            for each in earlier:
                while not each._ended.wait(0.05):
                    if approval := each.approval:
                        approval.answer("no")
            try:
                outcome = run()
            except Exception as error:
                outcome = as_luna_error(error, log)
            with self._lock:
                self._replies.remove(reply)
                reply._end(outcome)

        threading.Thread(target=work, name="luna-turn", daemon=True).start()
        return reply

    def give_way(self, conversation: str | None) -> None:
        """For a new message: drop every second look, and let its conversation's reply be saved first."""
        for reply in self._replies[:]:
            if reply.can_give_way:
                reply._hurry.set()
                if reply.message.conversation == conversation:
                    if reply.approval:
                        reply.stop()
                    reply._ended.wait(_WINDING_UP)

    def find(self, conversation: str) -> Reply | None:
        with self._lock:
            return next(
                (reply for reply in self._replies if reply.message.conversation == conversation), None
            )

    @property
    def busy(self) -> bool:
        return bool(self._replies)

    def settle(self) -> None:
        while reply := next(iter(self._replies[:]), None):
            reply._ended.wait(0.5)  # with a timeout, so that Ctrl-C gets through on Windows

    def close(self) -> None:
        """Stop every reply, and wait until each is saved."""
        with self._lock:
            self._closed = True
            for reply in self._replies:
                reply.stop()
        self.settle()
