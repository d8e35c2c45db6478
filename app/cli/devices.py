"""`luna devices` and `luna tokens`."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

import typer

import engine
from app.cli import serve
from app.cli.syncing import erasure_words, passphrase
from app.cli.terminal import AsJson, Yes, command_group, emit, has_terminal, report, say, table, warn

commands = command_group("Your other devices: pairing, sharing, and where she thinks.")
tokens = command_group("Bearer tokens for the API that `luna serve` and the app provide.")
Which = Annotated[str, typer.Argument(metavar="NAME|ID", help="Its name, its id or the start of its id.")]


@commands.command("list")
def list_(as_json: AsJson = False) -> None:
    """Print the desktop that this device uses, and the devices that use this one."""
    with engine.Companion() as luna:
        found: list[dict[str, Any]] = [asdict(each) | {"role": "device"} for each in luna.links.devices.all()]
        if desktop := luna.desktop.paired:
            found.insert(0, asdict(desktop) | {"role": "desktop", "thinking": luna.desktop.thinking})
    if as_json:
        for each in found:
            emit(each)
    elif found:
        rows = [
            (
                each["id"][:8],
                each["name"],
                each["role"],
                (each["last_sync"] or "never")[:16].replace("T", " "),
            )
            for each in found
        ]
        table(("Id", "Name", "Role", "Last sync"), rows)
    else:
        warn("There are none. On the desktop, run `luna serve --share --pair`.")


@commands.command()
def revoke(device: Which, as_json: AsJson = False) -> None:
    """Stop serving a device at once, or unpair from the desktop. Each keeps what it already has."""
    with engine.Companion() as luna:
        desktop, text = luna.desktop.paired, device.strip().casefold()
        try:
            gone = luna.links.devices.revoke(device)
            report(as_json, f"Revoked {gone.name}.", id=gone.id, name=gone.name, revoked=True)
        except engine.NotFoundError:
            if not (
                desktop
                and text
                and (text in ("desktop", desktop.name.casefold()) or desktop.id.startswith(text))
            ):
                raise
            luna.links.sync.unpair()
            report(as_json, f"Unpaired from {desktop.name}.", id=desktop.id, name=desktop.name, revoked=True)


@commands.command()
def invite(yes: Yes = False, as_json: AsJson = False) -> None:
    """Show a new pairing code, while `luna serve` or the app is serving."""
    from app.server.listening import listening

    if not yes and not has_terminal():
        raise typer.BadParameter("With no terminal to compare the numbers on, add --yes.")
    with engine.Companion() as luna:
        if not (here := listening(luna)):
            raise engine.InputError("Luna is not serving. Run `luna serve --share --pair`.")
        invitation = luna.links.devices.invite(here.addresses, trusting=yes)
        if as_json:
            emit({"url": here.url, "link": invitation.link, "code": invitation.code})
        else:
            serve.show(invitation, here)
        if not yes and (ending := serve.follow(luna.links.devices)) != "paired":
            raise engine.LinkError(serve.ENDINGS[ending])


@commands.command()
def share(
    state: Literal["on", "off"],
    host: Annotated[
        str | None, typer.Option(metavar="H", help="Share on this address alone, such as a VPN's.")
    ] = None,
    port: Annotated[int | None, typer.Option(metavar="N", min=0, max=65535)] = None,
    as_json: AsJson = False,
) -> None:
    """Let the app, and `luna serve` from its next start, listen beyond this computer."""
    with engine.Companion() as luna:
        for name, value in (
            ("share_host", host and host.strip()),
            ("port", port),
            ("sharing", state == "on"),
        ):
            if value not in (None, ""):
                luna.settings.set(name, value)
    report(as_json, f"Sharing is {state}.", sharing=state == "on")


@commands.command()
def find(as_json: AsJson = False) -> None:
    """Look for desktops that are sharing on this network."""
    from engine.sync.discovery import nearby

    found = nearby()
    for each in found:
        report(
            as_json,
            f"{each.name}  {each.addresses[0]}",
            name=each.name,
            addresses=list(map(str, each.addresses)),
        )
    if not found:
        warn("None answered. Some networks block discovery: type the address that the desktop shows.")


@commands.command()
def address(where: Annotated[str, typer.Argument(metavar="HOST[:PORT]")], as_json: AsJson = False) -> None:
    """Say where the paired desktop is now, if it has moved and cannot be discovered."""
    with engine.Companion() as luna:
        luna.desktop.add_address(where)
        reached = luna.desktop.reach()[0]
        report(as_json, f"Reached {reached.name} at {reached.address}.", address=str(reached.address))


@commands.command()
def think(where: Literal["auto", "device", "desktop"], as_json: AsJson = False) -> None:
    """Choose where replies are written. `auto` is the desktop when it is in reach."""
    with engine.Companion() as luna:
        luna.desktop.think(where)
    report(as_json, f"Replies are now written on: {where}.", thinking=where)


@commands.command()
def name(
    new: Annotated[str | None, typer.Argument(metavar="[NAME]")] = None, as_json: AsJson = False
) -> None:
    """Show or change what this device is called."""
    with engine.Companion() as luna:
        if new is not None:
            luna.links.me.rename(new)
        report(as_json, luna.device_name, name=luna.device_name)


@commands.command()
def folder(
    path: Annotated[str | None, typer.Argument(metavar="[PATH]")] = None,
    off: Annotated[bool, typer.Option("--off", help="Stop, and take this device's files out of it.")] = False,
    as_json: AsJson = False,
) -> None:
    """Sync through a folder that Syncthing, Dropbox or the like carries. Use one passphrase everywhere."""
    if off and path:
        raise typer.BadParameter("--off takes no path.")
    from engine.sync.folder import NEW_PASSPHRASE

    with engine.Companion() as luna:
        exchange = luna.links.exchange
        if off:
            exchange.stop()
        elif path is not None:
            exchange.use(path, passphrase(twice=True))
        chosen = exchange.folder
        if exchange.new_passphrase:
            warn(f"{NEW_PASSPHRASE} {exchange.new_passphrase}")
    report(
        as_json, f"She syncs through {chosen}." if chosen else "She syncs through no folder.", folder=chosen
    )


@commands.command()
def erasure(
    erase: Annotated[bool, typer.Option("--erase", help="Erase them here too, for good.")] = False,
    keep: Annotated[
        bool, typer.Option("--keep", help="Keep them, and bring them back on the other devices.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show or answer a large erasure from another device."""
    if erase and keep:
        raise typer.BadParameter("Give --erase or --keep, not both.")
    with engine.Companion() as luna:
        waiting = luna.links.sync.mass_erasure()
        if erase or keep:
            luna.links.sync.decide(keep=keep)
    ending = (
        " They are kept."
        if keep
        else " They are erased here too."
        if erase
        else " Answer with --erase or --keep."
    )
    report(
        as_json,
        erasure_words(waiting) + ending if waiting else "None is waiting.",
        things=waiting,
        erased=erase,
        kept=keep,
    )


