"""Devices in one process, joined by real TLS on loopback, and a cable between them that can be cut."""

import shutil
import socket
import threading
import time
from contextlib import contextmanager, suppress
from itertools import cycle

from app.server.server import Server
from engine import Companion
from engine.store.tables import KINDS


class House:
    def __init__(self, folder, cleanup):
        self.folder, self.cleanup = folder, cleanup

    def device(self, name, models=None, **options):
        """With no `models` it has none. With them, it also gets the record of their trials."""
        if models and (models.parent / "home" / "cache").exists():
            shutil.copytree(
                models.parent / "home" / "cache", self.folder / name / "cache", dirs_exist_ok=True
            )
        luna = Companion(self.folder / name, models or self.folder / f"{name}-models", **options)
        luna.links.me.rename(name)
        return self.cleanup.enter_context(luna)

    def serve(self, luna, port=0):
        luna.server = Server(luna, "127.0.0.1", port)
        self.cleanup.callback(luna.server.close)
        return luna

    def desktop(self, models=None, **options):
        return self.serve(self.device("Tower", models, **options))

    def phone(self, desktop, name="Pixel", models=None, *, cable=False, **options):
        phone, address = self.device(name, models, **options), desktop.server.listening.addresses[0]
        invitation = desktop.links.devices.invite([address], trusting=True)
        if cable:
            phone.cable = self.cable(address.port)
        phone.desktop.pair(
            f"127.0.0.1:{phone.cable.port}" if cable else str(address), invitation.code
        ).confirm()
        return phone

    def cable(self, port, **options):
        cable = Cable(port, **options)
        self.cleanup.callback(cable.close)
        return cable


class Cable:
    """Carries connections to a port on loopback. Given TLS contexts, it reads them on the way."""

    def __init__(self, port, serving=None, dialling=None):
        self.carried = bytearray()
        self.keeps, self.count = True, 0
        self.silent = False
        self.cut_after = None
        """Bytes."""
        self._to, self._serving, self._dialling, self._open = port, serving, dialling, []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        while self._open:
            with suppress(OSError, IndexError), self._open.pop() as each:
                socket.socket.shutdown(each, socket.SHUT_RDWR)

    def close(self):
        with suppress(OSError), self._listener:
            self._listener.shutdown(socket.SHUT_RDWR)
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._join, args=(self._listener.accept()[0],), daemon=True).start()

    def _join(self, near):
        try:
            far = socket.create_connection(("127.0.0.1", self._to))
            for each in (near, far):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self._serving:
                near, far = self._serving.wrap_socket(near, server_side=True), self._dialling.wrap_socket(far)
        except OSError:
            near.close()
            return
        self._open += [near, far]
        if self._serving:
            return self._read_through(near, far)
        threading.Thread(target=self._carry, args=(far, near), daemon=True).start()
        self._carry(near, far)

    def _read_through(self, near, far):
        """On one thread, because two may not share a TLS socket."""
        with suppress(OSError), near, far:
            for source, target in cycle([(near, far), (far, near)]):
                source.settimeout(0.01)
                target.settimeout(None)
                with suppress(TimeoutError):
                    if not (piece := source.recv(65536)):
                        return
                    self.carried += piece
                    target.sendall(piece)

    def _carry(self, source, target):
        with suppress(OSError):
            while piece := source.recv(65536):
                self.count += len(piece)
                self.carried += piece if self.keeps else b""
                if self.cut_after is not None and self.count > self.cut_after:
                    self.cut_after = None
                    self.cut()
                elif not self.silent:
                    target.sendall(piece)
        with suppress(OSError):
            socket.socket.shutdown(target, socket.SHUT_RDWR)


def tables(store):
    return {kind: sorted(store.read(table.select().tuples()), key=repr) for kind, table in KINDS.items()}


def memory(luna):
    return tables(luna.links.replica.store)


@contextmanager
def model_held(luna):
    """A reply that needs this device's model cannot finish inside the block, however fast the machine."""
    released = threading.Event()
    luna._scheduler.submit(lambda _: released.wait())
    try:
        yield
    finally:
        released.set()


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found
