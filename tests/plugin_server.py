"""A real MCP server, from the official SDK. It notes each start in the file that STARTS names."""

import os
from pathlib import Path
from typing import Literal

from mcp.server.mcpserver import MCPServer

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


if __name__ == "__main__":
    with Path(os.environ.get("STARTS", os.devnull)).open("a") as starts:
        starts.write(".")
    server.run()
