"""`luna guest` and `luna erase`."""

import os
import sys
from typing import Annotated

import typer

import engine
from app.cli.terminal import AsJson, Yes, command_group, confirm, emit, say
from engine.clock import default_clock
from engine.guest import GuestMode
from engine.paths import Paths

guest = command_group(
    "Guest mode: she sees nothing personal, and keeps nothing. A PIN is asked for, or taken from LUNA_PIN."
)


def _mode() -> GuestMode:
    from engine.settings import Settings

    return GuestMode(Settings(Paths.find().settings), default_clock())


def _pin(*, twice: bool) -> str:
    if (given := os.environ.get("LUNA_PIN")) or not (sys.stdin and sys.stdin.isatty()):
        return given or ""
    return str(typer.prompt("PIN", hide_input=True, confirmation_prompt=twice, err=True))


def refuse_guest() -> None:
    if _mode().on:
        raise engine.InputError(
            "Guest mode is on, so only `ask`, `chat`, `review` and the app work. Leave it with `luna guest "
            "off`."
        )


@guest.command()
def on(
    pin: Annotated[bool, typer.Option("--pin", help="Need a PIN to leave it.")] = False,
    as_json: AsJson = False,
) -> None:
    """Turn it on, for the app and the command line."""
    chosen = _pin(twice=True) if pin else ""
    if pin and not chosen:
        raise typer.BadParameter("With no terminal to ask on, give the PIN in LUNA_PIN.")
    _mode().enter(chosen)
    status(as_json)


@guest.command()
def off(as_json: AsJson = False) -> None:
    """Turn it off."""
    _mode().leave(_pin(twice=False) if _mode().needs_pin else "")
    status(as_json)


@guest.command()
def status(as_json: AsJson = False) -> None:
    """Say whether it is on."""
    mode = _mode()
    if as_json:
        emit({"guest": mode.on, "pin": mode.needs_pin})
    else:
        say(f"Guest mode is {'on' if mode.on else 'off'}{', and leaving it needs the PIN' * mode.needs_pin}.")


def erase(yes: Yes = False, as_json: AsJson = False) -> None:
    """Erase everything that she remembers. Models, settings and your own files stay."""
    confirm(yes, "every conversation, fact, project and reminder, and what she read of your notes")
    with engine.Companion() as luna:
        luna.erase_everything()
    if as_json:
        emit({"erased": True})
    else:
        say("Everything is erased.")
