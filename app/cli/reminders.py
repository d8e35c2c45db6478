"""`luna reminders`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import engine
from app.cli.terminal import AsJson, command_group, emit, table, warn

if TYPE_CHECKING:
    from engine import Companion, Reminder

commands = command_group(
    "Reminders, alarms and timers. They ring while the app, `luna chat` or `luna background` runs."
)
Id = Annotated[str, typer.Argument(metavar="ID", help="Its id, or the start of it.")]


def _show(luna: "Companion", reminders: "list[Reminder]", as_json: bool) -> None:
    if as_json:
        for each in reminders:
            emit(asdict(each))
    elif reminders:
        now = luna.clock()
        table(
            ("Id", "What", "When", "Status", "On" * any(each.devices for each in reminders)),
            [
                (each.id[:8], each.text, each.when(now), each.status, ", ".join(each.devices))
                for each in reminders
            ],
        )
    else:
        warn('There are none. Try: luna ask "remind me at 6pm to water the plants"')


@commands.command("list")
def list_(
    everything: Annotated[
        bool, typer.Option("--all", help="Add the last 1,000 that are done or cancelled.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Print those that are waiting or still to come, soonest first."""
    with engine.Companion() as luna:
        _show(luna, luna.reminders.open() + (luna.reminders.past(1000) if everything else []), as_json)


@commands.command()
def add(
    text: Annotated[str, typer.Argument(help="What it is for.")],
    when: Annotated[str, typer.Argument(help='An ISO time, or words such as "every Monday at 9am".')],
    sort: Annotated[Literal["reminder", "alarm", "timer"], typer.Option()] = "reminder",
    as_json: AsJson = False,
) -> None:
    """Set one."""
    with engine.Companion() as luna:
        _show(luna, [luna.reminders.add(text, when, sort)], as_json)


@commands.command()
def snooze(
    reminder: Id,
    minutes: Annotated[float, typer.Option(help="How long to put it off.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Put off its next ring."""
    with engine.Companion() as luna:
        _show(luna, [luna.reminders.snooze(reminder, minutes * 60)], as_json)


@commands.command()
def done(reminder: Id, as_json: AsJson = False) -> None:
    """Mark it done. One that repeats moves on to its next time."""
    with engine.Companion() as luna:
        _show(luna, [luna.reminders.dismiss(reminder)], as_json)


@commands.command()
def cancel(reminder: Id, as_json: AsJson = False) -> None:
    """Cancel it, repeats included."""
    with engine.Companion() as luna:
        _show(luna, [luna.reminders.cancel(reminder)], as_json)
