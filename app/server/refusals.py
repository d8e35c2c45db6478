"""Every refusal has one shape, which is also OpenAI's."""

import json
from collections.abc import Mapping

from starlette.responses import Response

from app.logs import explained
from engine import DiskFullError, InputError, LinkError, LunaError, ModelError, NoModelError, NotFoundError
from engine.sync.wire import error_to

_STATUSES = {
    NotFoundError: 404,
    NoModelError: 404,
    InputError: 400,
    DiskFullError: 507,
    LinkError: 409,
    ModelError: 503,
}


def refusal(
    status: int, message: str, kind: str = "InputError", headers: Mapping[str, str] | None = None
) -> Response:
    body = json.dumps({"error": {"type": kind, "message": message}})
    return Response(body, status, headers, "application/json")


def described(error: Exception) -> dict[str, str]:
    if isinstance(error, LunaError):
        return error_to(error)
    return {"type": "LunaError", "message": explained(error)}


def refusal_for(error: Exception) -> Response:
    status, said = (
        next((each for kind, each in _STATUSES.items() if isinstance(error, kind)), 500),
        described(error),
    )
    closes = {} if isinstance(error, LunaError) else {"Connection": "close"}  # uvicorn drops it after a fault
    return refusal(status, said["message"], said["type"], closes)
