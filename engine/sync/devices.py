"""The desktop's side of pairing, and the devices that it serves.

An invitation is kept with the keys, so that one process can make it while another is the server.
"""

import hmac
import secrets
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from engine.clock import Clock, iso
from engine.errors import InputError, LinkError
from engine.settings import Settings
from engine.sync import folder_key
from engine.sync.addresses import Address
from engine.sync.handshake import MISMATCH, Handshake, hashed
from engine.sync.identity import Identity, Named, fingerprint, picked, plain_name
from engine.sync.wire import PROTOCOL

LASTS = 120
"""Seconds, for a code, and then again for the user to compare the numbers."""
MOST_DEVICES, MOST_ADDRESSES = 20, 6
State = Literal["open", "trying", "asking", "allowed", "refused", "failed", "paired", "expired"]
_LIVE = ("open", "trying", "asking", "allowed")
_SPENT = "That code has expired, or has been tried already. Show a new one on the desktop."


@dataclass(frozen=True)
class Invitation:
    link: str
    code: str
    state: State
    seconds_left: int
    name: str = ""
    """Of the device that has answered."""
    number: str = ""
    """It shows the same, if nothing is in between."""


@dataclass(frozen=True)
class Device(Named):
    paired: str
    last_sync: str | None


class Devices:
    def __init__(
        self, keys: Settings, identity: Identity, clock: Clock, on_revoke: Callable[[], None]
    ) -> None:
        self._on_revoke = on_revoke
        self._keys = keys
        self._identity = identity
        self._clock = clock
        self._lock = threading.Lock()
        self._attempt: tuple[str, Handshake, dict[str, Any]] | None = None

    def all(self) -> list[Device]:
        return [
            Device(id_, each["name"], each["paired"], each.get("last_sync"))
            for id_, each in self._keys.get("devices", {}).items()
        ]

    def revoke(self, wanted: str) -> Device:
        """By its name, its id or the start of its id. It keeps what it already has."""
        found = picked(self.all(), wanted, "paired device")
        with self._keys.editing() as values:
            values["devices"].pop(found.id, None)
            folder_key.renew(values)
        self._on_revoke()
        return found

    def folder_key(self, device: str) -> str:
        """It is read before the device is looked for, so one that is being revoked cannot get the new one."""
        key = str(self._keys.get(folder_key.KEY, ""))
        return key if self.knows(device) else ""

    def knows(self, device: str) -> bool:
        return device in self._keys.get("devices", {})

    def recognise(self, token: str) -> str | None:
        """The id of the device whose token that is."""
        offered, devices = hashed(token), self._keys.get("devices", {})
        return next(
            (id_ for id_, each in devices.items() if hmac.compare_digest(each["hash"], offered)), None
        )

    def note(self, device: str, **news: Any) -> bool:
        """Keep something about a device. Returns whether it was news."""
        known = self._keys.get("devices", {}).get(device)
        if known is None or known == known | news:
            return False
        with self._keys.editing() as values:
            values["devices"].get(device, {}).update(news)
        return True

    def synced(self, device: str) -> None:
        self.note(device, last_sync=iso(self._clock()))

    def invite(self, addresses: Sequence[Address], *, trusting: bool = False) -> Invitation:
        """In place of any earlier one. With `trusting`, nobody here is asked to compare the numbers."""
        if len(self.all()) >= MOST_DEVICES:
            raise InputError(f"{MOST_DEVICES} devices are paired, which is the limit. Revoke one first.")
        secret, where = secrets.token_hex(16), ",".join(map(str, addresses[:MOST_ADDRESSES]))
        link = f"luna://pair?at={where}&secret={secret}&pin={fingerprint(self._identity.certificate)[:16]}"
        made = {
            "link": link,
            "secret": secret,
            "code": f"{secrets.randbelow(10**8):08}",
            "trusting": trusting,
        }
        self._keys.set(
            "invitation", made | {"id": secrets.token_hex(8), "state": "open", "from": time.time()}
        )
        return _shown(self._keys.get("invitation", {}))

    @property
    def invitation(self) -> Invitation | None:
        return _shown(held) if (held := self._keys.get("invitation", {})) else None

    def answer(self, allow: bool) -> None:
        """The user's word on the device that is asking."""
        self._move(None, ("asking",), "allowed" if allow else "refused")

    def withdraw(self) -> None:
        self._keys.set("invitation", {})

    def begin(self, opening: dict[str, Any]) -> dict[str, Any]:
        """A device's first message. It spends the invitation, whatever comes of it."""
        with self._lock:
            held = self._move(None, ("open",), "trying", link="", code="", secret="")
            handshake = Handshake("desktop", held["code" if opening.get("by") == "code" else "secret"])
            me = {"id": self._identity.id, "name": self._identity.name}
            answer = {"version": PROTOCOL, "message": handshake.message, **me}
            try:
                handshake.finish(str(opening.get("message")), opening, answer, self._identity.certificate)
            except LinkError:
                self._move(held["id"], ("trying",), "failed")
                raise
            self._attempt = held["id"], handshake, opening
            return answer

    def prove(self, proof: object) -> str:
        """Returns this side's proof, only if the device's is right."""
        with self._lock:
            invitation, handshake, opening = self._current()
            if not handshake.proves("phone", proof):
                self._move(invitation, ("trying",), "failed")
                raise LinkError(MISMATCH)
            state: State = "allowed" if self._keys.get("invitation", {}).get("trusting") else "asking"
            shown = {"name": plain_name(opening.get("name")), "number": handshake.number, "from": time.time()}
            self._move(invitation, ("trying",), state, **shown)
            return handshake.proof("desktop")

    def conclude(self, proof: object, accept: bool) -> bool:
        """The word of the device's user. Returns False while this side's has yet to answer."""
        with self._lock:
            invitation, handshake, opening = self._current()
            if not handshake.proves("phone", proof):
                raise LinkError(_SPENT)
            if (now := self.invitation) and now.state == "refused":
                raise LinkError("The pairing was declined.")
            if now and now.state == "asking" and accept:
                return False
            held = self._move(
                invitation, ("allowed",) if accept else _LIVE, "paired" if accept else "refused"
            )
            if accept:
                known = {"name": held["name"] or "A device", "hash": hashed(handshake.token)}
                device = plain_name(opening.get("id")) or secrets.token_hex(12)
                self._keys.set_entry("devices", device, known | {"paired": iso(self._clock())})
            self._attempt = None
            return True

    def _current(self) -> tuple[str, Handshake, dict[str, Any]]:
        if self._attempt is None:
            raise LinkError(_SPENT)
        return self._attempt

    def _move(self, invitation: str | None, states: Sequence[str], to: State, **more: Any) -> dict[str, Any]:
        """Returns the invitation as it was."""
        with self._keys.editing() as values:
            held: dict[str, Any] = values.get("invitation") or {}
            if not held or _shown(held).state not in states or invitation not in (None, held["id"]):
                raise LinkError(_SPENT)
            values["invitation"] = held | more | {"state": to}
            return held


def _shown(held: dict[str, Any]) -> Invitation:
    left = LASTS - (time.time() - held["from"])
    state: State = "expired" if held["state"] in _LIVE and not 0 < left <= LASTS else held["state"]
    return Invitation(
        held["link"], held["code"], state, max(round(left), 0), held.get("name", ""), held.get("number", "")
    )
