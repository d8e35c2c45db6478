"""Adding, tuning and removing a model."""

import flet as ft

from app.ui.models.state import Models
from app.ui.parts import heading, muted
from app.ui.paths import ask_for_path, secret_box
from engine import InputError
from engine.files import size_text
from engine.models.library import Model
from engine.models.profile import TOOL_CHOICES

_EVERYDAY = {
    "context": ("How much she keeps in view", "In tokens, about ¾ of a word each. More needs more memory."),
    "max_tokens": ("Longest reply", "In tokens, thinking included."),
    "thinking_budget": ("Room to think", "In tokens, for models that think first. 0 turns it off."),
    "temperature": ("Variety", "0 always takes the likeliest word. Above 1 gets wild."),
}
_ADVANCED = {
    "top_k": ("Top-k", None),
    "top_p": ("Top-p", None),
    "min_p": ("Min-p", None),
    "repeat_penalty": ("Repeat penalty", None),
    "presence_penalty": ("Presence penalty", None),
    "frequency_penalty": ("Frequency penalty", None),
    "gpu_layers": ("GPU layers", "auto fits as many as it can. 0 keeps to the processor."),
    "threads": ("Threads", None),
}


def add_own(models: Models) -> None:
    async def add(path: str) -> None:
        if not path.strip():
            raise InputError("Give the path of a file whose name ends in .gguf.")
        await models.add(path)

    about = "A chat model, or an embedder. Luna reads the file where it is, and never changes it."
    if models.session.system.phone:
        about = "A chat model, or an embedder. Luna keeps a copy, so you can then delete the original."
    if models.shelf.current is None and (missing := models.library.missing()):
        about += (
            f" She will also fetch her search models ({size_text(sum(e.download_bytes for e in missing))})."
        )
    ask_for_path(models.session, "Use your own model", "Path of a .gguf file", about, "Use it", add)


def add_server(models: Models) -> None:
    address = ft.TextField(
        label="Address", hint_text="http://localhost:11434/v1", autofocus=True, margin=ft.Margin.only(top=6)
    )
    name, key = ft.TextField(label="Model, if it has several"), secret_box("Key, if it needs one")

    def add() -> None:
        typed = address.value.strip()
        url = (typed if "://" in typed else f"http://{typed}") + f"#{name.value.strip()}" * bool(
            name.value.strip()
        )
        models.library.use(models.library.add_server(url, key.value).name)

    about = muted(
        "llama-server, Ollama, vLLM or another that speaks as OpenAI does. It will see your messages and "
        "what she "
        "recalls, and unless its address starts with https, so can the network."
    )
    models.session.dialog(
        "Use a model server", [address, name, key, about], "Use it", lambda: models.change(add)
    )


def tune(models: Models, model: Model) -> None:
    labels, library = _EVERYDAY | _ADVANCED, models.library
    boxes: dict[str, ft.TextField | ft.Dropdown] = {
        name: ft.TextField(label=label, helper=helper, helper_max_lines=2, margin=ft.Margin.only(top=6))
        for name, (label, helper) in labels.items()
    }

    choices = [ft.DropdownOption(key, words) for key, words in TOOL_CHOICES.items()]
    boxes["tools"] = ft.Dropdown(
        label="Tools that she is shown", options=choices, expand=True, margin=ft.Margin.only(top=6)
    )

    def fill(profile: object) -> None:
        for name, box in boxes.items():
            box.value = "auto" if getattr(profile, name) is None else str(getattr(profile, name))

    def reset() -> None:
        fill(library.default_profile(model))
        models.session.page.update(*boxes.values())

    async def save() -> None:
        values = {name: box.value for name, box in boxes.items()}
        try:
            await models.change(lambda: library.tune(model, values, from_defaults=True))
        except InputError as error:
            name, _, rest = str(error).partition(" ")
            raise InputError(f"“{labels[name][0]}” {rest}" if name in labels else str(error)) from error

    try:
        fill(library.profile(model))
    except InputError:  # edited by hand into something that cannot be used
        fill(library.default_profile(model))
    controls = [
        *(boxes[name] for name in _EVERYDAY),
        ft.Row([boxes["tools"]]),
        heading("Advanced"),
        *(boxes[name] for name in _ADVANCED),
    ]
    models.session.dialog(
        model.title, controls, "Save", save, extra=ft.TextButton("Defaults", on_click=reset)
    )


def remove(models: Models, model: Model) -> None:
    if model.server:
        about = "It leaves this list, and its key is deleted."
    elif model.entry or model.path.parent == models.library.folder:
        about = "Its file will be deleted from this device. Your conversations stay."
    else:
        about = f"It leaves this list. Its file stays at {model.path}."
    models.session.dialog(f"Remove {model.title}?", [ft.Text(about)], "Remove", lambda: models.remove(model))
