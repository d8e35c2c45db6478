"""`luna personas` and `luna personality`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import engine
from app.cli.terminal import AsJson, Yes, command_group, confirm_erasure, emit, report, table

if TYPE_CHECKING:
    from engine.persona.persona import Persona

commands = command_group("Who answers: Luna, another character, or a plain task.")


def _record(luna: "engine.Companion", persona: "Persona") -> dict[str, Any]:
    in_use, own = persona.name == luna.personas.get().name, luna.personas.is_own(persona.name)
    return {"name": persona.name, "in_use": in_use, "own": own, **persona.as_table()}


@commands.command("list")
def list_(as_json: AsJson = False) -> None:
    """Print them all."""
    with engine.Companion() as luna:
        records = [_record(luna, each) for each in luna.personas.all()]
    if as_json:
        for each in records:
            emit(each)
    else:
        table(
            ("Name", "", "About"),
            [(each["name"], "in use" * each["in_use"], each["about"]) for each in records],
        )


@commands.command()
def show(name: str, as_json: AsJson = False) -> None:
    """Print one whole."""
    with engine.Companion() as luna:
        record = _record(luna, luna.personas.get(name))
    shown = {name: value for name, value in record.items() if name != "picture"}
    report(as_json, json.dumps(shown, indent=2, ensure_ascii=False), **record)


@commands.command()
def use(name: str, as_json: AsJson = False) -> None:
    """Make it the one that answers on this device."""
    with engine.Companion() as luna:
        chosen = luna.personas.use(name)
        report(as_json, f"{chosen.title} answers from now on.", **_record(luna, chosen))


@commands.command()
def add(
    file: Annotated[
        Path,
        typer.Argument(
            help="TOML, a character card as JSON or PNG, or a .md or .txt file that is all prompt."
        ),
    ],
    replace: Annotated[
        bool, typer.Option("--replace", help="Take the place of one with that title.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Add your own from a file."""
    with engine.Companion() as luna:
        made = luna.personas.add(file, replace=replace)
        report(as_json, f"Added. Try: luna chat --persona {made.name}", **_record(luna, made))


@commands.command()
def erase(name: str, yes: Yes = False, as_json: AsJson = False) -> None:
    """Remove one of your own for good."""
    with engine.Companion() as luna:
        found = luna.personas.get(name)
        confirm_erasure(luna, yes, f"the persona “{found.title}”")
        luna.personas.erase(found.name)
    report(as_json, "Erased.", name=found.name, erased=True)


def personality(
    trait: Annotated[
        str | None, typer.Argument(help="humour, formality, warmth, verbosity or curiosity")
    ] = None,
    value: Annotated[float | None, typer.Argument(help="From 0 to 1.")] = None,
    lock: Annotated[
        bool | None, typer.Option("--lock/--unlock", help="A locked trait does not drift.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show or set her traits."""
    from engine.persona.personality import manner_of

    if (trait is None) != (value is None and lock is None):
        raise typer.BadParameter(
            "Give a trait and its new value, --lock or --unlock. Or give nothing, to see them."
        )
    with engine.Companion() as luna:
        traits = luna.personality.set(
            {trait: value} if trait and value is not None else {},
            {trait: lock} if trait and lock is not None else {},
        )
    if as_json:
        for name, each in traits.items():
            emit({"name": name, **asdict(each)})
    else:
        rows = [
            (name, f"{each.value:.2f}", "locked" * each.locked, manner_of(name, each.value))
            for name, each in traits.items()
        ]
        table(("Trait", "Is", "", "She is told"), rows)
