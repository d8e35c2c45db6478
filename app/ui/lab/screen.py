"""The Lab screen: the experiments, the runs, and one run's results."""

from dataclasses import replace
from typing import Any

import flet as ft

from app.lab_runner import Going
from app.ui.lab.blind import BlindPage, rating_page
from app.ui.lab.figures import draw
from app.ui.lab.state import PAGE, Desk, Laboratory, Listed, Opened
from app.ui.models.state import Shelf
from app.ui.parts import (
    buttons,
    card,
    component,
    gutter,
    heading,
    menu,
    muted,
    page_of,
    problem,
    row_card,
    selectable,
    stack,
)
from app.ui.session import Layout
from engine import InputError
from engine.lab.blind import Blind
from engine.lab.experiment import Experiment
from engine.lab.lab import EXPERIMENTS, Wishes
from engine.lab.runs import Run

_BOXES = {
    # name: (its label, its hint)
    "text": ("Text to read", "Leave it empty to test the reader"),
    "trials": ("Trials", ""),
    "concepts": ("Concepts, with commas between", "The lab’s twelve"),
    "layer": ("Layer", "From the latest sweep"),
    "strength": ("Strength", "From the latest sweep"),
}


@component
def LabScreen(lab: Laboratory, desk: Desk, shelf: Shelf, layout: Layout) -> ft.Control:
    session = lab.session
    ft.use_effect(session.on(lab.refresh), [])
    if desk.page == "blind" and desk.sealed:
        return BlindPage(lab, desk.sealed, desk.waiting, layout, key="blind")
    if desk.page == "rating" and desk.rating and desk.opened:
        return ft.Container(rating_page(lab, desk.opened.run, desk.rating, layout), expand=True, key="rating")
    if desk.page == "result" and desk.opened:
        return ft.Container(_result(lab, desk.opened, layout), expand=True, key="result")
    going, model = desk.going, shelf.current.title if shelf.current else "a model on this device"
    running = going if going and going.running else None
    return page_of(
        "Lab",
        layout.body_width,
        [
            muted(
                f"Experiments on {model}. They never touch her memory, and nothing is executed or sent.", 14
            ),
            *(_experiment(lab, each) for each in EXPERIMENTS.values()),
            heading("Runs") if desk.runs else None,
            *(_listed(lab, each) for each in desk.runs if not running or each.run.id != running.run),
            buttons(ft.TextButton("Show more", on_click=session.on(lab.refresh, PAGE)))
            if desk.more
            else None,
        ],
        above=[_progress(lab, running)]
        if running
        else [problem(going.error)]
        if going and going.error
        else [],
        back=session.on(session.go, "insights"),
    )


def _progress(lab: Laboratory, going: Going) -> ft.Control:
    now = going.progress
    words = stack(
        [
            ft.ProgressBar(now.done / now.total if now and now.done else None, border_radius=2),
            muted(f"{now.doing}: {now.done:,} of {now.total:,}" if now else "Starting…"),
        ]
    )
    words.expand = True
    return card(ft.Row([words, ft.TextButton("Stop", on_click=lab.session.on(lab.runner.stop), height=48)]))


def _experiment(lab: Laboratory, experiment: type[Experiment]) -> ft.Control:
    return ft.ListTile(
        ft.Text(experiment.title, size=16),
        muted(experiment.about),
        trailing=ft.Icon(ft.Icons.PLAY_ARROW_OUTLINED, color=ft.Colors.PRIMARY),
        on_click=lab.session.on(_ask, lab, experiment),
        bgcolor=ft.Colors.SURFACE_CONTAINER_LOW,
        shape=ft.RoundedRectangleBorder(radius=16),
    )


def _ask(lab: Laboratory, experiment: type[Experiment]) -> None:
    boxes = {
        name: ft.TextField(
            str(experiment.trials) if name == "trials" else "",
            label=experiment.unit if name == "trials" else label,
            helper=hint or None,
            multiline=name == "text",
            max_lines=4 if name == "text" else 1,
        )
        for name, (label, hint) in _BOXES.items()
        if name in experiment.uses
    }

    async def start() -> None:
        typed = {name: box.value.strip() for name, box in boxes.items() if box.value.strip()}
        await lab.start(
            experiment.name, replace(Wishes(), **{name: _read(name, typed[name]) for name in typed})
        )

    lab.session.dialog(experiment.title, [muted(experiment.about, 14), *boxes.values()], "Start", start)


def _read(name: str, typed: str) -> Any:
    if name == "text":
        return typed
    if name == "concepts":
        return [each for each in typed.split(",") if each.strip()]
    try:
        return float(typed.replace(",", ".")) if name == "strength" else int(typed)
    except ValueError:
        kind = "a number" if name == "strength" else "a whole number"
        raise InputError(f"{_BOXES[name][0]} should be {kind}, not {typed[:30]!r}.") from None


def _listed(lab: Laboratory, listed: Listed) -> ft.Control:
    run, on = listed.run, lab.session.on
    status = muted(listed.status)
    status.max_lines, status.overflow = 2, ft.TextOverflow.ELLIPSIS
    verb, action = ("Results", lab.open) if listed.finished else ("Resume", lab.resume)
    return row_card(
        None,
        [ft.Text(listed.title, size=16), muted(_about(run), 12), status],
        menu(f"Options for {run.id}", [(ft.Icons.DELETE_OUTLINE, "Erase", on(_erase, lab, run))]),
        [ft.TextButton(verb, on_click=on(action, run), height=48)],
    )


def _about(run: Run) -> str:
    return f"{run.id} · {run.about['model']['name']} · {run.about['started'][:10]}"


def _erase(lab: Laboratory, run: Run) -> None:
    about = ft.Text("Its trials and its report go for good.")
    lab.session.dialog(f"Erase {run.id}?", [about], "Erase", lambda: lab.erase(run))


def _result(lab: Laboratory, opened: Opened, layout: Layout) -> ft.Control:
    run, on = opened.run, lab.session.on
    inside = layout.body_width - 2 * gutter(layout.body_width) - 32
    settings = (
        f"{name} {value}" for name, value in run.about["settings"].items() if isinstance(value, int | float)
    )
    return page_of(
        opened.title,
        layout.body_width,
        [
            selectable(f"“{run.setup.text}”", 14, ft.Colors.ON_SURFACE_VARIANT) if run.setup.text else None,
            selectable(opened.verdict, 16),
            buttons(
                ft.FilledButton("Rate the replies", on_click=on(lab.rate, run)) if opened.to_rate else None,
                ft.FilledButton("Another session", on_click=on(lab.resume, run))
                if run.experiment == Blind.name
                else None,
                ft.TextButton("Open the report", ft.Icons.OPEN_IN_NEW, on_click=on(lab.open_report, run)),
            ),
            *(draw(each, inside) for each in opened.figures),
            muted(
                f"{_about(run)} · {', '.join(settings)} · model SHA-256 {run.about['model']['sha256'][:12]}…",
                12,
            ),
        ],
        back=on(lab.home),
    )
