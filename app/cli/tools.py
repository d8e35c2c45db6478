"""`luna tools`: what she may use on this device."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

import engine
from app.cli.terminal import AsJson, command_group, emit, progress, report, say, table, warn

if TYPE_CHECKING:
    from app.device.plugins import Plugins
    from engine import Companion

commands = command_group("Web search, folders, plugins and approvals.")


@contextmanager
def with_plugins() -> "Iterator[tuple[Companion, Plugins]]":
    from app.device.plugins import Plugins

    with engine.Companion() as luna, closing(Plugins(luna)) as plugins:
        yield luna, plugins


@contextmanager
def for_talking(guest: bool) -> "Iterator[Companion]":
    """The user's Luna with her plugins, or a guest's if that is asked for or guest mode is on."""
    from app.device.current import this_system
    from app.device.plugins import Plugins
    from app.device.senses import sense_for

    with engine.Companion() as luna:
        if guest or luna.guest_mode.on:
            with luna.guest() as visitor:
                yield visitor
            return
        if luna.links.recovery.offer():
            warn("An earlier memory can be brought back. See `luna recover`.")
        with closing(Plugins(luna)) as plugins:
            sense_for(luna, this_system(), plugins.running)
            try:
                luna.index.wait(["fact", "episode", "note"], progress(after=2))
            except engine.StoreError as error:
                warn(f"Her search index is not up to date. {error}")
            yield luna
    if luna.backup.problem:
        warn(luna.backup.problem)


@commands.command("list")
def list_(as_json: AsJson = False) -> None:
    """Print the tools that a model is offered, and what is always allowed."""
    with with_plugins() as (luna, _):
        specs = [tool.spec for tool in luna.tools.offered().values()]
        if as_json:
            for spec in specs:
                emit(vars(spec))
            return
        table(("Tool", "Does"), [(spec.name, spec.description) for spec in specs])
        for what in luna.tools.always_allowed().values():
            say(f"Always allowed: {what}")


@commands.command()
def search(
    where: Annotated[
        str,
        typer.Argument(metavar="off|ENGINE|URL", help="duckduckgo, brave, mojeek, wikipedia, or a SearXNG."),
    ],
    as_json: AsJson = False,
) -> None:
    """Switch web search on or off."""
    with engine.Companion() as luna:
        luna.tools.web.use(where)
        chosen = luna.tools.web.engine
        report(
            as_json, f"Searches go to {chosen}." if chosen else "Web search is off.", engine=chosen or None
        )


@commands.command()
def grant(folder: str, as_json: AsJson = False) -> None:
    """Let her read files in a folder, and edit them with your approval."""
    with engine.Companion() as luna:
        path = luna.tools.files.grant(folder)
        report(as_json, f"Luna may use {path}.", path=str(path))


@commands.command()
def revoke(folder: str, as_json: AsJson = False) -> None:
    """Take a folder back."""
    with engine.Companion() as luna:
        luna.tools.files.revoke(folder)
        report(as_json, f"Luna may no longer use {folder}.", path=folder)


@commands.command()
def add(
    name: str,
    command: Annotated[str, typer.Argument(help="What starts the MCP server, in quotes, or its address.")],
    as_json: AsJson = False,
) -> None:
    """Add a plugin. It is started once now, to ask what it offers."""
    with with_plugins() as (_, plugins):
        tools = [tool for tool, on in plugins.add(name, command).tools.items() if on]
        report(as_json, f"Added {name}: {', '.join(tools)}.", name=name, tools=tools)


@commands.command()
def remove(name: str, as_json: AsJson = False) -> None:
    """Remove a plugin."""
    with with_plugins() as (_, plugins):
        plugins.remove(name)
        report(as_json, f"Removed {name}.", name=name)


@commands.command("ask-again")
def ask_again(as_json: AsJson = False) -> None:
    """Forget every "always" that you have given."""
    with engine.Companion() as luna:
        scopes = list(luna.tools.always_allowed())
        for scope in scopes:
            luna.tools.ask_again(scope)
        report(as_json, "She will ask each time.", forgotten=scopes)
