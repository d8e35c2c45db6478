"""Whether this device is in guest mode, and the PIN for leaving it.

It keeps a visitor's eyes and words apart from the user's. It is no defence against someone who can read
the data folder.
"""

import hashlib
import hmac
import math
import secrets
from typing import TYPE_CHECKING

from engine.clock import Clock
from engine.errors import InputError

if TYPE_CHECKING:
    from engine.settings import Settings

FREE_TRIES, WAIT = 5, 60
"""After that many wrong PINs, each try needs that many seconds since the last."""
_KEY = "guest"


def _hashed(pin: str, salt: str) -> str:
    return hashlib.scrypt(pin.strip().encode(errors="replace"), salt=salt.encode(), n=2**14, r=8, p=1).hex()


class GuestMode:
    def __init__(self, settings: "Settings", clock: Clock) -> None:
        self._settings = settings
        self._clock = clock

    @property
    def on(self) -> bool:
        return bool(self._settings.get(_KEY, {}).get("on"))

    @property
    def needs_pin(self) -> bool:
        return bool(self._settings.get(_KEY, {}).get("pin"))

    def enter(self, pin: str = "") -> None:
        if self.on:
            raise InputError("Guest mode is already on.")
        if pin and not (pin.strip().isdecimal() and 4 <= len(pin.strip()) <= 12):
            raise InputError("A PIN is 4 to 12 digits.")
        salt = secrets.token_hex(16)
        self._settings.set(_KEY, {"on": True} | ({"salt": salt, "pin": _hashed(pin, salt)} if pin else {}))

    def leave(self, pin: str = "") -> None:
        state, now = self._settings.get(_KEY, {}), self._clock().timestamp()
        if state.get("pin"):
            wrong, left = state.get("wrong", 0), WAIT - (now - state.get("tried", 0))
            if wrong >= FREE_TRIES and 0 < left <= WAIT:
                raise InputError(
                    f"There have been too many wrong PINs. Try again in {math.ceil(left)} seconds."
                )
            if not pin.strip():
                raise InputError("Leaving guest mode needs the PIN.")
            if not hmac.compare_digest(_hashed(pin, state["salt"]), state["pin"]):
                self._settings.set(_KEY, state | {"wrong": wrong + 1, "tried": now})
                raise InputError("That is not the PIN.")
        self._settings.set(_KEY, {})
