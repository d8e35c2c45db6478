"""The desktop that this device is paired with: finding it, and knowing when it is away."""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import dataclass
from typing import Any, Literal, get_args

from engine.clock import Clock, iso
from engine.errors import InputError, LunaError
from engine.records import record
from engine.settings import Settings
from engine.sync import discovery, folder_key
from engine.sync.addresses import Address, is_near
from engine.sync.connection import Connection, most_telling, silent
from engine.sync.desktop_search import Found, Search
from engine.sync.devices import MOST_ADDRESSES
from engine.sync.identity import Identity, fingerprint, plain_name
from engine.sync.pairing import Pairing

Thinking = Literal["auto", "device", "desktop"]
GLANCE, GLANCE_IF_AWAY, LOOK = 0.8, 0.05, 10.0
"""Seconds that a message waits for the desktop: in Auto, in Auto once it has been missed, and otherwise."""
_KEY = "desktop"


@dataclass(frozen=True)
class Paired:
    id: str
    name: str
    addresses: tuple[str, ...]
    paired: str
    last_sync: str | None = None
    away: bool = False


class Desktop:
    def __init__(
        self, keys: Settings, settings: Settings, me: Identity, clock: Clock, erasures: Callable[[], int]
    ) -> None:
        self.problem: str | None = None
        """Why it could not be reached the last time that this process tried."""
        self.hearing: Callable[[], AbstractContextManager[None]] = nullcontext
        """Held during a discovery, for a system that otherwise drops mDNS."""
        self.model_title = ""
        """Of the model that it last offered."""
        self._keys = keys
        self._settings = settings
        self._me = me
        self._clock = clock
        self._erasures = erasures
        self._lock = threading.RLock()
        self._connection: Connection | None = None
        self._search: Search | None = None
        self._token = ""

    @property
    def paired(self) -> Paired | None:
        return record(Paired, held) if (held := self._keys.get(_KEY, {})) else None

    @property
    def thinking(self) -> Thinking:
        """Where replies are written."""
        chosen: Thinking = self._settings.get("thinking", "auto")
        return "device" if not self.paired else chosen if chosen in get_args(Thinking) else "auto"

    @property
    def model(self) -> str:
        """Which of its models this device asks for. Empty is the one that it uses itself."""
        return str(self._keys.get(_KEY, {}).get("model") or "")

    def think(self, where: str) -> None:
        if where not in get_args(Thinking):
            raise InputError(f"She can think on {', '.join(get_args(Thinking))}, but not {where!r}.")
        if where == "desktop":
            self.required()
        self._settings.set("thinking", where)

    def models(self) -> list[dict[str, Any]]:
        """Each has a `name`, `title`, `role` and `bytes`, and says if it is `current` there, and a `file`."""
        return list(self.reach()[0].ask("models")["models"])

    def use(self, model: str) -> None:
        self.required()
        if model and model not in (
            names := [each["name"] for each in self.models() if each["role"] == "chat"]
        ):
            raise InputError(
                f"{self.required().name} has no model {model!r}. It has: {', '.join(names) or 'none'}."
            )
        self._note(model=model)

    def nearby(self, fingerprint: str = "") -> list[discovery.Nearby]:
        with self.hearing():
            return discovery.nearby(fingerprint=fingerprint)

    def pair(self, where: str, code: str | None = None) -> Pairing:
        """Once confirmed, it takes the place of any earlier pairing."""
        pairing = Pairing(where, code, self._me, self._keep)
        if self._keys.get("invitation", {}).get("number") == pairing.number:
            pairing.decline()
            raise InputError("That code is this device's own. Give it to the other device.")
        return pairing

    def unpair(self) -> Paired:
        """The desktop is told, if it is in reach. What has synced stays on both."""
        was = self.required()
        with suppress(LunaError):
            self.reach(GLANCE)[0].ask("leave", patience=2)
        with self._keys.editing() as values:
            values[_KEY] = {}
            folder_key.renew(values)
        self.close()
        return was

    def add_address(self, typed: str) -> None:
        """Where to look first. The certificate still has to match."""
        address = Address.read(typed)
        address.resolved()
        self._note(addresses=_first([str(address), *self.required().addresses]))
        self.close()

    def move_to(self, typed: str) -> None:
        """As `add_address`, but only if the desktop answers there."""
        name, held = self.required().name, self._keys.get(_KEY, {})
        with closing(Connection(Address.read(typed), name, held["certificate"], held["token"])) as there:
            there.call("sync/root", patience=LOOK)
        self.add_address(typed)

    def reach(self, patience: float = LOOK, model: str | None = None) -> Found:
        """A connection that has just worked, and the desktop's greeting, which describes `model`."""
        paired = self.required()
        hello = {
            "name": self._me.name,
            "erasures": self._erasures(),
            "model": self.model if model is None else model,
        }
        search = self._searching(hello)
        (search.ended if patience > GLANCE else search.tried).wait(patience)
        if search.found:
            return search.found
        failure = most_telling(
            [*search.failures, silent(paired.name, Address.read(paired.addresses[0]))]
            if not search.tried.is_set()
            else search.failures
        )
        with self._lock:
            if not search.found:
                self.missed(failure)
        raise failure

    def glance(self) -> Found | None:
        """For Auto. A desktop that has been missed is not waited for again until it has been seen."""
        with suppress(LunaError):
            return self.reach(GLANCE_IF_AWAY if self.required().away else GLANCE)
        return None

    def missed(self, error: LunaError) -> None:
        self.problem = str(error)
        with suppress(LunaError):
            self._note(away=True)

    def take_folder_key(self, greeting: dict[str, Any]) -> None:
        """If the desktop has revoked a device since this one last heard."""
        given = str(greeting.get("folder_key") or "")
        if given and given != self._keys.get(_KEY, {}).get(folder_key.KEY):
            with self._keys.editing() as values:
                if values.get(_KEY):
                    values[folder_key.KEY] = values[_KEY][folder_key.KEY] = given

    def synced(self) -> None:
        self._note(last_sync=iso(self._clock()))

    def required(self) -> Paired:
        if paired := self.paired:
            return paired
        raise InputError(
            "This device is not paired with a desktop. Pair it on the Devices screen, or with `luna pair`."
        )

    def close(self) -> None:
        with self._lock:
            connection, self._connection, self._search, self._token = self._connection, None, None, ""
            self.problem = None
        if connection:
            connection.close()

    def _keep(self, pairing: dict[str, Any]) -> None:
        if pairing["id"] == self._me.id:  # this data folder began as a copy of the desktop's
            self._keys.set("id", "")
        with self._keys.editing() as values:
            if (values.get(_KEY) or pairing)["id"] != pairing["id"]:  # the earlier desktop is cut off
                folder_key.renew(values)
            values[_KEY] = pairing | {"paired": iso(self._clock())}
        self.close()

    def _searching(self, hello: dict[str, Any]) -> Search:
        import httpcore  # noqa: F401 - imported later, these would use up a glance
        import httpx  # noqa: F401

        held = self._keys.get(_KEY, {})
        known = [Address.read(each) for each in held["addresses"]]

        def connect(address: Address) -> Connection:
            return Connection(address, held["name"], held["certificate"], held["token"])

        def discover() -> list[Address]:
            if all(each.loopback for each in known):  # it has never been on a network
                return []
            found = self.nearby(fingerprint(held["certificate"]))
            return [address for each in found for address in each.addresses][:MOST_ADDRESSES]

        with self._lock:
            if held["token"] != self._token:  # another process has paired anew
                self.close()
                self._token = held["token"]
            search = self._search
            if search is None or search.tried.is_set() or search.hello != hello:
                # One that is still listening for an announcement goes on by itself.
                listening = search is not None and not search.ended.is_set()
                search = self._search = Search(
                    *(self._connection, known, list if listening else discover, connect, hello),
                    lambda outcome: self._ended(held["token"], outcome),
                )
            return search

    def _ended(self, token: str, outcome: Found | LunaError) -> None:
        with self._lock:
            if token != self._token:
                return
            if isinstance(outcome, LunaError) and self._search and self._search.found:
                return  # a later search has found it
            if isinstance(outcome, LunaError):
                self._connection = None
                self.missed(outcome)
                return
            (self._connection, greeting), self.problem = outcome, None
            self.model_title = plain_name((greeting.get("model") or {}).get("title", ""))
            told = [
                each
                for each in map(Address.read, greeting["addresses"])
                if is_near(each.host) and not each.loopback
            ]
            addresses = _first([str(outcome[0].address), *map(str, told), *self.required().addresses])
            self._note(away=False, name=plain_name(greeting["name"]), addresses=addresses)

    def _note(self, **news: Any) -> None:
        if (held := self._keys.get(_KEY, {})) and any(
            (held.get(key) or None) != (value or None) for key, value in news.items()
        ):
            with self._keys.editing() as values:
                if values.get(_KEY):
                    values[_KEY] |= news


def _first(addresses: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(addresses))[: MOST_ADDRESSES + 2]
