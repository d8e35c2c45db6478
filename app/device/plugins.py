"""Plugins: MCP servers whose tools are offered to the model.

A plugin's tools are noted when it is added, so that the list is steady and nothing runs before an approval.
Its command may hold a secret anywhere, so all of that is kept with the keys.
"""

import json
import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from app.device.mcp_client import McpServer, split_command
from engine import Companion, InputError, LunaError
from engine.inference.seam import ToolSpec
from engine.models.servers import is_url
from engine.settings import Settings
from engine.tools.tool import Caller, Tool

MAX_TOOLS = 20
"""Switched on, across all plugins."""


@dataclass(frozen=True)
class Plugin:
    name: str
    tools: dict[str, bool]
    """Whether each is switched on."""


class Plugins:
    def __init__(self, luna: Companion) -> None:
        self._luna = luna
        self._lock = threading.RLock()
        self._running: dict[str, McpServer] = {}
        self._keys = Settings(luna.paths.keys)
        for name, saved in self._saved().items():
            if "command" in saved:  # format 6 kept it here
                self._keys.set_entry("plugins", name, saved.pop("command"))
                luna.settings.set_entry("plugins", name, saved)
        luna.tools.provide(self._tools)

    def close(self) -> None:
        for name in list(self._running):
            self._stop(name)

    def running(self) -> tuple[str, ...]:
        return tuple(self._running)

    def all(self) -> list[Plugin]:
        return [
            Plugin(name, {tool["name"]: tool["on"] for tool in saved["tools"]})
            for name, saved in self._saved().items()
        ]

    def add(self, name: str, command: str) -> Plugin:
        """Start the command once, to ask what it offers. Adding a name again replaces that plugin."""
        name, command = name.strip().lower(), command.strip()
        if not re.fullmatch(r"[a-z][a-z0-9_-]{0,23}", name):
            raise InputError("A plugin's name is up to 24 letters, digits, - or _, and starts with a letter.")
        server = McpServer(name, command)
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
        self._keys.set_entry("plugins", name, command)
        self._luna.settings.set_entry("plugins", name, {"tools": tools})
        return next(each for each in self.all() if each.name == name)

    def remove(self, name: str) -> None:
        self._find(name)
        self._stop(name)
        self._luna.settings.set_entry("plugins", name, None)
        self._keys.set_entry("plugins", name, None)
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
        return {name: each for name, each in saved.items() if isinstance(each, dict) and "tools" in each}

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
        if not (command := self._keys.get("plugins", {}).get(name)):
            raise InputError(f"The command of the plugin {name} is missing. Add the plugin again.")
        program = split_command(command)[1][0]
        sent = f" This is sent to {urlsplit(program).hostname}." if is_url(program) else ""
        caller.allow(
            f"plugin:{name}:{tool}",
            f"Run “{tool}” in the plugin {name}?{sent}",
            detail,
            f"“{tool}” in the plugin {name}",
        )
        with self._lock:
            self._find(name)
            if not ((server := self._running.get(name)) and server.command == command and server.answers()):
                self._stop(name)
                self._running[name] = McpServer(name, command)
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
