"""Plugins: MCP servers that Luna starts on this computer and offers to the model as tools.

A plugin's tools are noted when it is added, so that the list is steady and nothing runs before an approval.
"""

import json
import os
import re
import shlex
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from engine import Companion, InputError, LunaError
from engine.inference.seam import ToolSpec
from engine.tools.tool import Caller, Tool

MAX_TOOLS = 20
"""Switched on, across all plugins."""
START_SECONDS = 60
CALL_SECONDS = 120
_MOST_LISTED = 200
_ABOUT = 300


@dataclass(frozen=True)
class Plugin:
    name: str
    command: str
    tools: dict[str, bool]
    """Whether each is switched on."""


class Plugins:
    def __init__(self, luna: Companion) -> None:
        self._luna = luna
        self._lock = threading.RLock()
        self._running: dict[str, _Server] = {}
        luna.tools.provide(self._tools)

    def close(self) -> None:
        for name in list(self._running):
            self._stop(name)

    def running(self) -> tuple[str, ...]:
        return tuple(self._running)

    def all(self) -> list[Plugin]:
        return [
            Plugin(name, saved["command"], {tool["name"]: tool["on"] for tool in saved["tools"]})
            for name, saved in self._saved().items()
        ]

    def add(self, name: str, command: str) -> Plugin:
        """Start the command once, to ask what it offers. Adding a name again replaces that plugin."""
        name, command = name.strip().lower(), command.strip()
        if not re.fullmatch(r"[a-z][a-z0-9_-]{0,23}", name):
            raise InputError("A plugin's name is up to 24 letters, digits, - or _, and starts with a letter.")
        server = _Server(name, command)
        try:
            listed = server.tools()
        finally:
            server.close()
        if not listed:
            raise InputError(f"{name} started, but it offers no tools.")
        room = MAX_TOOLS - sum(sum(each.tools.values()) for each in self.all() if each.name != name)
        if name in self._saved():
            self.remove(name)
        tools = [tool | {"on": number < room} for number, tool in enumerate(listed)]
        self._luna.settings.set_entry("plugins", name, {"command": command, "tools": tools})
        return next(each for each in self.all() if each.name == name)

    def remove(self, name: str) -> None:
        self._find(name)
        self._stop(name)
        self._luna.settings.set_entry("plugins", name, None)
        for scope in self._luna.tools.always_allowed():
            if scope.startswith(f"plugin:{name}:"):
                self._luna.tools.ask_again(scope)

    def switch(self, name: str, tool: str, on: bool) -> None:
        saved = self._find(name)
        if on and sum(sum(each.tools.values()) for each in self.all()) >= MAX_TOOLS:
            raise InputError(f"At most {MAX_TOOLS} plugin tools can be on. Switch another off first.")
        tools = [each | {"on": on} if each["name"] == tool else each for each in saved["tools"]]
        self._luna.settings.set_entry("plugins", name, saved | {"tools": tools})

    def _saved(self) -> dict[str, dict[str, Any]]:
        saved = self._luna.settings.get("plugins", {})
        return {
            name: each
            for name, each in saved.items()
            if isinstance(each, dict) and {"command", "tools"} <= each.keys()
        }

    def _find(self, name: str) -> dict[str, Any]:
        if name not in self._saved():
            raise InputError(f"There is no plugin named {name!r}.")
        return self._saved()[name]

    def _tools(self) -> list[Tool]:
        return [
            Tool(
                ToolSpec(
                    re.sub(r"\W", "_", f"{name}_{tool['name']}", flags=re.ASCII),
                    tool["about"],
                    tool["schema"],
                ),
                partial(self._call, name, tool["name"]),
            )
            for name, saved in self._saved().items()
            for tool in saved["tools"]
            if tool["on"]
        ]

    def _call(self, name: str, tool: str, caller: Caller, arguments: Mapping[str, Any]) -> str:
        detail = json.dumps(arguments, indent=2, ensure_ascii=False)
        caller.allow(
            f"plugin:{name}:{tool}",
            f"Run “{tool}” in the plugin {name}?",
            detail,
            f"“{tool}” in the plugin {name}",
        )
        with self._lock:
            command = self._find(name)["command"]
            if name not in self._running or self._running[name].command != command:
                self._stop(name)
                self._running[name] = _Server(name, command)
            server = self._running[name]
        try:
            failed, text = server.call(tool, dict(arguments), caller.stop)
        except LunaError:
            self._stop(name)  # the next call starts it afresh
            raise
        if failed:
            raise LunaError(text)
        return text

    def _stop(self, name: str) -> None:
        with self._lock:
            if server := self._running.pop(name, None):
                server.close()


