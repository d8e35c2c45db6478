"""Access control for web mode. Flet has none, and any page in the user's browser can reach loopback."""

import hmac

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    # Nothing loads from elsewhere. Flet's client would otherwise ask a public CDN for a script.
    b"content-security-policy": (
        b"default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:; frame-ancestors 'none'"
    ),
    b"referrer-policy": b"no-referrer",
}
_REFUSAL = "This is Luna's private address. Open the whole link that she printed when she started."


class Guard:
    """Lets in only a browser that has once shown the token, from Luna's own origin."""

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app = app
        self._host = f"127.0.0.1:{port}"
        self._cookie = f"luna{port}"  # cookies are shared between a host's ports
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                kept = [pair for pair in message["headers"] if not pair[0].startswith(b"access-control-")]
                message["headers"] = [*kept, *_HEADERS.items()]
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._instead(HTTPConnection(scope))
        if refusal and scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await (refusal or self._app)(scope, receive, send_with_policy)

    def _instead(self, request: HTTPConnection) -> Response | None:
        """What to answer in the app's place, if anything."""
        socket = request.scope["type"] == "websocket"
        origin = request.headers.get("origin")
        own_origin = origin == f"http://{self._host}" or (origin is None and not socket)
        if request.headers.get("host") == self._host and own_origin:
            if not socket and self._is_token(request.query_params.get("token")):
                welcome = RedirectResponse("/", 303)
                welcome.set_cookie(self._cookie, self._token, httponly=True, samesite="strict")
                return welcome
            if self._is_token(request.cookies.get(self._cookie)):
                return None
        return PlainTextResponse(_REFUSAL, 403)

    def _is_token(self, offered: str | None) -> bool:
        return hmac.compare_digest((offered or "").encode(errors="replace"), self._token.encode())
