"""The app's one download.

It outlives a closed tab, and one that the user did not pause starts again by itself.
"""

import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, replace

from app.logs import explained
from engine import CancelledError, Companion, DownloadError, InputError, LinkError, LunaError
from engine.language.numbers import counted
from engine.models.install import Progress
from engine.models.library import on_desktop
from engine.settings import Settings

_KEY = "unfinished_download"
_TIMED_OVER = 30  # seconds


@dataclass(frozen=True)
class Download:
    name: str
    running: bool = True
    progress: Progress | None = None
    error: str = ""
    seconds_left: float | None = None

    @property
    def words(self) -> str:
        if self.progress is None:
            return "Starting…"
        left = f", {about_how_long(self.seconds_left)} left" if self.seconds_left else ""
        return self.progress.words + left


def about_how_long(seconds: float) -> str:
    if seconds < 60:
        return "under a minute"
    minutes = round(seconds / 60)
    return f"about {counted(minutes, 'minute') if minutes < 100 else counted(round(minutes / 60), 'hour')}"


class Downloads:
    def __init__(self, settings: Settings) -> None:
        self.latest: Download | None = None
        self._settings = settings
        self._stop = threading.Event()

    @property
    def running(self) -> bool:
        return bool(self.latest and self.latest.running)

    def start(self, luna: Companion, name: str, *, metered: bool = False) -> None:
        """A catalogue name, or desktop:NAME. `metered` says that the user has agreed to use mobile data."""
        if self.running:
            raise InputError("Another download is running. Pause it, or wait for it.")
        self._settings.set(_KEY, {"name": name, "metered": metered})
        self.latest, self._stop = Download(name), threading.Event()
        threading.Thread(
            target=self._run, args=(luna, self.latest), name="luna-download", daemon=True
        ).start()

    def resume(self, luna: Companion, *, metered: bool) -> None:
        with suppress(LunaError):
            if (left := self._settings.get(_KEY, {})) and (left.get("metered") or not metered):
                self.start(luna, str(left.get("name")), metered=bool(left.get("metered")))

    def pause(self) -> None:
        self._stop.set()
        self._settings.set(_KEY, {})

    def close(self) -> None:
        self._stop.set()

    def _run(self, luna: Companion, download: Download) -> None:
        lately: deque[tuple[float, int]] = deque(maxlen=_TIMED_OVER)

        def on_progress(progress: Progress) -> None:
            now, left = time.monotonic(), None
            if progress.stage != "downloading":
                lately.clear()
            elif not lately or now > lately[-1][0] + 1:
                lately.append((now, progress.done))
            if len(lately) > 2 and (came := progress.done - lately[0][1]) > 0:
                left = (progress.total - progress.done) * (now - lately[0][0]) / came
            self.latest = replace(download, progress=progress, seconds_left=left)

        error, again = "", False
        try:
            if (theirs := on_desktop(download.name)) is None:
                luna.models.fetch(download.name, on_progress, self._stop)
            else:
                luna.links.copy_model(theirs or None, on_progress, self._stop)
        except CancelledError:
            again = True
        except Exception as failure:
            begun = bool(self.latest and self.latest.progress and self.latest.progress.done)
            error, again = explained(failure), begun and isinstance(failure, DownloadError | LinkError)
        with suppress(LunaError):
            if not again:
                self._settings.set(_KEY, {})
        self.latest = Download(download.name, running=False, error=error)
