"""One MCP server, as a program that Luna starts or at a web address."""

import json
import os
import re
import shlex
import sys
import threading
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from engine import InputError, LunaError
from engine.models.servers import is_nearby, is_url

START_SECONDS = 60
CALL_SECONDS = 120
_MOST_LISTED = 200
_ABOUT = 300
# An app that is opened from the Finder has only the system's PATH, where there is no npx or uvx.
_FINDER_LACKS = ("/opt/homebrew/bin", "/usr/local/bin", "~/.local/bin", "~/.volta/bin", "~/.cargo/bin")


class McpServer:
    """One running server. The SDK is asynchronous, so it lives on a thread of its own."""

    def __init__(self, name: str, command: str) -> None:
        from anyio.from_thread import start_blocking_portal
        from mcp import Client

        self.command, self._name, self._open = command, name, ExitStack()
        self._status = 0
        settings, words = split_command(command)
        connect = self._over_http(words, settings) if is_url(words[0]) else _started(words, settings)
        with self._explained("could not be reached" if is_url(words[0]) else "could not start"):
            try:
                self._portal = self._open.enter_context(start_blocking_portal())
                client = Client(connect, read_timeout_seconds=START_SECONDS)
                self._client = self._open.enter_context(self._portal.wrap_async_context_manager(client))
            except BaseException:
                self.close()
                raise

    @asynccontextmanager
    async def _over_http(self, words: list[str], headers: dict[str, str]) -> AsyncIterator[Any]:
        import httpx2
        from mcp.client.streamable_http import streamable_http_client

        async def note(response: httpx2.Response) -> None:
            self._status = response.status_code

        nearby = is_nearby(urlsplit(words[0]).hostname or "")
        async with (
            httpx2.AsyncClient(
                headers=headers,
                timeout=httpx2.Timeout(10, read=CALL_SECONDS),
                trust_env=not nearby,
                event_hooks={"response": [note]},
            ) as client,
            streamable_http_client(words[0], http_client=client) as streams,
        ):
            yield streams

    def answers(self) -> bool:
        """It may have ended, or forgotten its session, since the last call."""
        with suppress(LunaError):
            return bool(self.tools())
        return False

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
        parts = list(map(_text_of, result.content))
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
            if self._status in (401, 403):
                reason = (
                    'it wants a key, or refused this one. Put Authorization="Bearer KEY" before its address'
                )
            elif self._status >= 400:
                reason = f"it answered HTTP {self._status}. Is that its streamable HTTP address?"
            raise LunaError(
                f"The plugin {self._name} {what}: {reason.rstrip('.')}{'.' * (reason[-1] != '?')}"
            ) from error


@asynccontextmanager
async def _started(words: list[str], variables: dict[str, str]) -> AsyncIterator[Any]:
    from mcp import StdioServerParameters, stdio_client

    path = os.pathsep.join([os.environ.get("PATH", os.defpath), *map(os.path.expanduser, _FINDER_LACKS)])
    variables = {"PATH": path} | variables if sys.platform == "darwin" else variables
    program = StdioServerParameters(command=words[0], args=words[1:], env=variables)
    with open(os.devnull, "w") as quiet:  # noqa: PTH123 - what a server logs may quote the user
        async with stdio_client(program, quiet) as streams:
            yield streams


def _text_of(part: Any) -> str:
    if part.type == "resource_link":
        return f"{part.name}: {part.uri}"
    return str(getattr(getattr(part, "resource", part), "text", f"[{part.type}, which Luna cannot read]"))


def split_command(command: str) -> tuple[dict[str, str], list[str]]:
    """NAME=value settings, then a program and its arguments, or an address. No shell reads it."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.name == "nt":
        lexer.escape = ""
    try:
        words = list(lexer)
    except ValueError as error:
        raise InputError(f"The command cannot be read: {str(error).lower()}.") from None
    variables = {}
    while words and (setting := re.fullmatch(r"([A-Za-z_][\w-]*)=(.*)", words[0])):
        variables[setting[1]] = setting[2]
        del words[0]
    if not words:
        raise InputError("Give the command that starts the MCP server, or its address.")
    if is_url(words[0]):
        _check_address(words, variables)
    return variables, [os.path.expanduser(word) for word in words]  # noqa: PTH111 - never raises


def _check_address(words: list[str], headers: dict[str, str]) -> None:
    try:
        address = urlsplit(words[0])
        host, _ = address.hostname, address.port
    except ValueError:
        host = None
    if len(words) > 1 or not host:
        raise InputError("Give one address, such as https://example.org/mcp, with any headers before it.")
    if address.scheme == "http" and not is_nearby(host):
        raise InputError(f"Use https for {host}, or the internet could read what is sent.")
    if not all((name + text).isascii() and text.isprintable() for name, text in headers.items()):
        raise InputError("A header has characters that no header can have.")
