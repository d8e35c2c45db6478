"""All of the routes, behind the gate."""

import json
import threading
from collections.abc import Callable, Sequence
from typing import Any

import jinja2
from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount
from starlette.types import ASGIApp

from app.server.character import personality_routes
from app.server.chat import chat_routes
from app.server.gate import LIMITS, Gate
from app.server.link import LinkRoutes
from app.server.memory import fact_routes, project_routes, turn_routes
from app.server.refusals import refusal, refusal_for
from engine import Companion, LunaError, __version__
from engine.files import size_text
from engine.paths import ASSETS
from engine.sync.addresses import Address

_ABOUT = " ".join(
    [
        "Send a token from `luna tokens create` as `Authorization: Bearer TOKEN`. A guest token can only "
        "chat.",
        *(
            f"A {role} token may send {size_text(each.bytes)} in a request, {each.at_once} requests at a "
            "time, "
            f"and {each.burst} in a burst, then {each.per_second:g} a second."
            for role, each in LIMITS.items()
            if role in ("full", "guest")
        ),
    ]
)


def _refused(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(
            error.status_code, f"{error.detail}. The routes are listed at /docs.", headers=error.headers
        )
    if isinstance(error, RequestValidationError):
        if (first := error.errors()[0])["type"] == "json_invalid":
            return refusal(400, f"The body is not JSON: {first['ctx']['error']}.")
        faults = (
            f"{'.'.join(map(str, each['loc'][1:])) or 'The body'}: {each['msg']}"
            for each in error.errors()[:5]
        )
        return refusal(422, "; ".join(faults) + ".")
    return refusal_for(error)


def site(
    luna: Companion, addresses: Callable[[], Sequence[Address]], closing: threading.Event, for_devices: bool
) -> ASGIApp:
    handlers: dict[Any, Any] = dict.fromkeys(
        (LunaError, HTTPException, RequestValidationError, Exception), _refused
    )
    api = FastAPI(
        title="Luna",
        version=__version__,
        description=_ABOUT,
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers=handlers,
    )
    for router in (fact_routes, project_routes, turn_routes, personality_routes, chat_routes):
        api.include_router(router(luna), dependencies=[Depends(HTTPBearer(auto_error=False))])  # for the docs

    described = api.openapi
    # Clients that were generated from the schema know it by this name.
    api.openapi = lambda: json.loads(json.dumps(described()).replace("RejectedAnswer", "Draft"))  # type: ignore[method-assign]

    @api.get("/", include_in_schema=False)
    @api.get("/docs", include_in_schema=False)
    def docs() -> Response:
        """FastAPI's own page loads its scripts from the internet."""
        page = jinja2.Template((ASSETS / "api-docs.html").read_text(encoding="utf-8"), autoescape=True)
        policy = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}
        return HTMLResponse(page.render(api.openapi()), headers=policy)

    routes = [*LinkRoutes(luna.links, addresses, closing).routes(), Mount("", api)]
    return Gate(Starlette(routes=routes, exception_handlers=handlers), luna.links, for_devices=for_devices)
