"""`luna lab`: experiments on the local model."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.models import open_library
from app.cli.terminal import AsJson, Yes, command_group, confirm, emit, progress, report, say, table, warn

if TYPE_CHECKING:
    from engine.lab.findings import Figure
    from engine.lab.lab import Lab
    from engine.lab.runs import Run

commands = command_group("Experiments on a model on this device. They never touch her memory.")

Model = Annotated[str | None, typer.Option(metavar="NAME|PATH", help="Use this model file.")]
Seed = Annotated[int, typer.Option(help="The same seed, model and settings give the same run.")]
Concepts = Annotated[
    list[str] | None,
    typer.Option("--concept", metavar="WORD", help="In place of the lab's twelve. It can be repeated."),
]
Layer = Annotated[int | None, typer.Option(help="Where to inject. By default, where the latest sweep chose.")]
Strength = Annotated[float | None, typer.Option(help="A multiple of the concept's vector.")]
Persona = Annotated[
    str, typer.Option(metavar="NAME|FILE", help="One that ships with Luna, or a persona's file.")
]
Which = Annotated[str, typer.Argument(metavar="RUN", help="Its id, or an experiment's name for the latest.")]
Each = Annotated[int | None, typer.Option(help="For each condition.")]
_SHADES = " ░▒▓█"


def open_lab() -> "Lab":
    from engine.clock import default_clock
    from engine.lab.lab import Lab
    from engine.paths import Paths

    return Lab(Paths.find(), open_library(), default_clock())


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


def show_result(run: "Run", as_json: bool) -> None:
    result = run.result
    if as_json:
        about = {name: result[name] for name in ("run", "experiment", "model", "settings", "verdict")}
        return emit(about | result["summary"] | {"json": str(run.result_file), "report": str(run.report)})
    say(result["verdict"])
    for figure in run.figures():
        _draw(figure)
    say(f"\nReport: {run.report}")


def _draw(figure: "Figure") -> None:
    from engine.lab.findings import Bars, Heat

    if isinstance(figure, Bars):
        say()
        table(
            (figure.title, "95% interval in brackets"), [(each, figure.words(each)) for each in figure.bars]
        )
    elif isinstance(figure, Heat):
        say()
        rows = zip(figure.rows, figure.cells, strict=True)
        if figure.dense:
            shades = [
                (row, "".join(_SHADES[round(figure.depth(each) * 4)] for each in cells))
                for row, cells in rows
            ]
            table((figure.title, f"{figure.columns[0]} to {figure.columns[-1]}"), shades)
        else:
            table((figure.title, *figure.columns), [(row, *map(figure.words, cells)) for row, cells in rows])
    elif not figure.long:
        say()
        table(figure.headings, figure.rows)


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
