"""The app's one download. It belongs to the process, so it outlives a closed tab."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from app.ui.session import explained
from engine import CancelledError, InputError
from engine.models.install import Progress
from engine.models.library import Library

Fetch = Callable[[Callable[[Progress], None], threading.Event], object]


@dataclass(frozen=True)
class Download:
    name: str
    running: bool = True
    progress: Progress | None = None
    error: str = ""


class Downloads:
    def __init__(self, library: Library) -> None:
        self.latest: Download | None = None
        self._library = library
        self._stop = threading.Event()

    def start(self, name: str, fetch: Fetch | None = None) -> None:
        """From the catalogue, unless `fetch` has another way."""
        if self.latest and self.latest.running:
            raise InputError("Another download is running. Pause it, or wait for it.")
        self.latest, self._stop = Download(name), threading.Event()
        threading.Thread(
            target=self._run,
            args=(self.latest, fetch or partial(self._library.fetch, name)),
            name="luna-download",
            daemon=True,
        ).start()

    def pause(self) -> None:
        self._stop.set()

    close = pause

    def _run(self, download: Download, fetch: Fetch) -> None:
        def on_progress(progress: Progress) -> None:
            self.latest = replace(download, progress=progress)

        error = ""
        try:
            fetch(on_progress, self._stop)
        except CancelledError:
            pass
        except Exception as failure:
            error = explained(failure)
        self.latest = Download(download.name, running=False, error=error)
