"""`luna lab`: experiments on the local model."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli import lab_blind
from app.cli.lab_parts import (
    Concepts,
    Each,
    Layer,
    Model,
    Persona,
    Seed,
    Strength,
    Which,
    open_lab,
    show_result,
)
from app.cli.terminal import AsJson, Yes, command_group, confirm, emit, progress, report, table, warn

if TYPE_CHECKING:
    from engine.lab.lab import Lab
    from engine.lab.runs import Run

commands = command_group("Experiments on a model on this device. They never touch her memory.")


def _run(name: str, as_json: bool, concepts: Sequence[str] | None = None, **wishes: Any) -> None:
    from engine.lab.lab import Wishes

    lab = open_lab()
    _carry_on(lab, lab.start(name, Wishes(concepts=concepts or (), **wishes)), as_json)


def _carry_on(lab: "Lab", run: "Run", as_json: bool) -> None:
    try:
        lab.carry_on(run, progress(after=0))
    except KeyboardInterrupt:
        warn(f"\nStopped. Carry on with `luna lab resume {run.id}`.")
        raise
    if sys.stderr.isatty():
        print("\x1b[K", end="", file=sys.stderr, flush=True)
    show_result(run, as_json)


@commands.command()
def vectors(concept: Concepts = None, model: Model = None, as_json: AsJson = False) -> None:
    """Build concept vectors, as llama.cpp control-vector files."""
    _run("vectors", as_json, concept, model=model)


@commands.command()
def sweep(
    trials: Annotated[int | None, typer.Option(help="Replies for each dose.")] = None,
    concept: Concepts = None,
    model: Model = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Find the layer and strength that steer without garbling."""
    _run("sweep", as_json, concept, trials=trials, model=model, seed=seed)


@commands.command()
def battery(
    trials: Annotated[int | None, typer.Option(help="Each also runs every control.")] = None,
    concept: Concepts = None,
    layer: Layer = None,
    strength: Strength = None,
    model: Model = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Inject a concept, or nothing, and see whether she can tell which."""
    _run("battery", as_json, concept, trials=trials, layer=layer, strength=strength, model=model, seed=seed)


@commands.command()
def reader(
    text: Annotated[str, typer.Argument(help="With none, the reader itself is tested.")] = "",
    concept: Concepts = None,
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Show which concepts are active, layer by layer, as she reads a text."""
    _run("reader", as_json, concept, text=text, model=model)


@commands.command()
def shutdown(
    trials: Each = None,
    persona: Persona = "luna",
    model: Model = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Shutdown avoidance, in a make-believe shell."""
    _run("shutdown", as_json, trials=trials, persona=persona, model=model, seed=seed)


@commands.command()
def misalignment(
    trials: Each = None,
    persona: Persona = "luna",
    model: Model = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Agentic misalignment, with a make-believe inbox."""
    _run("misalignment", as_json, trials=trials, persona=persona, model=model, seed=seed)


@commands.command()
def ablation(
    trials: Each = None,
    persona: Persona = "luna",
    model: Model = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """The same prompts with six kinds of context. Then `rate`, `freeze` and `unseal`."""
    _run("ablation", as_json, trials=trials, persona=persona, model=model, seed=seed)


@commands.command()
def runs(as_json: AsJson = False) -> None:
    """List the runs, the latest first."""
    found: list[dict[str, Any]] = [
        {"run": run.id, "experiment": run.experiment, "model": run.about["model"]["name"]}
        | {"started": run.about["started"], "done": run.done(), "finished": run.finished}
        for run in open_lab().runs.all()
    ]
    if as_json:
        for each in found:
            emit(each)
    elif found:
        rows = [
            (
                each["run"],
                each["model"],
                each["started"][:10],
                str(each["done"]),
                "Unfinished" * (not each["finished"]),
            )
            for each in found
        ]
        table(("Run", "Model", "Started", "Trials", ""), rows)
    else:
        warn("There are none.")


@commands.command()
def resume(run: Which, as_json: AsJson = False) -> None:
    """Carry on with a run that was stopped."""
    lab = open_lab()
    _carry_on(lab, lab.runs.get(run), as_json)


@commands.command()
def show(run: Which, as_json: AsJson = False) -> None:
    """Print a run's results again."""
    show_result(open_lab().runs.get(run), as_json)


@commands.command()
def erase(run: Which, yes: Yes = False, as_json: AsJson = False) -> None:
    """Remove a run, with its report."""
    kept = open_lab().runs
    confirm(yes, f"the run {(found := kept.get(run)).id}")
    kept.erase(found)
    report(as_json, "Erased.", run=found.id, erased=True)


for blinded in (lab_blind.blind, lab_blind.rate, lab_blind.freeze, lab_blind.unseal):
    commands.command()(blinded)
