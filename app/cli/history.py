"""`luna history`: what has been said."""

from typing import Annotated, Literal

import typer

import engine
from app.cli.replies import summary
from app.cli.terminal import AsJson, command_group, emit, say, warn

commands = command_group("Read past turns.")


@commands.command("list")
def list_(
    conversation: Annotated[str | None, typer.Option(metavar="ID", help="Only this conversation.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print every turn, oldest first. Conversations in the bin are left out."""
    with engine.Companion() as luna:
        shown = None
        for turn in luna.history.turns(conversation):
            if as_json:
                emit(turn.to_dict())
                continue
            if turn.conversation != shown:
                shown = turn.conversation
                say(f"== {luna.conversations.get(shown).title} ({shown})\n")
            say(" · ".join(filter(None, [turn.time[:16].replace("T", " "), summary(turn)])))
            if turn.user:
                say(f"You: {turn.user}")
            say("(no reply)\n" if turn.finish == "unanswered" else f"Luna: {turn.reply}\n")
        if shown is None and not as_json:
            warn("Nothing has been said yet. Start with `luna chat`.")


@commands.command()
def mark(
    turn: Annotated[str, typer.Argument(metavar="ID")],
    verdict: Literal["right", "wrong", "none"],
    as_json: AsJson = False,
) -> None:
    """Mark a reply right or wrong."""
    with engine.Companion() as luna:
        luna.history.mark(turn, None if verdict == "none" else verdict)
        if as_json:
            emit(luna.history.turn(turn).to_dict())
