"""The one thread that owns the chat model."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TypeVar

from engine.errors import LunaError

log = logging.getLogger(__name__)
T = TypeVar("T")
Job = Callable[[threading.Event], None]
"""A job. It should return soon after its event is set."""


@dataclass(eq=False)
class _Job:
    work: Job
    stop: threading.Event = field(default_factory=threading.Event)
    not_before: float = 0.0
    idle: bool = False
    name: str = ""


class Scheduler:
    """Runs jobs in order. Idle jobs run only when nobody is waiting, and give way at once."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._jobs: deque[_Job] = deque()
        self._idle: dict[str, _Job] = {}
        self._running: _Job | None = None
        self._closed = False
        self._thread = threading.Thread(target=self._serve, name="luna-model", daemon=True)
        self._thread.start()

    def submit(self, work: Job, stop: threading.Event | None = None, *, idle: bool = False) -> None:
        """An `idle` job keeps its place in the queue, but is stopped by any other that comes."""
        with self._changed:
            if self._closed:
                raise LunaError("Luna has been closed.")
            for job in () if idle else (self._running, *self._jobs):
                if job and job.idle:
                    job.stop.set()
            self._jobs.append(_Job(work, stop or threading.Event(), idle=idle))
            self._changed.notify_all()

    def call(self, work: Callable[[threading.Event], T], stop: threading.Event, *, idle: bool = False) -> T:
        """Run a job in its turn, and return or raise what it does."""
        outcome: Future[T] = Future()

        def job(stop: threading.Event) -> None:
            try:
                outcome.set_result(work(stop))
            except Exception as error:
                outcome.set_exception(error)

        self.submit(job, stop, idle=idle)
        return outcome.result()

    def when_idle(self, name: str, work: Job, *, after: float = 0.0) -> None:
        """It goes last, in place of any of the same name. A job that is interrupted is not run again."""
        with self._changed:
            if not self._closed:
                self._idle.pop(name, None)
                self._idle[name] = _Job(work, not_before=time.monotonic() + after, idle=True, name=name)
                self._changed.notify_all()

    def cancel_idle(self, name: str) -> None:
        """Whether it is waiting or running."""
        with self._changed:
            self._idle.pop(name, None)
            if self._running and self._running.name == name:
                self._running.stop.set()

    def interrupt_idle(self, unless: str | None = None) -> None:
        """`unless` names a job that may go on."""
        with self._changed:
            if self._running and self._running.idle and self._running.name != unless:
                self._running.stop.set()

    @property
    def busy(self) -> bool:
        return bool(self._running or self._jobs)

    @property
    def writing(self) -> bool:
        with self._changed:
            return any(job and not job.idle for job in (self._running, *self._jobs))

    def settle(self) -> None:
        """Wait until nothing is running or due."""
        with self._changed:
            while self._running or self._jobs or self._due():
                self._changed.wait(0.2)  # with a timeout, so that Ctrl-C gets through on Windows

    def close(self, last: Job) -> None:
        """Stop every job, let each wind up, then run `last`."""
        with self._changed:
            if not self._closed:
                for job in [*self._jobs, *([self._running] if self._running else [])]:
                    job.stop.set()
                self._idle.clear()
                self._jobs.append(_Job(last))
                self._closed = True
                self._changed.notify_all()
        self._thread.join()

    def _due(self) -> str | None:
        now = time.monotonic()
        return next((name for name, job in self._idle.items() if job.not_before <= now), None)

    def _next(self) -> _Job | None:
        with self._changed:
            self._running = None
            while True:
                if self._jobs:
                    self._running = self._jobs.popleft()
                elif name := self._due():
                    self._running = self._idle.pop(name)
                if self._running or self._closed:
                    return self._running
                self._changed.notify_all()
                soonest = min((job.not_before for job in self._idle.values()), default=None)
                self._changed.wait(None if soonest is None else soonest - time.monotonic())

    def _serve(self) -> None:
        while job := self._next():
            try:
                job.work(job.stop)
            except LunaError as error:
                log.info("Background work was left undone: %s", error)
            except Exception:
                log.exception("Background work failed")
