"""One app for a data folder. A second start brings up the first."""

from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from engine.files import disk_errors
from engine.paths import Paths
from engine.settings import Settings


class Instance:
    def __init__(self, paths: Paths, name: str = "app") -> None:
        with disk_errors(f"open {paths.home}"):
            paths.home.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._lock = FileLock(paths.home / f"{name}.lock", thread_local=False)
        self._keys = Settings(paths.keys)
        self._knock: Path = paths.home / f"{name}.knock"

    def claim(self) -> bool:
        """False if another process has it. The system frees it when that one ends, however it does."""
        with disk_errors("lock the data folder"):
            try:
                self._lock.acquire(timeout=0.3)  # `taken` holds it for a moment
            except Timeout:
                return False
        self._knock.unlink(missing_ok=True)
        return True

    def close(self) -> None:
        self._lock.release()

    @property
    def taken(self) -> bool:
        with suppress(Timeout), self._lock.acquire(timeout=0):
            return False
        return True

    @property
    def url(self) -> str:
        """With its token. It is empty for a window, or while the app is starting."""
        return str(self._keys.get("app_url", ""))

    def publish(self, url: str) -> None:
        if url != self.url:
            self._keys.set("app_url", url)

    def knock(self) -> None:
        self._knock.touch()

    def knocked(self) -> bool:
        if found := self._knock.exists():
            self._knock.unlink(missing_ok=True)
        return found
