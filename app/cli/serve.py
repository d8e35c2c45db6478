"""`luna serve`, and showing an invitation in the terminal."""

import sys
import time
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.terminal import AsJson, emit, say, warn
from app.cli.tools import with_plugins

if TYPE_CHECKING:
    from app.server.listening import Listening
    from engine.sync.devices import Devices, Invitation

ENDINGS = {
    "refused": "The pairing was declined.",
    "failed": "A device tried a wrong code, which is now spent.",
    "expired": "The code has expired.",
}


def serve(
    host: Annotated[
        str | None, typer.Option(metavar="H", help="Where to listen. Loopback, unless sharing is on.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="0 picks a free one.")
    ] = None,
    share: Annotated[bool, typer.Option("--share", help="Listen on every network, for this run.")] = False,
    pair: Annotated[
        bool, typer.Option("--pair", help="Show a code, and let in the first device that has it.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Serve paired devices and the API, with no window, until Ctrl-C."""
    from app.server.listening import EVERYWHERE, wanted
    from app.server.server import Server

    if host is not None and not host.strip():
        raise typer.BadParameter("--host is empty.")
    with with_plugins() as (luna, _), suppress(KeyboardInterrupt):
        usual_host, usual_port = wanted(luna)
        where = (host or (EVERYWHERE if share else usual_host)).strip("[] ")
        with closing(Server(luna, where, usual_port if port is None else port)) as server:
            here, devices = server.listening, luna.links.devices
            invitation = devices.invite(here.addresses, trusting=True) if pair else None
            luna.index.wake()
            luna.links.sync.keep_up()
            if as_json:
                offer = {"link": invitation.link, "code": invitation.code} if invitation else {}
                emit({"url": here.url, "local_url": here.local_url} | offer)
            else:
                say(here.url)
                warn(f"Programs on this computer can also use {here.local_url}. Ctrl-C stops her.")
            if not here.shared:
                warn("Only this computer can reach her. Add --share to serve your other devices.")
            if invitation:
                if not as_json:
                    show(invitation, here)
                if (ending := follow(devices)) != "paired":
                    warn(f"{ENDINGS[ending]} `luna devices invite` shows a new one.")
            while True:
                time.sleep(3600)


def show(invitation: "Invitation", here: "Listening") -> None:
    import segno

    code = segno.make(invitation.link, error="l")
    if sys.stdout.isatty():  # dark on light, whatever the terminal's own colours, or a camera cannot read it
        print("\x1b[97;40m", end="")
    code.terminal(compact=True, border=2)
    print("\x1b[0m" * sys.stdout.isatty(), end="")
    say(f"Scan that with the phone, or give it this link:\n{invitation.link}")
    say(f"Or type the address {here.addresses[0]} and the code {invitation.code[:4]} {invitation.code[4:]}.")
    say("They last two minutes, and work once.")


def follow(devices: "Devices") -> str:
    """Until the invitation has ended. Returns how it did."""
    number = ""
    while (now := devices.invitation) and now.state not in ("paired", *ENDINGS):
        if now.number != number:
            number = now.number
            warn(f"{now.name} is pairing. It should show the number {number}.")
        if now.state == "asking":
            devices.answer(typer.confirm("Does it?", err=True))
        time.sleep(0.2)
    if now and now.state == "paired":
        warn(f"Paired with {now.name}.")
    return now.state if now else "expired"
