"""`luna projects`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import engine
from app.cli.terminal import AsJson, Yes, command_group, confirm_erasure, emit, say, table, warn

if TYPE_CHECKING:
    from engine import Companion, Project

commands = command_group("What you are working on. She keeps each in mind until it is done.")
Which = Annotated[str, typer.Argument(metavar="NAME|ID", help="Its name, its id or the start of its id.")]


def _show(luna: "Companion", project: "Project", as_json: bool) -> None:
    if as_json:
        emit(asdict(project) | {"notes": list(map(asdict, luna.projects.trials(project.id)))})
    else:
        say(luna.tools.projects.describe(project, None))


@commands.command()
def add(
    name: str,
    goal: Annotated[str, typer.Option(metavar="TEXT")] = "",
    next_step: Annotated[str, typer.Option(metavar="TEXT")] = "",
    as_json: AsJson = False,
) -> None:
    """Start one."""
    with engine.Companion() as luna:
        _show(luna, luna.projects.add(name, goal, next_step), as_json)


@commands.command("list")
def list_(as_json: AsJson = False) -> None:
    """Print them all, the last changed first."""
    with engine.Companion() as luna:
        projects = luna.projects.all()
        if as_json:
            for project in projects:
                _show(luna, project, as_json)
        elif projects:
            rows = [(each.id[:8], each.name, each.status, each.goal, each.next_step) for each in projects]
            table(("Id", "Project", "Status", "Goal", "Next step"), rows)
        else:
            warn('There are none. Try: luna projects add "Garden shed" --goal "Build it by June"')


@commands.command()
def show(project: Which, as_json: AsJson = False) -> None:
    """Print one, with what was tried and found."""
    with engine.Companion() as luna:
        _show(luna, luna.projects.get(project), as_json)


@commands.command()
def update(
    project: Which,
    name: Annotated[str | None, typer.Option(metavar="TEXT")] = None,
    goal: Annotated[str | None, typer.Option(metavar="TEXT")] = None,
    next_step: Annotated[str | None, typer.Option(metavar="TEXT")] = None,
    status: Annotated[Literal["active", "paused", "done"] | None, typer.Option()] = None,
    tried: Annotated[str, typer.Option(metavar="TEXT", help="Note something that was tried.")] = "",
    found: Annotated[str, typer.Option(metavar="TEXT", help="Note what was found.")] = "",
    as_json: AsJson = False,
) -> None:
    """Change it, or add to its notes."""
    if {name, goal, next_step, status} == {None} and not (tried or found):
        raise typer.BadParameter("Say what to change, such as --next-step or --status.")
    with engine.Companion() as luna:
        changed = luna.projects.change(project, name=name, goal=goal, next_step=next_step, status=status)
        if tried or found:
            luna.projects.note(changed.id, tried, found)
        _show(luna, changed, as_json)


@commands.command()
def erase(project: Which, yes: Yes = False, as_json: AsJson = False) -> None:
    """Remove it from the disk for good. Chats about it keep their messages."""
    with engine.Companion() as luna:
        found = luna.projects.get(project)
        confirm_erasure(luna, yes, f"the project “{found.name}”")
        luna.projects.erase(found.id)
    if as_json:
        emit({"id": found.id, "erased": True})
    else:
        say("Erased.")
