"""The phone's side of pairing."""

import re
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from typing import Any
from urllib.parse import parse_qs, urlsplit

from engine.errors import CancelledError, InputError, LinkError, LunaError
from engine.sync.addresses import Address
from engine.sync.connection import Connection, UnreachableError, certificate_at, most_telling
from engine.sync.devices import LASTS, MOST_ADDRESSES
from engine.sync.handshake import MISMATCH, Handshake
from engine.sync.identity import Identity, fingerprint, plain_name
from engine.sync.wire import PROTOCOL

_UNNAMED = "the desktop"


def is_link(typed: str) -> bool:
    return typed.strip(" \t\r\n'\"<>").lower().startswith("luna:")


class Pairing:
    """Making one proves the code to both sides. Nothing is kept until `confirm`."""

    def __init__(
        self, where: str, code: str | None, me: Identity, keep: Callable[[dict[str, Any]], None]
    ) -> None:
        """`where` is a link, or an address that goes with `code`."""
        addresses, secret, pin = _from_link(where) if is_link(where) else _from_code(where, code)
        self.address, certificate = _first_to_answer(addresses, pin)
        handshake = Handshake("phone", secret)
        by = "link" if is_link(where) else "code"
        opening = {"version": PROTOCOL, "by": by, "message": handshake.message, "id": me.id, "name": me.name}
        with closing(Connection(self.address, _UNNAMED, certificate)) as connection:
            answer = connection.ask("pair", opening)
            if not isinstance(answer, dict):
                raise LinkError(MISMATCH)
            handshake.finish(str(answer.get("message")), opening, answer, certificate)
            self._proof = {"proof": handshake.proof("phone")}
            proved = connection.ask("pair/prove", self._proof)
            if not isinstance(proved, dict) or not handshake.proves("desktop", proved.get("proof")):
                raise LinkError(MISMATCH)
        self.name, self.number = plain_name(answer.get("name")) or "Desktop", handshake.number
        self._keep = keep
        self._record = {
            "id": plain_name(answer.get("id")),
            "name": self.name,
            "addresses": list(map(str, dict.fromkeys([self.address, *addresses]))),
            "certificate": certificate,
            "token": handshake.token,
        }

    def confirm(self, stop: threading.Event | None = None) -> None:
        """The user has seen the same number on both screens. Waits for them to say so on the desktop too."""
        stop, deadline = stop or threading.Event(), time.monotonic() + LASTS
        with closing(self._connection()) as connection:
            while not connection.ask("pair/conclude", self._proof | {"accept": True})["done"]:
                if stop.wait(0.4) or time.monotonic() > deadline:
                    self.decline()
                    raise CancelledError(f"The pairing was not confirmed on {self.name}.")
        self._keep(self._record)

    def decline(self) -> None:
        with suppress(LinkError), closing(self._connection()) as connection:
            connection.ask("pair/conclude", self._proof | {"accept": False}, patience=2)

    def _connection(self) -> Connection:
        return Connection(self.address, self.name, str(self._record["certificate"]))


def _from_link(link: str) -> tuple[list[Address], str, str]:
    try:
        parts = urlsplit("".join(link.strip(" \t\r\n'\"<>").split()))  # a terminal may have wrapped it
        fields = {name: values[0] for name, values in parse_qs(parts.query).items()}
        addresses = [Address.read(each) for each in fields["at"].split(",")[:MOST_ADDRESSES]]
        whole = re.fullmatch("[0-9a-f]{32} [0-9a-f]{16}", f"{fields['secret']} {fields['pin']}")
        if parts.netloc.lower() != "pair" or not whole or not all(each.numeric for each in addresses):
            raise ValueError
    except (ValueError, KeyError, InputError):
        raise InputError(
            "That is not a whole pairing link. Copy all of it, and put it in quotes in a terminal."
        ) from None
    return [each.resolved() for each in addresses], fields["secret"], fields["pin"]


def _from_code(address: str, code: str | None) -> tuple[list[Address], str, str]:
    digits = re.sub(r"[\s-]", "", code or "")
    if not re.fullmatch("[0-9]{8}", digits):
        raise InputError("Give the 8-digit code that the desktop shows, or its whole link.")
    return [Address.read(address)], digits, ""


def _first_to_answer(addresses: Sequence[Address], pin: str) -> tuple[Address, str]:
    """`pin` only tells the desktop from another Luna at one of its addresses. The handshake is the check."""
    failures: list[LunaError] = []
    pool = ThreadPoolExecutor(len(addresses))
    try:
        asked = {pool.submit(certificate_at, each, _UNNAMED): each for each in addresses}
        for done in as_completed(asked):
            try:
                if fingerprint(certificate := done.result()).startswith(pin):
                    return asked[done], certificate
                failures.append(UnreachableError("certificate", _UNNAMED, asked[done]))
            except LunaError as error:
                failures.append(error)
    finally:
        pool.shutdown(wait=False)
    raise most_telling(failures)
