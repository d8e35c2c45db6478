"""The `luna` command."""

import io
import logging
import os
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from app.cli.commands import Commands
from app.cli.terminal import command_group, warn
from engine import LunaError, __version__

log = logging.getLogger(__name__)
_INTERRUPTED = 130
_FOR_GUESTS = (None, "ui", "chat", "ask", "review", "guest", "background")

cli = command_group(
    "Luna: a private companion who shows you when she is guessing. With no command, opens the app.\n\n"
    "LUNA_HOME moves the data folder, and LUNA_MODELS the model folder."
)


@cli.callback(cls=Commands, invoke_without_command=True, no_args_is_help=False)
def luna(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print Luna's version.")] = False,
    self_test: Annotated[
        bool, typer.Option("--self-test", help="Check that this copy of Luna works, and print the result.")
    ] = False,
) -> None:
    if version:
        print(f"luna {__version__}")
        raise typer.Exit
    if self_test:
        from app.cli import doctor

        raise typer.Exit(not doctor.passes_self_test())
    from app.cli import privacy, ui
    from app.logs import log_to
    from engine.paths import Paths

    log_to(Paths.find().log)
    if context.invoked_subcommand not in _FOR_GUESTS:
        privacy.refuse_guest()
    if context.invoked_subcommand is None:
        ui.ui()


def main() -> int:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # pythonw has no console
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace", encoding=None if stream.isatty() else "utf-8")
    for ending in (signal.SIGTERM, getattr(signal, "SIGBREAK", signal.SIGTERM)):
        signal.signal(ending, signal.default_int_handler)  # so that a half-written reply is kept
    try:
        cli(prog_name="luna")
    except SystemExit as ending:
        return 1 if ending.code == _INTERRUPTED else int(ending.code or 0)
    except LunaError as error:
        warn(str(error))
    except KeyboardInterrupt:
        pass
    except OSError as error:
        warn(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would complain of it again as it exits
    except Exception as error:
        from engine.paths import Paths

        log.exception("A command failed")
        warn(f"Luna met a fault of her own ({type(error).__name__}). The details are in {Paths.find().log}.")
    return 1
