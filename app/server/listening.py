"""Where this data folder's one server listens. Any of its processes can ask, without importing the server."""

from dataclasses import dataclass

from filelock import FileLock, Timeout

from engine import Companion
from engine.settings import Settings
from engine.sync.addresses import PORT, Address, offered

LOOPBACK, EVERYWHERE = "127.0.0.1", "0.0.0.0"


@dataclass(frozen=True)
class Listening:
    host: str
    port: int
    local_port: int
    """Plain HTTP, on loopback only, for programs that cannot be told to trust a certificate."""

    @property
    def addresses(self) -> list[Address]:
        return offered(self.host, self.port)

    @property
    def url(self) -> str:
        return f"https://{self.addresses[0]}"

    @property
    def local_url(self) -> str:
        return f"http://{LOOPBACK}:{self.local_port}"

    @property
    def shared(self) -> bool:
        return not Address(self.host, self.port).loopback


def lock_of(luna: Companion) -> FileLock:
    return FileLock(luna.paths.home / "server.lock", thread_local=False)


def last_listening(luna: Companion) -> Listening | None:
    held = Settings(luna.paths.keys).get("listening", {})
    return Listening(held["host"], held["port"], held["local_port"]) if held else None


def listening(luna: Companion) -> Listening | None:
    if not (last := last_listening(luna)):
        return None
    try:
        with lock_of(luna).acquire(timeout=0):
            return None
    except Timeout:
        return last


def wanted(luna: Companion) -> tuple[str, int]:
    """The host and the port that the settings ask for."""
    settings = luna.settings
    host = settings.get("share_host", EVERYWHERE) if settings.get("sharing", False) else LOOPBACK
    return host, settings.get("port", PORT)
