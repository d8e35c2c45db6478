"""`luna reflect`, `luna ping`, and the lists of what she has learned."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

import engine
from app.cli.terminal import AsJson, Yes, command_group, confirm_erasure, emit, progress, report, table, warn

if TYPE_CHECKING:
    from engine.memory.learned import Learned

Which = Annotated[str, typer.Argument(metavar="ID", help="Its id, or the start of it.")]


def reflect(as_json: AsJson = False) -> None:
    """Finish reading for facts, draw lessons, note chats that have ended, and tidy the facts."""
    with engine.Companion() as luna:
        made = luna.reflection.run(on_progress=progress())
        luna.index.wait(["fact", "episode"])
    report(as_json, made.words(), **asdict(made))


def ping(as_json: AsJson = False) -> None:
    """Have her consider, once, whether to write to you."""
    with engine.Companion() as luna:
        done = luna.reflection.ping()
    text = done.message.text if done.message else None
    words = f"She thought: {done.thought}\n" * bool(done.thought) + (
        f"She wrote: {text}" if text else f"Held. {done.held}"
    )
    report(
        as_json,
        words,
        thought=done.thought or None,
        decision="send" if text else "hold",
        reason=done.held or None,
        message=text,
    )


def group(name: str, about: str, *, editable: bool = True) -> typer.Typer:
    """`name` is the Companion's attribute."""
    commands = command_group(about)

    def kept(luna: "engine.Companion") -> "Learned[Any]":
        found: Learned[Any] = getattr(luna, name)
        return found

    @commands.command("list")
    def list_(as_json: AsJson = False) -> None:
        """Print them all, the latest first."""
        with engine.Companion() as luna:
            items = kept(luna).all()
        if as_json:
            for each in items:
                emit(asdict(each))
        elif items:
            rows = [
                (each.id[:8], each.time[:10], each.text, getattr(each, "held", "" if each.on else "Off"))
                for each in items
            ]
            table(("Id", "Day", "Text", ""), rows)
        else:
            warn("There are none.")

    def edit(item: Which, text: str, as_json: AsJson = False) -> None:
        """Reword one."""
        with engine.Companion() as luna:
            report(as_json, "Changed.", **asdict(kept(luna).edit(item, text)))

    def on(item: Which, as_json: AsJson = False) -> None:
        """Let her use one."""
        with engine.Companion() as luna:
            report(as_json, "It is on.", **asdict(kept(luna).switch(item, True)))

    def off(item: Which, as_json: AsJson = False) -> None:
        """Keep one out of her prompt."""
        with engine.Companion() as luna:
            report(as_json, "It is off.", **asdict(kept(luna).switch(item, False)))

    for command in (edit, on, off) if editable else ():
        commands.command()(command)

    @commands.command()
    def erase(item: Which, yes: Yes = False, as_json: AsJson = False) -> None:
        """Remove one from the disk for good."""
        with engine.Companion() as luna:
            found = kept(luna).get(item)
            confirm_erasure(luna, yes, f"the {kept(luna).kind} “{found.text}”")
            kept(luna).erase(found.id)
        report(as_json, "Erased.", id=found.id, erased=True)

    return commands


lessons = group("lessons", "What she has learned from her bad replies.")
episodes = group("episodes", "Her notes on past chats.")
recipes = group("recipes", "Steps with tools that worked.")
thoughts = group("thoughts", "Each time that she considered writing first.", editable=False)
