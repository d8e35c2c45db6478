"""`luna history`: what has been said."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

import typer

import engine
from app.cli.replies import summary
from app.cli.searching import Limit, Query, search_each
from app.cli.terminal import AsJson, command_group, emit, progress, report, say, warn
from engine.files import typed_path
from engine.language.numbers import counted
from engine.language.words import shortened

commands = command_group("Read, search, import and export past turns.")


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
            say(" · ".join(filter(None, [turn.time[:16].replace("T", " "), summary(turn, luna.device_name)])))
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


@commands.command()
def search(query: Query, limit: Limit = 10, as_json: AsJson = False) -> None:
    """Find messages, each with those on either side."""

    def find(luna: "engine.Companion", text: str) -> list[dict[str, Any]]:
        return [
            {
                name: getattr(each.message, name)
                for name in ("id", "conversation", "role", "text", "time", "ref")
            }
            | {"before": each.before and each.before.text, "after": each.after and each.after.text}
            for each in luna.archive.search(text, limit)
        ]

    def worded(hit: dict[str, Any]) -> str:
        who = "You" if hit["role"] == "user" else "Luna"
        before, after = (
            f"    {shortened(hit[side], 150)}\n" if hit[side] else "" for side in ("before", "after")
        )
        return (
            f"{hit['time'][:16].replace('T', ' ')}\n{before}  > {who}: {shortened(hit['text'], 600)}\n{after}"
        )

    search_each("message", query, find, worded, as_json)


@commands.command("import")
def import_(
    file: Annotated[
        str, typer.Argument(help="Luna's JSON lines, or ChatGPT's or Claude's export: the zip or its JSON.")
    ],
    learn: Annotated[
        bool, typer.Option("--learn", help="Have her read imported chats for facts, as luna reflect runs.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Add conversations from a file. What she already has is skipped."""
    with engine.Companion() as luna:
        done = luna.transfer.import_file(file, progress())
        luna.index.wait(["message"], progress())
        if learn:
            luna.learn_from_imports()
    if as_json:
        emit(asdict(done))
    else:
        had = f" She already had {done.skipped:,}." * bool(done.skipped)
        say(
            f"Imported {counted(done.messages, 'message')} in "
            f"{counted(done.conversations, 'conversation')}.{had}"
        )


@commands.command()
def export(
    file: Annotated[str, typer.Argument(help="Its ending chooses the form: .md, .json or .jsonl.")],
    conversation: Annotated[str | None, typer.Option(metavar="ID", help="Only this conversation.")] = None,
    forgotten: Annotated[
        bool, typer.Option("--forgotten", help="Include the turns that hold forgotten facts.")
    ] = False,
    training: Annotated[
        bool, typer.Option("--training", help="Only her good turns, with their context, in chat format.")
    ] = False,
    layered: Annotated[
        bool, typer.Option("--layered", help="With --training, have the model rewrite each answer in layers.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write conversations to a file, unencrypted. Those in the bin are left out."""
    if forgotten if training else layered:
        raise typer.BadParameter("--layered goes with --training, and --forgotten does not.")
    with engine.Companion() as luna:
        if training:
            done = luna.training.export_file(file, conversation, layered=layered, on_progress=progress())
            dropped = f" Dropped {counted(done.dropped, 'rewrite')}." * bool(done.dropped)
            return report(
                as_json,
                f"Wrote {counted(done.turns, 'turn')} to {file}.{dropped}",
                path=str(typed_path(file)),
                turns=done.turns,
                dropped=done.dropped,
            )
        path = luna.transfer.export_file(file, conversation, forgotten=forgotten)
    if as_json:
        emit({"path": str(path)})
    else:
        say(f"Wrote {path}.")
