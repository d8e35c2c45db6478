"""Who may ask what, how much and how often. A request is judged before its body is read."""

import math
import time
from collections import Counter
from dataclasses import dataclass
from typing import Literal

import anyio
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.server.refusals import refusal, refusal_for
from engine import LunaError
from engine.files import size_text
from engine.sync.reconcile import MOST_IN_A_BATCH
from engine.sync.wire import OLDEST, PROTOCOL, VERSIONS
from engine.wiring import SyncServices

Role = Literal["stranger", "guest", "full", "device"]


@dataclass(frozen=True)
class Limits:
    bytes: int
    burst: int
    per_second: float
    at_once: int


LIMITS: dict[Role, Limits] = {
    "stranger": Limits(4_000, 30, 4, 4),
    "guest": Limits(1_000_000, 60, 2, 4),
    "full": Limits(1_000_000, 300, 10, 8),
    "device": Limits(MOST_IN_A_BATCH, 3000, 300, 16),
}
_PUBLIC = ("/", "/docs", "/openapi.json", "/link/pair", "/link/pair/prove", "/link/pair/conclude")
_RECHECK, _UPLOAD, _REMEMBERED = 0.2, 60, 5000


@dataclass(frozen=True)
class Caller:
    role: Role
    id: str
    """A device's or a token's. For a stranger, the address."""


def caller_of(request: Request) -> Caller:
    caller: Caller = request.scope["caller"]
    return caller


class Gate:
    def __init__(self, app: ASGIApp, links: SyncServices, *, for_devices: bool) -> None:
        self._app, self._for_devices = app, for_devices
        self._links = links
        self._allowances: dict[Caller, tuple[float, float]] = {}
        self._open = Counter[Caller]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            caller = self._recognise(request)
        except LunaError as error:
            return await refusal_for(error)(scope, receive, send)
        if refused := self._too_often(caller) or self._forbidden(request, caller):
            return await refused(scope, receive, send)
        self._open[caller] += 1
        try:
            body = await _body(request, LIMITS[caller.role].bytes)
            if isinstance(body, Response):
                return await body(scope, receive, send)
            await self._serve(request, caller, body, receive, send)
        finally:
            self._open -= Counter([caller])

    async def _serve(
        self, request: Request, caller: Caller, body: bytes, receive: Receive, send: Send
    ) -> None:
        unread: list[Message] = [{"type": "http.request", "body": body}]
        checked = time.monotonic()

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async def send_unless_revoked(message: Message) -> None:
            nonlocal checked
            if time.monotonic() > checked + _RECHECK:
                checked = time.monotonic()
                if self._recognise(request) != caller:
                    if message["type"] == "http.response.start":
                        await _unknown()(request.scope, receive, send)
                    elif request.scope["path"].startswith("/link/model/"):
                        await send({"type": "http.response.body", "body": b'{"revoked": true}\n'})
                    serving.cancel()
                    await anyio.lowlevel.checkpoint()
            await send(message)

        # Only a token lets a request in, so a body may be taken as JSON whatever `curl -d` calls it.
        headers = [pair for pair in request.scope["headers"] if pair[0] != b"content-type"]
        scope = {
            **request.scope,
            "caller": caller,
            "headers": [*headers, (b"content-type", b"application/json")],
        }
        with anyio.CancelScope() as serving:
            await self._app(scope, replay, send_unless_revoked)

    def _recognise(self, request: Request) -> Caller:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and request.scope["path"] not in _PUBLIC:
            if request.scope["path"].startswith("/link/"):
                if device := self._links.devices.recognise(secret.strip()):
                    return Caller("device", device)
            elif token := self._links.tokens.recognise(secret.strip()):
                return Caller(token.scope, token.id)
        return Caller("stranger", request.client.host if request.client else "")

    def _too_often(self, caller: Caller) -> Response | None:
        limits, now = LIMITS[caller.role], time.monotonic()
        left, then = self._allowances.pop(caller, (limits.burst, now))
        left = min(left + (now - then) * limits.per_second, limits.burst)
        self._allowances[caller] = (left - (left >= 1), now)
        if len(self._allowances) > _REMEMBERED:
            del self._allowances[next(iter(self._allowances))]
        if left >= 1 and self._open[caller] < limits.at_once:
            return None
        words = (
            f"{limits.at_once} at a time"
            if left >= 1
            else f"{limits.burst} in a burst, then {limits.per_second:g} a second"
        )
        wait = {"Retry-After": str(max(math.ceil((1 - left) / limits.per_second), 1))}
        return refusal(429, f"There are too many requests. The limit is {words}.", "LinkError", wait)

    def _forbidden(self, request: Request, caller: Caller) -> Response | None:
        path = request.scope["path"]
        if path.startswith("/link/"):
            if not self._for_devices:
                return refusal(403, "Sharing is off there. Turn it on in Devices.", "LinkError")
            if request.scope["scheme"] != "https":
                return refusal(403, "Devices are served only over TLS.")
            oldest, _, newest = request.headers.get(VERSIONS, "")[:20].partition("-")
            if not (
                oldest.isdecimal()
                and newest.isdecimal()
                and int(oldest) <= PROTOCOL
                and int(newest) >= OLDEST
            ):
                ours = {VERSIONS: f"{OLDEST}-{PROTOCOL}"}
                return refusal(426, "The two versions of Luna are too far apart.", "LinkError", ours)
        if caller.role == "stranger" and path not in _PUBLIC:
            return _unknown()
        if caller.role == "guest" and not path.startswith("/v1/"):
            return refusal(403, "A guest token can only chat, under /v1.")
        return None


def _unknown() -> Response:
    words = (
        "The token is missing, wrong or revoked. Make one with `luna tokens create`, and send it as a Bearer "
        "token."
    )
    return refusal(401, words, headers={"WWW-Authenticate": "Bearer"})


async def _body(request: Request, most: int) -> bytes | Response:
    too_big, body = refusal(413, f"The request is past the limit of {size_text(most)}."), bytearray()
    if (length := request.headers.get("content-length", "")).isdecimal() and int(length[:20]) > most:
        return too_big
    try:
        with anyio.fail_after(_UPLOAD):
            async for piece in request.stream():
                body += piece
                if len(body) > most:
                    return too_big
    except (TimeoutError, ClientDisconnect):
        return refusal(408, f"The request did not arrive within {_UPLOAD} seconds.")
    return bytes(body)
