"""The running server: its sockets, its thread, and its announcement on the network."""

import asyncio
import os
import socket
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict
from functools import lru_cache

import uvicorn
from filelock import Timeout

from app.quiet_server import QuietServer
from app.server.listening import LOOPBACK, Listening, last_listening, lock_of
from app.server.site import site
from engine import Companion, LunaError
from engine.settings import Settings
from engine.sync.addresses import Address
from engine.sync.discovery import Announcement
from engine.sync.identity import fingerprint

_ADDRESSES_LAST = 5  # seconds
_MOST_CONNECTIONS = 256


def _socket(host: str, ports: Sequence[int]) -> socket.socket:
    """On the first of the ports that is free."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in ports[:-1]:
        with suppress(LunaError):
            return _socket(host, [port])
    try:
        made = socket.create_server((host, ports[-1]), family=family, dualstack_ipv6=host == "::")
    except (OSError, OverflowError, TypeError, ValueError) as error:
        number = getattr(error, "errno", None) or 0
        reason = os.strerror(number) if number > 0 else "that is not an address of this machine"
        raise LunaError(f"Luna cannot listen on {Address(host, ports[-1])}: {reason}.") from error
    made.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a small answer waits 40 ms
    return made


class Server:
    """It is listening once it is made."""

    def __init__(self, luna: Companion, host: str, port: int, for_devices: bool = True) -> None:
        """Port 0 is any that is free, and the last one if possible, where paired devices will look."""
        self._closing, self._luna = threading.Event(), luna
        with ExitStack() as cleanup:
            last = last_listening(luna)
            try:
                cleanup.enter_context(lock_of(luna).acquire(timeout=0.5))
            except Timeout:
                raise LunaError(
                    f"Luna is already serving this data folder{f', at {last.url}' if last else ''}."
                ) from None
            context = luna.links.me.server_context()
            secure = cleanup.enter_context(_socket(host, [port] if port or not last else [last.port, 0]))
            host, port = secure.getsockname()[:2]
            local = cleanup.enter_context(_socket(LOOPBACK, [port + 1, 0]))
            self.listening = Listening(host, port, local.getsockname()[1])
            Settings(luna.paths.keys).set("listening", asdict(self.listening))
            addresses = lru_cache(maxsize=1)(lambda _: self.listening.addresses)
            app = site(
                luna, lambda: addresses(time.monotonic() // _ADDRESSES_LAST), self._closing, for_devices
            )
            configs = [
                uvicorn.Config(
                    app,
                    ssl_context_factory=(lambda *_: context) if tls else None,
                    lifespan="off",
                    ws="none",
                    log_config=None,
                    access_log=False,
                    proxy_headers=False,
                    server_header=False,
                    limit_concurrency=_MOST_CONNECTIONS,
                    timeout_keep_alive=75,
                )
                for tls in (True, False)
            ]
            self._servers = list(map(QuietServer, configs))
            self._thread = threading.Thread(
                target=self._run, args=([secure, local],), name="luna-server", daemon=True
            )
            self._thread.start()
            if self.listening.shared:
                threading.Thread(target=self._announce, name="luna-mdns", daemon=True).start()
            self._cleanup = cleanup.pop_all()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._cleanup.close()

    def _run(self, sockets: list[socket.socket]) -> None:
        async def serve() -> None:
            serving = [
                asyncio.create_task(each.serve([own]))
                for each, own in zip(self._servers, sockets, strict=True)
            ]
            await asyncio.to_thread(self._closing.wait)
            while not all(
                each.started or task.done() for each, task in zip(self._servers, serving, strict=True)
            ):
                await asyncio.sleep(0.01)
            for server in self._servers:
                server.force_exit = True
                server.end()
                for connection in list(server.server_state.connections):
                    connection.transport.abort()  # an idle TLS client would never answer a polite close
            await asyncio.gather(*serving)
            if left := {task for server in self._servers for task in server.server_state.tasks}:
                await asyncio.wait(left, timeout=2)

        with asyncio.Runner(loop_factory=self._servers[0].config.get_loop_factory()) as runner:
            runner.run(serve())

    def _announce(self) -> None:
        """Again whenever this machine's name or addresses change."""
        me = self._luna.links.me
        while not self._closing.is_set():
            now = (me.name, self.listening.addresses)
            announcement = Announcement(now[0], fingerprint(me.certificate), now[1])
            while not self._closing.wait(_ADDRESSES_LAST) and now == (me.name, self.listening.addresses):
                continue
            announcement.close()
