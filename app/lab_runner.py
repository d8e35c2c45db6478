"""The app's one lab run. It outlives a closed tab."""

import threading
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from app.logs import explained
from engine import CancelledError, Companion, InputError, Progress

if TYPE_CHECKING:
    from engine.lab.lab import Lab
    from engine.lab.runs import Run


@dataclass(frozen=True)
class Going:
    run: str
    running: bool = True
    progress: Progress | None = None
    error: str = ""


class LabRunner:
    def __init__(self, luna: Companion) -> None:
        self.latest: Going | None = None
        self._luna = luna
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None

    @cached_property
    def lab(self) -> "Lab":
        from engine.lab.lab import Lab  # most people never open it

        return Lab(self._luna.paths, self._luna.models, self._luna.clock)

    def check_free(self) -> None:
        if self.latest and self.latest.running:
            raise InputError("Another run is going. Stop it, or wait for it.")

    def start(self, run: "Run") -> None:
        self.check_free()
        self.latest, self._stop = Going(run.id), threading.Event()
        self._thread = threading.Thread(
            target=self._run, args=(run, self.latest), name="luna-lab", daemon=True
        )
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()

    def close(self) -> None:
        self.stop()
        if self._thread:
            self._thread.join()

    def _run(self, run: "Run", going: Going) -> None:
        def on_progress(progress: Progress) -> None:
            self.latest = replace(going, progress=progress)

        error = ""
        try:
            self._luna.unload()  # a graphics card may have no room for two copies
            self.lab.carry_on(run, on_progress, self._stop)
        except CancelledError:
            pass
        except Exception as failure:
            error = explained(failure)
        self.latest = Going(run.id, running=False, error=error)