class _Server:
    """One running server. The SDK is asynchronous, so it lives on a thread of its own."""

    def __init__(self, name: str, command: str) -> None:
        from anyio.from_thread import start_blocking_portal
        from mcp import Client, StdioServerParameters, stdio_client

        self.command, self._name, self._open = command, name, ExitStack()
        variables, words = _split(command)
        with self._explained("could not start"):
            try:
                # What a server logs may quote the user, so it is not kept.
                quiet = self._open.enter_context(open(os.devnull, "w"))  # noqa: SIM115, PTH123
                transport = stdio_client(
                    StdioServerParameters(command=words[0], args=words[1:], env=variables), quiet
                )
                self._portal = self._open.enter_context(start_blocking_portal())
                client = Client(transport, read_timeout_seconds=START_SECONDS)
                self._client = self._open.enter_context(self._portal.wrap_async_context_manager(client))
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        with suppress(Exception):  # it may already have died
            self._open.close()

    def tools(self) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = []
        cursor = None
        with self._explained("could not list its tools"):
            for _ in range(_MOST_LISTED):
                page = self._portal.call(partial(self._client.list_tools, cursor=cursor))
                found += [
                    {
                        "name": tool.name,
                        "about": " ".join((tool.description or "").split())[:_ABOUT],
                        "schema": {"properties": {}} | tool.input_schema,
                    }
                    for tool in page.tools
                ]
                if not (cursor := page.next_cursor):
                    break
        return found[:_MOST_LISTED]

    def call(self, tool: str, arguments: dict[str, Any], stop: threading.Event) -> tuple[bool, str]:
        """Whether the tool reported a failure, and what it said."""
        with self._explained("failed"):
            future: Future[Any] = self._portal.start_task_soon(
                self._client.call_tool, tool, arguments, CALL_SECONDS
            )
            while not wait([future], 0.1).done:
                if stop.is_set():
                    future.cancel()
                    raise LunaError("You stopped it.")
            result = future.result()
        parts = [getattr(part, "text", f"[{part.type}, which Luna cannot read]") for part in result.content]
        return bool(result.is_error), "\n".join(parts) or json.dumps(result.structured_content or "Done.")

    @contextmanager
    def _explained(self, what: str) -> Iterator[None]:
        try:
            yield
        except LunaError:
            raise
        except Exception as error:
            cause: BaseException = error
            while isinstance(cause, BaseExceptionGroup):
                cause = cause.exceptions[0]
            reason = (
                "there is no such program"
                if isinstance(cause, FileNotFoundError)
                else str(cause)[:200] or type(cause).__name__
            )
            raise LunaError(f"The plugin {self._name} {what}: {reason.rstrip('.')}.") from error


def _split(command: str) -> tuple[dict[str, str], list[str]]:
    """NAME=value settings, then a program and its arguments. No shell reads it."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.name == "nt":
        lexer.escape = ""
    try:
        words = list(lexer)
    except ValueError as error:
        raise InputError(f"The command cannot be read: {str(error).lower()}.") from None
    variables = {}
    while words and (setting := re.fullmatch(r"([A-Za-z_]\w*)=(.*)", words[0])):
        variables[setting[1]] = setting[2]
        del words[0]
    if not words:
        raise InputError("Give the command that starts the MCP server.")
    return variables, [os.path.expanduser(word) for word in words]  # noqa: PTH111 - never raises
