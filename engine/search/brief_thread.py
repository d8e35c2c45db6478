"""A thread that ends soon after its work does.

OpenMP keeps helpers for as long as the thread that called it lives, and once it has more threads than there
are cores, it runs the chat model a fifth slower. Starting them takes milliseconds, so a burst shares one set.
"""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")
_LINGER = 0.05  # seconds


class BriefThread:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._jobs: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self._alive = False

    def call(self, work: Callable[[], T]) -> T:
        outcome: Future[T] = Future()
        with self._changed:
            self._jobs.append((work, outcome))
            self._changed.notify()
            if not self._alive:
                threading.Thread(target=self._serve, name="luna-search", daemon=True).start()
                self._alive = True
        return outcome.result()

    def _serve(self) -> None:
        while True:
            with self._changed:
                self._alive = self._changed.wait_for(lambda: bool(self._jobs), _LINGER)
                if not self._alive:
                    return
                work, outcome = self._jobs.popleft()
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)
