"""`luna background` and `luna startup`."""

import time
from contextlib import closing, suppress
from typing import Annotated, Literal

import typer

from app.cli.terminal import AsJson, report, warn
from app.logs import log_to
from engine import InputError
from engine.paths import Paths

_LOOK = 2.0


def background(
    home: Annotated[str | None, typer.Option(metavar="DIR", help="In place of LUNA_HOME.")] = None,
    models: Annotated[str | None, typer.Option(metavar="DIR", help="In place of LUNA_MODELS.")] = None,
) -> None:
    """Ring, sync and serve as the app's settings say, with no window.

    It stands aside while the app is open.
    """
    from app.device.instance import Instance
    from app.services import running

    paths = Paths.find(home, models)
    log_to(paths.log)
    app = Instance(paths)
    with closing(Instance(paths, "background")) as own, suppress(KeyboardInterrupt):
        if not own.claim():
            raise InputError("Luna is already running in the background for this data folder.")
        warn("Luna is running in the background. Ctrl-C stops her.")
        while True:
            if not app.taken:
                with running(paths) as services:
                    services.luna.index.wake()
                    while not app.taken:
                        time.sleep(_LOOK)
            time.sleep(_LOOK)


def startup(
    state: Annotated[Literal["on", "off"] | None, typer.Argument(metavar="[on|off]")] = None,
    as_json: AsJson = False,
) -> None:
    """Show or change whether `luna background` starts when you log in."""
    from app.device.login import Login

    login = Login(Paths.find())
    if state:
        login.turn(state == "on")
    report(as_json, f"Luna {'starts' if login.on else 'does not start'} at login.", startup=login.on)
