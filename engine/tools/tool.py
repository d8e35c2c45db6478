"""A tool is a typed function with a docstring. Its schema is derived, and its arguments are checked."""

import inspect
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Protocol, get_args, get_origin

from engine.errors import InputError, LunaError
from engine.inference.seam import ToolSpec
from engine.types import Message

PLUGIN = "a plugin"
"""In a list of names, it stands for every tool that is not her own."""
ASK = "Ask the user: "
"""In an error, what follows this is fit for the user, and in their language."""
_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


class RefusedError(LunaError):
    """The user did not allow a step."""


class Caller(Protocol):
    """What a tool may ask of the turn that called it."""

    @property
    def question(self) -> Message: ...

    @property
    def language(self) -> str:
        """The turn's, for `phrase`."""

    @property
    def stop(self) -> threading.Event: ...

    def asked_for(self, tool: str) -> bool:
        """Whether the model, reading nothing but the message, found that it asks for this tool."""

    def allow(self, scope: str, title: str, detail: str, always: str) -> None:
        """Ask the user, unless they have allowed `scope` for good. Raises RefusedError."""

    def did(self, text: str, how: str, undo: Any, about: Iterable[str] = ()) -> None:
        """Show the user a change, with the way to undo it."""

    def quote(self, rows: Iterable[str]) -> None:
        """The reply repeats their words, and so is erased with any of them."""

    def cite(self, sources: Iterable[dict[str, Any]], *, first: bool = False) -> None:
        """List passages among the turn's sources."""


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    run: Callable[[Caller, Mapping[str, Any]], str]
    """A LunaError goes back to the model, so its message should say what to do next."""


def tool(function: Callable[..., str]) -> Tool:
    """The function's first parameter is the Caller. The others may be Annotated with their meaning."""
    _, *parameters = inspect.signature(function).parameters.values()
    properties = {parameter.name: _schema(parameter.annotation) for parameter in parameters}
    required = [parameter.name for parameter in parameters if parameter.default is parameter.empty]

    def run(caller: Caller, arguments: Mapping[str, Any]) -> str:
        given = {name: value for name, value in arguments.items() if value is not None}
        if unknown := given.keys() - properties.keys():
            raise InputError(
                f"There is no argument {min(unknown)!r}. The arguments are: "
                f"{', '.join(properties) or 'none'}."
            )
        if missing := [name for name in required if name not in given]:
            raise InputError(f"The argument {missing[0]!r} is missing.")
        return function(
            caller, **{name: _checked(name, value, properties[name]) for name, value in given.items()}
        )

    schema = {"type": "object", "properties": properties, "required": required}
    return Tool(ToolSpec(function.__name__, " ".join((function.__doc__ or "").split()), schema), run)


def _schema(annotation: Any) -> dict[str, Any]:
    if get_origin(annotation) is Annotated:
        kind, about = get_args(annotation)
        return _schema(kind) | {"description": about}
    if get_origin(annotation) is Literal:
        return {"type": "string", "enum": list(get_args(annotation))}
    return {"type": _TYPES[annotation]}


def _checked(name: str, value: Any, schema: dict[str, Any]) -> Any:
    kind = _TYPES.get(type(value))
    if schema["type"] == "string" and kind in ("integer", "number"):
        value = str(value)
    elif kind != schema["type"] and (kind, schema["type"]) != ("integer", "number"):
        raise InputError(f"The argument {name!r} must be of type {schema['type']}.")
    if value not in schema.get("enum", [value]):
        raise InputError(f"The argument {name!r} must be one of: {', '.join(schema['enum'])}.")
    return value
