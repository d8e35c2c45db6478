"""`luna calibrate`."""

from typing import Annotated

import typer

import engine
from app.cli.ask import ModelChoice
from app.cli.terminal import AsJson, progress, report, warn


def calibrate(
    model: ModelChoice = None,
    questions: Annotated[int, typer.Option(help="How many to ask, from 40 to 400.")] = 200,
    as_json: AsJson = False,
) -> None:
    """Fit `risk` to a model, by asking it questions with known answers. Run it again to resume."""
    from engine.models.library import on_desktop

    with engine.Companion() as luna:
        if on_desktop(model) is not None or (not model and luna.desktop.thinking != "device"):
            own = luna.models.current()
            if model or not own:
                raise engine.InputError(
                    "Calibrate the desktop's model on the desktop. This device then uses that."
                )
            warn(f"This fits {own.title}, on this device. Calibrate the desktop's model on the desktop.")
        title = luna.models.for_chat(model).title
        fit = luna.calibration.run(model, questions, progress(0))
    words = f"{title} is calibrated, on {fit.questions} questions. {fit.words()}"
    report(as_json, words, questions=fit.questions, auroc=fit.auroc, calibration_error=fit.calibration_error)
