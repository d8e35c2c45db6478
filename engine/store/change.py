"""A change: the immutable unit that thoughts.db is made of. docs/storage.md gives the format."""

import hashlib
import os
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgpack

from engine.errors import StoreError

MAX_BYTES = 8 * 1024 * 1024
_LAST_STAMP = 2**63


def new_id() -> str:
    """A random row id: 96 bits, as hex."""
    return secrets.token_hex(12)


def id_of(*parts: object) -> str:
    """A row id that every device works out alike. It is no secret, so a tombstone's confirms a guess."""
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:24]


@dataclass(frozen=True)
class Change:
    body: bytes
    """The stored bytes. They are never encoded again, so keys from later versions survive."""
    id: bytes
    kind: str
    row: str
    stamp: int
    fields: dict[str, Any]
    replaces: tuple[bytes, ...]
    derived_from: tuple[str, ...]
    erases: bool

    @classmethod
    def make(
        cls,
        kind: str,
        row: str,
        stamp: int,
        fields: Mapping[str, Any],
        *,
        replaces: Iterable[bytes] = (),
        derived_from: Iterable[str] = (),
        erases: bool = False,
    ) -> "Change":
        body = {
            "kind": kind,
            "row": row,
            "stamp": stamp,
            "fields": fields,
            "replaces": sorted(replaces),
            "from": sorted(derived_from),
            "erases": erases,
            # Without it, a change's id would confirm a guess at erased text.
            "nonce": os.urandom(12),
        }
        return cls.parse(msgpack.packb(body))

    @classmethod
    def parse(cls, body: bytes) -> "Change":
        if len(body) > MAX_BYTES:
            raise StoreError(f"A change of {len(body):,} bytes is past the limit of {MAX_BYTES:,}.")
        try:
            data = msgpack.unpackb(body)
            return cls(
                body=body,
                id=_stubbed(data) or hashlib.sha256(body).digest(),
                kind=_checked(data["kind"], str),
                row=_checked(data["row"], str),
                stamp=_checked(data["stamp"], int),
                fields=_checked(data["fields"], dict),
                replaces=tuple(_checked(item, bytes) for item in data["replaces"]),
                derived_from=tuple(_checked(item, str) for item in data["from"]),
                erases=_checked(data["erases"], bool),
            )
        except (ValueError, TypeError, KeyError) as error:
            raise StoreError(f"A change is malformed ({type(error).__name__}).") from error

    def stub(self) -> bytes:
        """For a trace: the body of a change that has its id, but not its tokens."""
        data = msgpack.unpackb(self.body)
        data["fields"].pop("tokens", None)
        return bytes(msgpack.packb(data | {"stub": self.id, "nonce": b""}))


def _stubbed(data: dict[str, Any]) -> bytes | None:
    if "stub" not in data:
        return None
    if data["kind"] != "trace" or data["erases"] or len(_checked(data["stub"], bytes)) != 32:
        raise ValueError("only a trace can be a stub")
    return bytes(data["stub"])


def _checked(value: Any, kind: type) -> Any:
    if type(value) is not kind:
        raise TypeError(f"expected {kind.__name__}, found {type(value).__name__}")
    if isinstance(value, int) and abs(value) >= _LAST_STAMP:
        raise ValueError("no edit could follow its stamp")
    return value


def fold(changes: Iterable[Change]) -> dict[str, Any]:
    """A row's fields: for each, the value with the highest (stamp, id)."""
    fields: dict[str, Any] = {}
    for change in sorted(changes, key=lambda change: (change.stamp, change.id)):
        fields |= change.fields
    return fields


def standing(changes: Iterable[Change], field: str) -> list[Change]:
    """The changes to a field that no other has replaced. More than one means concurrent edits."""
    setters = [change for change in changes if field in change.fields]
    replaced = {old for change in setters for old in change.replaces}
    return [change for change in setters if change.id not in replaced]


def contested(changes: Sequence[Change]) -> list[str]:
    """The fields to which concurrent edits gave different values."""
    fields = {field for change in changes for field in change.fields}
    values = {field: [change.fields[field] for change in standing(changes, field)] for field in fields}
    return [field for field, each in values.items() if any(value != each[0] for value in each)]
