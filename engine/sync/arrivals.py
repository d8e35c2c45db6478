"""Putting the store in order once another device's changes are in it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from engine.memory import fact_dedup
from engine.memory.facts import Facts
from engine.memory.projects import Projects
from engine.memory.reminders import Reminders
from engine.store.store import Store
from engine.sync.identity import Identity


@dataclass
class Arrivals:
    _store: Store
    _facts: Facts
    _projects: Projects
    _reminders: Reminders
    _me: Identity
    _linked: Callable[[], bool]
    """Whether there is another device to tell."""
    _follow_erasures: Callable[[], object]
    _finish_erasures: Callable[[], object]
    _reindex: Callable[[], object]
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    def __post_init__(self) -> None:
        self._head, self._erasures = -1, self._store.erasures

    def __call__(self) -> None:
        store = self._store
        with self._lock:
            if store.head != self._head:
                self._follow_erasures()
            if (erasures := store.erasures) != self._erasures:
                self._erasures = erasures
                self._finish_erasures()
            if self._linked():
                self._reminders.acknowledge(self._me.id, self._me.name)
            if (head := store.head) != self._head:
                self._head = head
                fact_dedup.mend(store, self._facts)
                fact_dedup.settle_rivals(store, self._facts)
                self._projects.merge_twins()
                self._reindex()
