"""`luna ui`."""

from typing import Annotated

import typer

from app.cli.terminal import AsJson, emit, say, warn


def ui(
    web: Annotated[bool, typer.Option("--web", help="Serve to a browser on this computer.")] = False,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="The port for --web. A free one, unless given.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Open the app: in a window of its own where it can, otherwise in your browser."""
    from app.ui.launch import launch

    def on_address(url: str) -> None:
        if as_json:
            emit({"url": url})
        else:
            say(url)
        warn("Luna is at that address, on this computer only. Ctrl-C, where she was started, closes her.")

    launch(web=web or port is not None, port=port or 0, on_address=on_address, on_note=warn)
