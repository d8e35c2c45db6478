"""One address of a desktop, over TLS that trusts one certificate, and what each failure means."""

import errno
import json
import socket
import ssl
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, get_args

from engine.errors import LinkError, LunaError
from engine.sync.addresses import Address, on_this_network
from engine.sync.wire import OLDEST, PROTOCOL, VERSIONS, error_from

if TYPE_CHECKING:  # it is slow to import, and she is mostly offline
    import httpx

Cause = Literal["revoked", "version", "certificate", "refused", "firewall", "network", "lost"]
"""The most telling first."""
CONNECT = 3.0
_WORDS: dict[Cause, str] = {
    "revoked": "{name} no longer accepts this device: it was revoked there. Pair them again to go on.",
    "version": "The versions of Luna here and on {name} are too far apart. Update {older}.",
    "certificate": (
        "The device at {address} does not have the certificate of {name}, so Luna sent it nothing. It may be "
        "a "
        "stranger's. If Luna was set up afresh there, pair again."
    ),
    "refused": (
        "Luna is not sharing at {address}. Open her on {name} and turn sharing on, or run `luna serve` there."
    ),
    "firewall": (
        "{name} does not answer at {address}. It may be asleep, its firewall may be blocking port {port}, or "
        "this Wi-Fi may keep devices apart."
    ),
    "network": (
        "This device is not on the same network as {name} ({address}). Join that Wi-Fi, or a VPN that both "
        "use."
    ),
    "lost": "The connection to {name} was lost.",
}


class UnreachableError(LinkError):
    def __init__(self, cause: Cause, name: str, address: Address, older: str = "both") -> None:
        words = _WORDS[cause].format(name=name, address=address, port=address.port, older=older)
        super().__init__(words[0].upper() + words[1:] if words.startswith("the desktop") else words)
        self.cause = cause


def most_telling(failures: Sequence[LunaError]) -> LunaError:
    order = get_args(Cause)
    return min(
        failures, key=lambda each: order.index(each.cause) if isinstance(each, UnreachableError) else 3.5
    )


def silent(name: str, address: Address) -> UnreachableError:
    return UnreachableError("network" if on_this_network(address) is False else "firewall", name, address)


def _failure(error: BaseException, name: str, address: Address, *, connecting: bool) -> UnreachableError:
    cause: BaseException | None = error
    while cause and connecting:
        if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLEOFError | ssl.SSLWantReadError):
            return UnreachableError("certificate", name, address)
        if isinstance(cause, ConnectionRefusedError):
            elsewhere = on_this_network(address) is False
            return UnreachableError("network" if elsewhere else "refused", name, address)
        if isinstance(cause, OSError) and cause.errno == errno.ENETUNREACH:
            return UnreachableError("network", name, address)
        cause = cause.__cause__ or cause.__context__
    return silent(name, address) if connecting else UnreachableError("lost", name, address)


def _context() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version, context.check_hostname = ssl.TLSVersion.TLSv1_3, False
    return context


def certificate_at(address: Address, name: str) -> str:
    """Whatever answers there shows, unchecked. Nothing is sent to it."""
    context, near = _context(), address.resolved()
    context.verify_mode = ssl.CERT_NONE
    try:
        with (
            socket.create_connection((near.host, near.port), CONNECT) as plain,
            context.wrap_socket(plain) as tls,
        ):
            return ssl.DER_cert_to_PEM_cert(tls.getpeercert(True) or b"")
    except OSError as error:
        failure = _failure(error, name, address, connecting=True)
        if failure.cause == "certificate":
            raise LinkError(
                f"What answers at {address} is not Luna. Check the address and the port."
            ) from error
        raise failure from error


class Connection:
    """Safe to share between threads.

    The certificate is checked in the handshake, before the token is sent.
    """

    def __init__(self, address: Address, name: str, certificate: str, token: str = "") -> None:
        import httpx

        self.address, self.name = address, name
        context = _context()
        context.load_verify_locations(cadata=certificate)
        headers = {VERSIONS: f"{OLDEST}-{PROTOCOL}", "Accept-Encoding": "identity"}
        self.client = httpx.Client(
            base_url=f"https://{address.resolved()}/link/",
            headers=headers | ({"Authorization": f"Bearer {token}"} if token else {}),
            verify=context,
            trust_env=False,
            limits=httpx.Limits(keepalive_expiry=30),
        )

    def close(self) -> None:
        self.client.close()

    def ask(self, path: str, sent: Any = None, *, patience: float = 30) -> Any:
        """JSON both ways."""
        with self._understood():
            return json.loads(self.call(path, json.dumps(sent or {}).encode(), patience=patience))

    def call(self, path: str, body: bytes = b"{}", *, patience: float = 30) -> bytes:
        with self.opened(path, body, patience) as response:
            return response.read()

    def lines(self, path: str, sent: Any, patience: float) -> Generator[Any, None, None]:
        """JSON lines, as they come. Closing this closes the connection, which the desktop takes as a stop."""
        with self.opened(path, json.dumps(sent).encode(), patience) as response, self._understood():
            yield from map(json.loads, response.iter_lines())

    @contextmanager
    def opened(self, path: str, body: bytes, patience: float) -> Iterator["httpx.Response"]:
        """`patience` is how long a silence may last."""
        import httpx

        timeout = httpx.Timeout(patience, connect=min(patience, CONNECT))
        headers = {"Content-Type": "application/json" if body[:1] == b"{" else "application/octet-stream"}
        answered = False
        try:
            with self.client.stream("POST", path, content=body, headers=headers, timeout=timeout) as response:
                answered = True
                self._check(response)
                yield response
        except (httpx.HTTPError, httpx.StreamError) as error:
            connecting = isinstance(error, httpx.ConnectError | httpx.TimeoutException) and not answered
            raise _failure(error, self.name, self.address, connecting=connecting) from error
        except RuntimeError as error:
            if not self.client.is_closed:
                raise
            raise UnreachableError("lost", self.name, self.address) from error

    def _check(self, response: "httpx.Response") -> None:
        if response.status_code == 200:
            return
        if response.status_code == 401:
            raise UnreachableError("revoked", self.name, self.address)
        if response.status_code in (404, 426):
            newest = response.headers.get(VERSIONS, "").rpartition("-")[2]
            ahead = newest.isdecimal() and int(newest) > PROTOCOL
            raise UnreachableError("version", self.name, self.address, "this device" if ahead else self.name)
        with self._understood():
            raise error_from(json.loads(response.read())["error"], self.name[0].upper() + self.name[1:])

    @contextmanager
    def _understood(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, KeyError) as error:
            raise LinkError(f"The answer from {self.name} could not be read. Update Luna on both.") from error
