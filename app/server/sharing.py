"""The app's own server, which runs while sharing is on or a token exists."""

import threading
from typing import TYPE_CHECKING

from app.server.listening import listening, wanted
from engine import Companion, LunaError

if TYPE_CHECKING:
    from app.server.server import Server

_LOOK = 3.0


class Sharing:
    def __init__(self, luna: Companion) -> None:
        self.problem: str | None = None
        self._luna = luna
        self._server: Server | None = None
        self._as: tuple[str, int, bool] | None = None
        self._lock, self._closing = threading.Lock(), threading.Event()
        threading.Thread(target=self._watch, name="luna-sharing", daemon=True).start()

    @property
    def on(self) -> bool:
        return bool(self._luna.settings.get("sharing", False))

    @property
    def elsewhere(self) -> bool:
        """Another process, such as `luna serve`, is this data folder's server."""
        return self._server is None and listening(self._luna) is not None

    def turn(self, on: bool) -> None:
        self._luna.settings.set("sharing", on)
        self.follow()

    def follow(self) -> None:
        """Start, move or stop the server, as the settings now say."""
        with self._lock:
            try:
                needed = not self._closing.is_set() and (self.on or self._luna.links.tokens.all())
                where = (*wanted(self._luna), self.on) if needed else None
                if self._server and where != self._as:
                    self._server.close()
                    self._server = None
                if where and not self._server and not self.elsewhere:
                    from app.server.server import Server  # slow to import

                    self._server, self._as = Server(self._luna, *where), where
                self.problem = None
            except LunaError as error:
                self.problem = str(error)

    def close(self) -> None:
        self._closing.set()
        self.follow()

    def _watch(self) -> None:
        self.follow()
        while not self._closing.wait(_LOOK):
            self.follow()
