"""`luna pair`, `luna sync`, `luna export`, `luna import` and `luna conflicts`."""

import os
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

import engine
from app.cli.terminal import AsJson, Yes, command_group, emit, has_terminal, printable, progress, say, warn
from engine.files import typed_path
from engine.language.numbers import counted, listed

if TYPE_CHECKING:
    from engine import Companion

conflicts = command_group("What two devices edited apart. One value stands until you choose.")
File = Annotated[str, typer.Argument(metavar="FILE")]
Follow = Annotated[
    bool, typer.Option("--yes", help="Follow a large erasure from another device, without asking.")
]


def passphrase(*, twice: bool) -> str:
    if given := os.environ.get("LUNA_PASSPHRASE"):
        return given
    if not has_terminal():
        raise typer.BadParameter("With no terminal to ask on, give the passphrase in LUNA_PASSPHRASE.")
    from engine.sync.snapshots import check_passphrase

    typed = str(typer.prompt("Passphrase", hide_input=True, confirmation_prompt=twice, err=True))
    if twice:
        check_passphrase(typed)
    return typed


def erasure_words(kinds: dict[str, int]) -> str:
    return f"Another device has erased {listed([counted(count, kind) for kind, count in kinds.items()])}."


def _waits(luna: "Companion") -> engine.LunaError:
    return engine.LunaError(
        f"{erasure_words(luna.links.sync.mass_erasure())} Nothing syncs until you answer, with "
        "`luna devices erasure --erase` or `--keep`."
    )


def pair(
    where: Annotated[
        str, typer.Argument(metavar="LINK|ADDRESS", help="The desktop's link, in quotes, or its address.")
    ],
    code: Annotated[
        str | None, typer.Option(metavar="N", help="The 8 digits that go with an address.")
    ] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Pair this device with a desktop that is showing a code."""
    from engine.sync.pairing import is_link

    if not is_link(where) and not code:
        raise typer.BadParameter("Give the whole link, or an address with --code.")
    # A link can come from anywhere. A code was read off the desktop's own screen.
    asks = not yes and has_terminal()
    if not yes and not asks and is_link(where):
        raise typer.BadParameter(
            "Pairing shares everything that she remembers. Add --yes if that link is from your desktop."
        )
    with engine.Companion() as luna:
        before, pairing = luna.desktop.paired, luna.desktop.pair(where, code)
        question = (
            f"Is {pairing.name} ({pairing.address}) yours, and does it show the number {pairing.number}?"
        )
        if asks and not typer.confirm(printable(question), err=True):
            pairing.decline()
            raise typer.Exit(1)
        pairing.confirm()
        now = luna.desktop.required()
    if before and before.id != now.id:
        warn(f"That takes the place of {before.name}.")
    if as_json:
        emit({"id": now.id, "name": now.name, "address": now.addresses[0], "number": pairing.number})
    else:
        say(f"Paired with {now.name}. The app syncs by itself; here, run `luna sync`.")


def sync(yes: Follow = False, as_json: AsJson = False) -> None:
    """Exchange what is new with the paired desktop, and through the sync folder."""
    from engine.sync.reconcile import Synced

    with engine.Companion() as luna:
        links = luna.links
        done = links.sync.now(progress())
        if done.waiting == "here" and yes:
            links.sync.decide(keep=False)
            more = links.sync.now(progress())
            done = Synced(done.sent + more.sent, done.received + more.received, more.waiting)
        luna.index.wait(["fact", "note"], progress())
        if as_json:
            emit(asdict(done))
        else:
            say(f"Sent {counted(done.sent, 'change')}, and received {done.received:,}.")
        if apart := len(links.conflicts.all()):
            warn(
                f"{counted(apart, 'thing')} had been edited on two devices. See both values with `luna "
                "conflicts list`."
            )
        if done.waiting == "here":
            raise _waits(luna)
        if problems := links.sync.problems:
            raise engine.LunaError("\n".join(problems))


def export(file: File, as_json: AsJson = False) -> None:
    """Write everything that she remembers to an encrypted file, which `age -d` also opens."""
    secret = passphrase(twice=True)
    with engine.Companion() as luna:
        count = luna.links.snapshots.export_file(file, secret, progress())
    if as_json:
        emit({"path": str(typed_path(file)), "changes": count})
    else:
        say(f"Wrote {typed_path(file)}. Without the passphrase, nobody can open it.")


def import_(
    file: File,
    restore: Annotated[
        bool, typer.Option("--restore", help="Also bring back what has been erased since.")
    ] = False,
    yes: Follow = False,
    as_json: AsJson = False,
) -> None:
    """Merge a file from `luna export` with what she has."""
    secret = passphrase(twice=False)
    with engine.Companion() as luna:
        merged = luna.links.snapshots.import_file(file, secret, progress(), restore=restore)
        if merged.waiting and yes:
            luna.links.sync.decide(keep=False)
        luna.index.wait(["fact"], progress())
        if as_json:
            emit(asdict(merged) | {"waiting": merged.waiting and not yes})
        else:
            say(
                f"Took in {counted(merged.received, 'change')}."
                if merged.received
                else "It held nothing new."
            )
        if merged.erased and not restore:
            warn(
                "It also holds things that have been erased since. They stay erased, unless you add "
                "--restore."
            )
        if merged.waiting and not yes:
            raise _waits(luna)


@conflicts.command("list")
def list_(as_json: AsJson = False) -> None:
    """Print each with its values. The first is the one that stands."""
    with engine.Companion() as luna:
        found = luna.links.conflicts.all()
    for each in found:
        if as_json:
            emit(asdict(each))
        else:
            say(f"{each.id[:8]}  The {each.label} of the {each.kind} “{each.about}”:")
            say("\n".join(f"  {number}. {value or '(empty)'}" for number, value in enumerate(each.values, 1)))
    if not as_json:
        warn("Keep one with: luna conflicts choose ID NUMBER" if found else "There are none.")


@conflicts.command()
def choose(
    conflict: Annotated[str, typer.Argument(metavar="ID")],
    number: Annotated[int, typer.Argument(min=1, help="The value to keep, counting from 1.")],
    as_json: AsJson = False,
) -> None:
    """Keep one value, on every device."""
    with engine.Companion() as luna:
        chosen = luna.links.conflicts.choose(conflict, number - 1)
    if as_json:
        emit({"id": chosen.id, "value": chosen.values[number - 1]})
    else:
        say(f"Kept: {chosen.values[number - 1]}")
