"""Which addresses Luna will dial, and which of this machine's she offers."""

import ipaddress
import re
import socket
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

import psutil

from engine.errors import InputError

PORT = 47615
_SHARED = ipaddress.ip_network("100.64.0.0/10")  # Tailscale, among others
_PRIVATE = (
    *map(ipaddress.ip_network, ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7")),
    _SHARED,
)
_ETHERNET = 1500  # bytes in a packet. A tunnel has less room


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @classmethod
    def read(cls, typed: str) -> "Address":
        """HOST, HOST:PORT, or the URL that `luna serve` prints."""
        text = typed.strip()
        with suppress(ValueError):
            return cls(str(ipaddress.ip_address(text)), PORT)
        with suppress(ValueError):
            parts = urlsplit(text if "://" in text else f"//{text}")
            if parts.hostname and not parts.username and re.fullmatch(r"[a-z\d._:-]{1,253}", parts.hostname):
                return cls(parts.hostname, parts.port or PORT)
        raise InputError(f"{typed[:80]!r} is not an address. It should look like 192.168.1.20:{PORT}.")

    @property
    def numeric(self) -> bool:
        return _number(self.host) is not None

    @property
    def loopback(self) -> bool:
        number = _number(self.host)
        return number.is_loopback if number else self.host == "localhost"

    def resolved(self) -> "Address":
        """In numbers. Anyone can make a link or answer for a name, so a public address is refused."""
        try:
            found = [] if self.numeric else socket.getaddrinfo(self.host, None, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError) as error:
            raise InputError(f"No device on this network is called {self.host}.") from error
        hosts = sorted((str(each[4][0]) for each in found), key=lambda host: ":" in host) or [self.host]
        if not (near := next(filter(is_near, hosts), None)):
            raise InputError(
                f"{self.host} is not on a private network or a VPN, so Luna will not connect to it."
            )
        return Address(near, self.port)


def _number(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_near(host: str) -> bool:
    number = _number(host)
    return number is not None and (number.is_loopback or any(number in each for each in _PRIVATE))


def _interfaces() -> list[tuple[tuple[bool, ...], ipaddress.IPv4Interface]]:
    """Those that are up, each with the signs that it is not the LAN, surest first. Android may not say."""
    found = []
    try:
        states = psutil.net_if_stats()
        for name, addresses in psutil.net_if_addrs().items():
            state = states.get(name)
            card = next((each.address for each in addresses if each.family == psutil.AF_LINK), "")
            for each in addresses:
                if each.family == socket.AF_INET and (not state or state.isup):
                    own = ipaddress.IPv4Interface(f"{each.address}/{each.netmask or 32}")
                    found.append((_signs(own, card, state.mtu if state else _ETHERNET), own))
    except (OSError, ValueError, psutil.Error):
        return []
    return found


def _signs(own: ipaddress.IPv4Interface, card: str, packet: int) -> tuple[bool, ...]:
    """`card` is the hardware address. A maker's has its second bit clear."""
    gateway = own.network.prefixlen < 31 and int(own.ip) == int(own.network.network_address) + 1
    tunnel = own.network.prefixlen > 29 or own.ip in _SHARED or not card.strip("0:-")
    return gateway, tunnel, packet != _ETHERNET, card[1:2].lower() in "2367abef"


def offered(host: str, port: int) -> list[Address]:
    """Where a server that listens on `host` can be reached: the LAN, then VPNs, then containers' networks."""
    if host not in ("0.0.0.0", "::"):
        return [Address(host, port)]
    ranked = sorted(
        (signs, str(each.ip))
        for signs, each in _interfaces()
        if is_near(str(each.ip)) and not each.ip.is_loopback
    )
    return [Address(ip, port) for _, ip in ranked] or [Address("127.0.0.1", port)]


def on_this_network(address: Address) -> bool | None:
    """None if that cannot be told."""
    number, mine = _number(address.host), _interfaces()
    if number is None or number.version != 4 or not mine:
        return None
    return any(number in each.network or (number in _SHARED and each.ip in _SHARED) for _, each in mine)
