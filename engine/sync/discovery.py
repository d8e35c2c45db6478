"""Finding desktops with mDNS. It only suggests addresses: the pinned certificate decides."""

import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from engine.sync.addresses import Address, is_near
from engine.sync.identity import plain_name

log = logging.getLogger(__name__)
_SERVICE = "_luna._tcp.local."
_PIN = 16


@dataclass(frozen=True)
class Nearby:
    name: str
    addresses: tuple[Address, ...]
    pin: str
    """The start of its certificate's fingerprint, or so it says."""


class Announcement:
    """Until it is closed. A network that allows none costs only the discovery."""

    def __init__(self, name: str, fingerprint: str, addresses: Sequence[Address]) -> None:
        self._closing = threading.Event()
        hosts = [each.host for each in addresses if each.numeric and ":" not in each.host]
        self._thread = threading.Thread(
            target=self._announce, args=(name, fingerprint[:_PIN], hosts, addresses[0].port), daemon=True
        )
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join(3)

    def _announce(self, name: str, pin: str, hosts: list[str], port: int) -> None:
        from zeroconf import Error, ServiceInfo, Zeroconf

        service = ServiceInfo(
            _SERVICE,
            f"Luna {pin}.{_SERVICE}",
            port,
            properties={"name": name, "pin": pin, "at": ",".join(hosts[:6])},
            server=f"luna-{pin}.local.",
            parsed_addresses=hosts,
        )
        try:
            with Zeroconf(hosts) as zeroconf:
                zeroconf.register_service(service, cooperating_responders=True)
                self._closing.wait()
        except (OSError, Error, RuntimeError) as error:
            log.warning("This device could not be announced on the network: %r", error)


def nearby(seconds: float = 2, fingerprint: str = "") -> list[Nearby]:
    """With a fingerprint, only that desktop, as soon as it answers."""
    from zeroconf import Error, ServiceBrowser, ServiceStateChange, Zeroconf

    found: dict[str, Nearby] = {}
    enough = threading.Event()

    def utterance(zeroconf: Zeroconf, service_type: str, name: str, state_change: ServiceStateChange) -> None:
        with suppress(Error):
            gone = state_change is ServiceStateChange.Removed
            if not gone and (info := zeroconf.get_service_info(service_type, name, 1000)) and info.port:
                said = info.decoded_properties
                ranked = dict.fromkeys([*(said.get("at") or "").split(","), *info.parsed_addresses()])
                addresses = tuple(Address(host, info.port) for host in ranked if is_near(host))
                if addresses and (said.get("pin") or "").startswith(fingerprint[:_PIN]):
                    found[name] = Nearby(plain_name(said.get("name")), addresses, said.get("pin") or "")
                    if fingerprint:
                        enough.set()

    try:
        with Zeroconf() as zeroconf, ServiceBrowser(zeroconf, _SERVICE, handlers=[utterance]):
            enough.wait(seconds)
    except (OSError, Error, RuntimeError) as error:
        log.warning("The network could not be searched: %r", error)
    return sorted(found.values(), key=lambda each: each.name)
