"""A real MCP server, from the official SDK. It notes each start in the file that STARTS names."""

import os
import sys
from pathlib import Path
from typing import Literal

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.types import EmbeddedResource, TextResourceContents
from starlette.responses import Response

server = MCPServer("pantry")


@server.tool()
def stock(items: list[str], shelf: Literal["top", "bottom"] | None = None) -> str:
    """Count what is in the pantry."""
    return f"{len(items)} things on the {shelf} shelf"


@server.tool()
def spill() -> str:
    """Fail."""
    raise ValueError("It spilt.")


@server.tool()
def collapse() -> str:
    """End the server in the middle of a call."""
    os._exit(1)


@server.tool()
def recipe() -> EmbeddedResource:
    """Give a document."""
    return EmbeddedResource(type="resource", resource=TextResourceContents(uri="file:///a", text="Boil it."))


def serve_http(port, key):
    inner = server.streamable_http_app()

    async def guarded(scope, receive, send):
        allowed = scope["type"] != "http" or (b"x-api-key", key.encode()) in scope["headers"]
        await (inner if allowed else Response(status_code=401))(scope, receive, send)

    uvicorn.run(guarded, host="127.0.0.1", port=int(port), log_level="critical")


if __name__ == "__main__":
    with Path(os.environ.get("STARTS", os.devnull)).open("a") as starts:
        starts.write(".")
    serve_http(*sys.argv[1:]) if sys.argv[1:] else server.run()
