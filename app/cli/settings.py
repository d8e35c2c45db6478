"""`luna settings`."""

from typing import Annotated

import typer

from app.cli.terminal import AsJson, emit, table
from engine.behaviour import Behaviour
from engine.paths import Paths
from engine.switches import SWITCHES


def settings(
    name: Annotated[str | None, typer.Argument(help=", ".join(SWITCHES))] = None,
    value: Annotated[str | None, typer.Argument(help="Its new value.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show or change how she behaves on this device."""
    from engine.settings import Settings

    behaviour = Behaviour(Settings(Paths.find().settings))
    if (name, value) == ("vectors", "vss"):
        from engine.search.vectors import VssVectors

        VssVectors()  # which says why, if it cannot be used here
    if name and value:
        behaviour.set(name, value)
    chosen = {each: behaviour.get(each) for each in ([name] if name else SWITCHES)}
    if as_json:
        for each, choice in chosen.items():
            emit({"name": each, "value": choice, "choices": list(SWITCHES[each].choices)})
    else:
        rows = [
            (each, choice, SWITCHES[each].meaning(choice), SWITCHES[each].options)
            for each, choice in chosen.items()
        ]
        table(("Setting", "Is", "Which means", "Can be"), rows)
