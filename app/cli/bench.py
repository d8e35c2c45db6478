"""`luna bench`."""

import shutil
from dataclasses import asdict
from typing import Annotated

import typer

from app.cli.ask import ModelChoice
from app.cli.models import open_library
from app.cli.terminal import AsJson, emit, say, warn

PARTS = ("speed", "writing", "chat", "hybrid")


def bench(
    model: ModelChoice = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="|".join(PARTS), help="Run this part alone. It can be repeated."),
    ] = None,
    rounds: Annotated[int, typer.Option(min=1, max=100, help="Timed replies from each contender.")] = 15,
    turns: Annotated[int, typer.Option(min=2, max=1000, help="The length of the chats.")] = 50,
    server: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="llama-server, to measure too. By default, one on PATH."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure Luna on this machine, beside llama-cpp-python and llama-server. Her memory is not touched."""
    if unknown := set(only or ()) - set(PARTS):
        raise typer.BadParameter(f"There is no part {unknown.pop()!r}. Choose from: {', '.join(PARTS)}.")
    if not (program := shutil.which(server or "llama-server")) and server:
        raise typer.BadParameter(f"There is no program at {server}.")
    from app.bench import chat, speed
    from app.bench.rig import Bench

    library = open_library()
    if (chosen := library.for_chat(model)).server:
        raise typer.BadParameter("It measures a model on this device, not a server. Name one with --model.")
    with Bench(library, chosen, program, warn) as run:
        warn(run.setting)
        parts = {
            "speed": lambda: speed.speed(run, rounds),
            "writing": lambda: speed.writing(run, rounds),
            "chat": lambda: chat.chat(run, turns),
            "hybrid": lambda: chat.hybrid(run, turns),
        }
        for part in PARTS:
            for result in parts[part]() if part in (only or PARTS) else ():
                if as_json:
                    emit(asdict(result))
                else:
                    verdict = "met" if result.met else "MISSED"
                    say(f"{result.summary}\n    Target: {result.target} ({verdict})")
