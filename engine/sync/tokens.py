"""Bearer tokens for scripts. Only their hashes are kept."""

import hmac
import secrets
from dataclasses import dataclass
from typing import Literal

from engine.clock import Clock, iso
from engine.errors import InputError
from engine.settings import Settings
from engine.sync.handshake import hashed
from engine.sync.identity import Named, checked_name, picked

Scope = Literal["full", "guest"]
MOST_TOKENS = 50


@dataclass(frozen=True)
class ApiToken(Named):
    scope: Scope
    created: str


class Tokens:
    def __init__(self, keys: Settings, clock: Clock) -> None:
        self._keys = keys
        self._clock = clock

    def all(self) -> list[ApiToken]:
        held = self._keys.get("tokens", {})
        return [ApiToken(id_, each["name"], each["scope"], each["created"]) for id_, each in held.items()]

    def create(self, name: str, scope: Scope = "full") -> tuple[ApiToken, str]:
        """The second is the token itself, which cannot be had again."""
        if scope not in ("full", "guest"):
            raise InputError(f"A token can be full or guest, but not {scope!r}.")
        if len(self.all()) >= MOST_TOKENS:
            raise InputError(f"There are {MOST_TOKENS} tokens, which is the limit. Revoke one first.")
        made = ApiToken(secrets.token_hex(6), checked_name(name), scope, iso(self._clock()))
        secret = f"luna_{secrets.token_urlsafe(32)}"
        kept = {"name": made.name, "scope": scope, "created": made.created, "hash": hashed(secret)}
        self._keys.set_entry("tokens", made.id, kept)
        return made, secret

    def revoke(self, wanted: str) -> ApiToken:
        """By its name, its id or the start of its id."""
        found = picked(self.all(), wanted, "token")
        self._keys.set_entry("tokens", found.id, None)
        return found

    def knows(self, token: str) -> bool:
        return token in self._keys.get("tokens", {})

    def recognise(self, secret: str) -> ApiToken | None:
        offered = hashed(secret)
        for id_, each in self._keys.get("tokens", {}).items():
            if hmac.compare_digest(each["hash"], offered):
                return ApiToken(id_, each["name"], each["scope"], each["created"])
        return None