@tokens.command()
def create(
    name: Annotated[str, typer.Argument(metavar="[NAME]", help="What it is for.")] = "Script",
    guest: Annotated[
        bool, typer.Option("--guest", help="It can only chat, sees nothing personal, and keeps nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Make one, and print it. It cannot be shown again."""
    with engine.Companion() as luna:
        made, secret = luna.links.tokens.create(name, "guest" if guest else "full")
    if as_json:
        emit(asdict(made) | {"token": secret})
    else:
        say(secret)
        warn(f"That is a {made.scope} token. It cannot be shown again.")


@tokens.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """Print their names."""
    with engine.Companion() as luna:
        found = luna.links.tokens.all()
    if as_json:
        for each in found:
            emit(asdict(each))
    elif found:
        table(
            ("Id", "Name", "Scope", "Made"),
            [(each.id, each.name, each.scope, each.created[:10]) for each in found],
        )
    else:
        warn("There are none. Make one with `luna tokens create`.")


@tokens.command("revoke")
def revoke_token(token: Which, as_json: AsJson = False) -> None:
    """It stops working at once."""
    with engine.Companion() as luna:
        gone = luna.links.tokens.revoke(token)
    report(as_json, f"Revoked {gone.name}.", id=gone.id, name=gone.name, revoked=True)
