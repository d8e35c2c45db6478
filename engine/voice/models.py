"""The two models for voice. Each is loaded when it is wanted, and let go soon after."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Generic, TypeVar

from engine.errors import ModelError, NoModelError
from engine.models.catalogue import ModelRole
from engine.models.library import Library

T = TypeVar("T")
KEPT = 90.0
"""Seconds after its last use."""
_MOST_THREADS = 4


class InUse(Generic[T]):
    def __init__(self, library: Library, role: ModelRole, load: Callable[[Path, int], T]) -> None:
        self._library, self._role, self._load = library, role, load
        self._lock = threading.RLock()
        self._model: T | None = None
        self._timer: threading.Timer | None = None

    @property
    def installed(self) -> bool:
        return self._library.helper(self._role).installed

    @property
    def loaded(self) -> bool:
        return self._model is not None

    @contextmanager
    def __call__(self) -> Iterator[T]:
        """One thread has it at a time."""
        with self._lock:
            if self._timer:
                self._timer.cancel()
            self._model = self._model or self._opened()
            try:
                yield self._model
            finally:
                self._timer = threading.Timer(KEPT, self.close)
                self._timer.daemon = True
                self._timer.start()

    def close(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            self._model = None

    def _opened(self) -> T:
        if not (model := self._library.helper(self._role)).installed:
            raise NoModelError(
                f"{model.title} is missing. Get it in Models, or with `luna models get voice`."
            )
        if problem := self._library.problem(model):
            raise ModelError(problem)
        try:
            return self._load(model.path.parent, min(self._library.hardware().cores, _MOST_THREADS))
        except (OSError, ValueError, KeyError) as error:
            raise ModelError(f"{model.title} is damaged. Remove it, and download it again.") from error
