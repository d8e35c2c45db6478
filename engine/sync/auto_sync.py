"""Keeping in step with the desktop and the exchange folder: now, or from a thread while she is open."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from engine.errors import CancelledError, InputError, LinkError, LunaError
from engine.notes.folders import Folders
from engine.search.indexer import Progress
from engine.store.replica import Replica
from engine.sync import notes
from engine.sync.desktop import GLANCE, LOOK, Desktop
from engine.sync.folder import SyncFolder
from engine.sync.reconcile import RemotePeer, Synced, sync
from engine.sync.snapshots import OnProgress

log = logging.getLogger(__name__)
WAIT = 25
"""Seconds for which the desktop holds a request for news."""
_TICK, _ALONE, _RETRY, _FOLDER_EVERY, _LEAVING = 0.5, 2.0, (1, 15), 120, 5


class AutoSync:
    def __init__(
        self,
        replica: Replica,
        desktop: Desktop,
        exchange: SyncFolder,
        folders: Folders,
        busy: Callable[[], bool],
        on_notes: Callable[[], None],
    ) -> None:
        self._exchange = exchange
        self.progress: Progress | None = None
        self.problem: str | None = None
        """Why the last sync with the desktop did not finish."""
        self._replica = replica
        self._desktop = desktop
        self._folders = folders
        self._busy = busy
        self._on_notes = on_notes
        self._lock = threading.Lock()
        self._due, self._closing = threading.Event(), threading.Event()
        self._thread: threading.Thread | None = None
        self._synced = self._exchanged = -1  # the head of the log, as each last saw it
        self._tick = _TICK
        self._folder_at, self._leave_by = 0.0, float("inf")

    def now(self, on_progress: OnProgress = lambda _: None) -> Synced:
        """With the desktop and through the folder. If one of two fails, the other is still done."""
        ways = [self._with_desktop] * bool(self._desktop.paired) + [self._through_folder] * bool(
            self._exchange.folder
        )
        if not ways:
            raise InputError(
                "This device has nothing to sync with. Pair it with a desktop, or choose a folder to sync "
                "through. "
                "A desktop does not start a sync: its devices do."
            )
        done, failures = [], []
        for way in ways:
            try:
                done.append(way(on_progress))
            except LunaError as error:
                failures.append(error)
        if not done:
            raise failures[0]
        waiting = next((each.waiting for each in done if each.waiting), None)
        return Synced(sum(each.sent for each in done), sum(each.received for each in done), waiting)

    @property
    def problems(self) -> list[str]:
        """What the last sync left undone, by either way."""
        ways = ((self._desktop.paired, self.problem), (self._exchange.folder, self._exchange.problem))
        return [problem for used, problem in ways if used and problem]

    def mass_erasure(self) -> dict[str, int]:
        """How many things of each kind another device has erased, if that waits for the user's leave."""
        return self._replica.mass_erasure()

    def decide(self, *, keep: bool) -> None:
        """Erase them here too, or keep them, which brings them back on the other devices."""
        if not self.mass_erasure():
            raise InputError("No erasure is waiting.")
        self._replica.decide(keep=keep)
        self.soon()

    def unpair(self) -> None:
        """What has synced stays. The copies of the desktop's notes go, and the sync folder is given up."""
        self._desktop.unpair()
        self._exchange.rekey()
        self._exchange.stop()
        self.problem = None
        self._folders.drop_copies()

    def keep_up(self) -> None:
        """Until closing: sync now, after each change on either side, and whenever the desktop comes back."""
        if self._thread is None:
            self._thread = threading.Thread(target=self._serve, name="luna-sync", daemon=True)
            self._thread.start()
            threading.Thread(target=self._listen, name="luna-news", daemon=True).start()

    def soon(self) -> None:
        """For when the app is opened or left."""
        self._folder_at = 0
        self._due.set()

    def close(self) -> None:
        """What is unsent gets a few seconds more."""
        self._leave_by = time.monotonic() + _LEAVING
        self._closing.set()
        if self._thread:
            self._thread.join(2 * _LEAVING)

    def _with_desktop(self, on_progress: OnProgress, patience: float = LOOK) -> Synced:
        with self._lock:
            try:
                (connection, greeting), report = self._desktop.reach(patience), self._reporting(on_progress)
                self._desktop.take_folder_key(greeting)
                head = self._replica.store.head
                done = sync(self._replica, RemotePeer(connection), report)
                self._synced, self.problem = head, _paused(done, connection.name)
                if not done.waiting:
                    shared = connection.ask("sync/done")["notes"]
                    self._desktop.synced()
                    if (copies := self._folders.copies) and shared != notes.digest(copies.names()):
                        notes.mirror(connection, copies, report)
                        self._on_notes()
                return done
            except LunaError as error:
                self.problem = str(error)
                raise
            finally:
                self.progress = None

    def _through_folder(self, on_progress: OnProgress) -> Synced:
        with self._lock:
            try:
                done = self._exchange.run(self._reporting(on_progress))
                self._exchanged = self._replica.store.head
                return done
            except LunaError as error:
                self._exchange.problem = str(error)
                raise
            finally:
                self.progress = None

    def _reporting(self, on_progress: OnProgress) -> OnProgress:
        def report(progress: Progress) -> None:
            if time.monotonic() > self._leave_by:
                raise CancelledError("The sync will go on next time.")
            on_progress(progress)
            self.progress = progress

        return report

    def _serve(self) -> None:
        retry_at, pause, desktop = 0.0, _RETRY[0], None
        while True:
            leaving, asked = self._closing.is_set(), self._due.is_set()
            try:
                paired, head, now = self._desktop.paired, self._replica.store.head, time.monotonic()
                self._tick = _TICK if paired else _ALONE
                if (paired and paired.paired) != desktop:
                    desktop, retry_at, self._synced = paired and paired.paired, 0, -1
                if leaving or not self._busy():  # a reply has the processor, and is about to add to the log
                    self._due.clear()
                    if paired and (
                        asked or ((head != self._synced or self.problem) and (leaving or now >= retry_at))
                    ):
                        with suppress(LunaError):
                            self._with_desktop(lambda _: None, GLANCE if leaving else LOOK)
                        pause = min(2 * pause, _RETRY[1]) if self.problem else _RETRY[0]
                        retry_at = time.monotonic() + pause * bool(self.problem)
                    if self._exchange.folder and (
                        head != self._exchanged if leaving else now >= self._folder_at
                    ):
                        self._folder_at = now + _FOLDER_EVERY
                        self._through_folder(lambda _: None)
            except LunaError as error:
                log.warning("Syncing was left undone: %s", error)
                self._closing.wait(_RETRY[1])
            except Exception:
                log.exception("Syncing failed")
                self._closing.wait(_RETRY[1])
            if leaving:
                return
            self._closing.wait(self._tick)

    def _listen(self) -> None:
        """Phones only dial out, so the desktop's news is the answer to a request that it holds."""
        while not self._closing.wait(self._tick):
            with suppress(LunaError):
                if not self._desktop.paired or self.problem or self._due.is_set() or self._lock.locked():
                    continue
                copies = self._folders.copies
                have = {
                    "root": self._replica.root().hex(),
                    "notes": notes.digest(copies.names() if copies else ()),
                }
                try:
                    if self._desktop.reach()[0].ask("sync/wait", have, patience=WAIT + 10)["news"]:
                        self._due.set()
                except LinkError:
                    self._due.set()


def _paused(done: Synced, desktop: str) -> str | None:
    where = {"here": "here", "there": f"on {desktop}"}.get(done.waiting or "")
    return where and f"Sync is paused: a large erasure waits for your answer {where}."
