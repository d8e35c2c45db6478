"""What the commands of `luna lab` share: their options, and printing a result."""

from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.models import open_library
from app.cli.terminal import emit, say, table

if TYPE_CHECKING:
    from engine.lab.findings import Figure
    from engine.lab.lab import Lab
    from engine.lab.runs import Run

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
