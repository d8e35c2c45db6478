"""The user's other devices and programs, wired together. A guest has none."""

import threading
from collections.abc import Callable

from engine.clock import Clock
from engine.link.copying import copy_models
from engine.link.devices import Devices
from engine.link.exchange import Exchange
from engine.link.notes import SharedNotes
from engine.link.snapshots import Snapshots
from engine.link.syncing import Syncing
from engine.link.tokens import Tokens
from engine.machine import Machine
from engine.memory import twins
from engine.mind import Mind
from engine.models.install import Progress
from engine.models.library import Model
from engine.store.recovery import Recovery
from engine.store.replica import Replica


class Links:
    def __init__(
        self,
        machine: Machine,
        mind: Mind,
        clock: Clock,
        busy: Callable[[], bool],
        on_erase: Callable[[], None],
    ) -> None:
        keys, paths, folders = machine.keys, machine.paths, mind.notes.folders
        self.me, self.desktop, self.lending = machine.me, machine.desktop, machine.lending
        self.replica = Replica(mind.store, self._arrived)
        self.snapshots = Snapshots(self.replica, paths.home)
        self.recovery = Recovery(self.replica, mind.backup, paths, clock)
        self.exchange = Exchange(self.replica, self.snapshots, keys, paths.keys.with_name("exchange.lock"))
        self.devices, self.tokens = Devices(keys, self.me, clock, self.exchange.rekey), Tokens(keys, clock)
        self.sync = Syncing(self.replica, self.desktop, self.exchange, folders, busy, mind.indexer.nudge)
        self.shared_notes = SharedNotes(folders, mind.index)
        self.conflicts = mind.conflicts
        self._models = machine.models
        self._mind = mind
        self._on_erase = on_erase
        self._lock = threading.Lock()
        self._head, self._erasures = -1, mind.store.erasures

    def copy_model(
        self,
        name: str | None,
        on_progress: Callable[[Progress], None] = lambda _: None,
        stop: threading.Event | None = None,
    ) -> list[Model]:
        """From the desktop, with the search models if they are missing. None copies only those."""
        return copy_models(self.desktop, self._models, name, on_progress, stop)

    def _arrived(self) -> None:
        mind, store = self._mind, self._mind.store
        with self._lock:
            if store.head != self._head:
                mind.follow_erasures()
            if (erasures := store.erasures) != self._erasures:
                self._erasures = erasures
                self._on_erase()
            if self.desktop.paired or self.devices.all() or self.exchange.folder:
                mind.reminders.acknowledge(self.me.id, self.me.name)
            if (head := store.head) != self._head:
                self._head = head
                twins.mend(store, mind.facts)
                mind.indexer.nudge()
