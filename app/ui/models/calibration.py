"""The card that says how far her estimates can be trusted on this model, and calibrates it."""

import asyncio

import flet as ft

from app.calibrating import Calibration
from app.ui.models.state import Models, Shelf
from app.ui.parts import buttons, card, muted, problem, stack
from engine.calibration.calibrate import USUAL
from engine.models.library import Model


def calibration_card(models: Models, shelf: Shelf) -> ft.Control | None:
    if not (shelf.current and shelf.fit) or models.session.luna.is_guest:
        return None
    model, fit = shelf.current, shelf.fit
    run = shelf.calibration if shelf.calibration and shelf.calibration.model == model.name else None
    about = (
        f"Only roughly, with {model.title}. Calibrating fits her estimates to it."
        if fit.rough
        else f"Fitted to {model.title}, on {fit.questions} questions. {fit.words()}"
    )
    label = "Resume calibrating" if shelf.asked else "Calibrate" if fit.rough else "Calibrate again"
    kind = ft.FilledTonalButton if fit.rough or shelf.asked else ft.TextButton
    start = kind(label, ft.Icons.SPEED, on_click=models.session.on(_ask, models, model))
    return card(
        ft.Text("Knowing when she is wrong", size=17),
        muted(about, 14),
        problem(run.error) if run and run.error else None,
        _progress(models, run) if run and run.running else buttons(start),
    )


def _ask(models: Models, model: Model) -> None:
    has_battery = models.session.system.battery() is not None
    charging = ft.Checkbox("Only while charging", value=has_battery, visible=has_battery)
    about = (
        f"She puts {USUAL} quiz questions to {model.title}, and learns what its wrong answers look like. "
        "It can take half an hour. You can chat meanwhile, and pause at any time."
    )
    models.session.dialog(
        "Calibrate this model?",
        [ft.Text(about), charging],
        "Start",
        lambda: asyncio.to_thread(models.calibrating.start, model.name, only_charging=bool(charging.value)),
    )


def _progress(models: Models, run: Calibration) -> ft.Control:
    now = run.progress
    said = f"Question {now.done + 1} of {now.total}" if now else "Starting…"
    words = stack(
        [
            ft.ProgressBar(now.done / now.total if now else None, border_radius=2),
            muted(f"{said}, once it is charging" if run.waiting else said),
        ]
    )
    words.expand = True
    return ft.Row(
        [words, ft.TextButton("Pause", on_click=models.session.on(models.calibrating.pause), height=48)]
    )
