"""Finding a model on Hugging Face, and choosing one of its sizes."""

import asyncio
from contextlib import suppress

import flet as ft

from app.ui.models.state import Models
from app.ui.parts import muted, stack
from app.ui.paths import secret_box
from engine import InputError
from engine.files import size_text
from engine.models.library import Model


def find_on_hub(models: Models) -> None:
    name = ft.TextField(
        label="Name or address",
        hint_text="unsloth/Qwen3.5-2B-GGUF",
        autofocus=True,
        margin=ft.Margin.only(top=6),
    )
    token = secret_box("Token, if it is gated")

    async def find() -> None:
        offered = await asyncio.to_thread(models.library.offered_on_hub, name.value, token.value)
        problems = await asyncio.to_thread(lambda: list(map(models.library.problem, offered)))
        usual = None
        with suppress(InputError):  # the address names several, or none of these
            usual = await asyncio.to_thread(models.library.usual_among, offered, name.value)
        _choose(models, list(zip(offered, problems, strict=True)), usual)

    about = muted(
        "Any repository of GGUF files. Luna asks the hub what it holds, and sends nothing of yours."
    )
    name.on_submit = models.session.dialog("Find on Hugging Face", [name, token, about], "Find", find)
    name.update()


def _choose(models: Models, offered: list[tuple[Model, str | None]], usual: Model | None) -> None:
    kinds = [model.entry.quantisation for model, _ in offered if model.entry]
    choices = [
        ft.Radio(
            value=model.name,
            label=f"{kind if kinds.count(kind) == 1 else model.title} · {size_text(model.bytes)} · "
            + ("installed" if model.installed else "too big" if problem else "fits"),
            disabled=bool(problem) or model.installed,
            height=48,
        )
        for (model, problem), kind in zip(offered, kinds, strict=True)
    ]
    open_to_choose = [each.value for each in choices if not each.disabled]
    group = ft.RadioGroup(
        stack(choices, 0), value=usual.name if usual and usual.name in open_to_choose else None
    )

    async def download() -> None:
        if not (model := next((each for each, _ in offered if each.name == group.value), None)):
            raise InputError("Choose a size first.")
        await models.change(models.library.note, model)
        models.download(model.name, sum(each.download_bytes for each in models.library.missing(model)))

    entry = offered[0][0].entry
    about = muted(
        f"A larger file answers a little better, and more slowly. Licence: {entry and entry.licence}."
    )
    models.session.dialog(entry.repository if entry else "", [about, group], "Download", download)
