"""The `luna` command. Each command imports what is slow for itself, so that help is instant."""

import io
import logging
import os
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from app.cli import (
    ask,
    background,
    bench,
    chat,
    devices,
    doctor,
    facts,
    history,
    lab,
    lab_blind,
    learning,
    models,
    notes,
    personas,
    privacy,
    projects,
    recover,
    reminders,
    review,
    route,
    serve,
    settings,
    syncing,
    tools,
    ui,
)
from app.cli.terminal import command_group, warn
from app.logs import log_to
from engine import LunaError, __version__
from engine.paths import Paths

log = logging.getLogger(__name__)
_INTERRUPTED = 130
_FOR_GUESTS = (None, "ui", "chat", "ask", "review", "guest", "background")

cli = command_group(
    "Luna: a private companion who shows you when she is guessing. With no command, opens the app.\n\n"
    "LUNA_HOME moves the data folder, and LUNA_MODELS the model folder."
)
for command in (
    ui.ui,
    chat.chat,
    ask.ask,
    route.route,
    review.review,
    settings.settings,
    learning.reflect,
    learning.ping,
    personas.personality,
    bench.bench,
    doctor.doctor,
    recover.recover,
    privacy.erase,
    serve.serve,
    background.background,
    background.startup,
    syncing.pair,
    syncing.sync,
    syncing.export,
):
    cli.command()(command)
cli.command("import")(syncing.import_)
cli.add_typer(devices.commands, name="devices")
cli.add_typer(devices.tokens, name="tokens")
cli.add_typer(syncing.conflicts, name="conflicts")
cli.add_typer(models.commands, name="models")
cli.add_typer(history.commands, name="history")
cli.add_typer(facts.commands, name="facts")
cli.add_typer(projects.commands, name="projects")
cli.add_typer(notes.commands, name="notes")
cli.add_typer(privacy.guest, name="guest")
cli.add_typer(reminders.commands, name="reminders")
cli.add_typer(tools.commands, name="tools")
cli.add_typer(personas.commands, name="personas")
for blinded in (lab_blind.blind, lab_blind.rate, lab_blind.freeze, lab_blind.unseal):
    lab.commands.command()(blinded)
cli.add_typer(lab.commands, name="lab")
for name, group in learning.GROUPS.items():
    cli.add_typer(group, name=name)


@cli.callback(invoke_without_command=True, no_args_is_help=False)
def luna(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print Luna's version.")] = False,
) -> None:
    if version:
        print(f"luna {__version__}")
        raise typer.Exit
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
        log.exception("A command failed")
        warn(f"Luna met a fault of her own ({type(error).__name__}). The details are in {Paths.find().log}.")
    return 1
