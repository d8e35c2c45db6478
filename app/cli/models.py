"""`luna models`: fetch, choose, tune and remove models."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

import engine
from app.cli.terminal import AsJson, command_group, console, emit, progress, report, say, table, warn
from engine import DownloadError, InputError, LunaError
from engine.files import size_text
from engine.paths import Paths

if TYPE_CHECKING:
    from engine.models.install import Progress
    from engine.models.library import Library, Model

commands = command_group("Fetch, choose, tune and remove models.")
Name = Annotated[str, typer.Argument(metavar="NAME", help="A name from `luna models list`.")]


def open_library() -> "Library":
    """Without a Companion, so that models can be managed even while thoughts.db cannot be opened."""
    from engine.models.library import Library
    from engine.settings import Settings

    paths = Paths.find()
    return Library(paths, Settings(paths.settings))


def _records(library: "Library", models: "list[Model]") -> list[dict[str, Any]]:
    current, recommended = library.current(), library.recommended()
    return [
        {
            "name": model.name,
            "role": model.role,
            "path": model.name if model.server else str(model.path),
            "installed": model.installed,
            "title": model.title,
            "bytes": model.bytes,
            "current": bool(current and current.name == model.name),
            "recommended": model.name == recommended.name,
            "starter": model.starter,
            "problem": library.problem(model),
        }
        for model in models
    ]


def _report(library: "Library", models: "list[Model]", as_json: bool, words: str) -> None:
    if not as_json:
        say(words)
        return
    for record in _records(library, models):
        emit(record)


@commands.command("list")
def list_(
    desktop: Annotated[bool, typer.Option("--desktop", help="Show the paired desktop's instead.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what is installed, and what is on offer."""
    if desktop:
        return _list_desktops(as_json)
    library = open_library()
    if as_json:
        _report(library, library.all(), as_json, "")
        return
    rows = []
    for record in _records(library, library.all()):
        state = "in use" if record["current"] else "installed" if record["installed"] else ""
        notes = [
            "Recommended for this device." if record["recommended"] else "",
            "A tiny model for a first look." if record["starter"] else "",
            record["problem"] or "",
        ]
        size = size_text(record["bytes"])
        rows.append([record["name"], record["role"], size, state, " ".join(filter(None, notes))])
    table(["Name", "Role", "Size", "State", ""], rows)


def _list_desktops(as_json: bool) -> None:
    with engine.Companion() as luna:
        models = luna.desktop.models()
    if as_json:
        for model in models:
            emit(model)
    else:
        rows = [
            (each["name"], each["role"], size_text(each["bytes"]), "in use there" * each["current"])
            for each in models
        ]
        table(["Name", "Role", "Size", "State"], rows)


@commands.command()
def copy(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Left out, only the search models.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Copy a model from the paired desktop, with the search models. Run it again to resume."""
    with engine.Companion() as luna, download_progress() as on_progress:
        models = luna.links.copy_model(name, on_progress)
        _report(
            luna.models,
            models,
            as_json,
            f"This device has {', '.join(each.title for each in models) or 'all that the desktop can give'}.",
        )


@commands.command()
def get(
    name: Annotated[
        str,
        typer.Argument(
            metavar="[NAME]",
            help="A catalogue name, starter, recommended, voice, hf:OWNER/REPO[:QUANT], or a hub address.",
        ),
    ] = "recommended",
    as_json: AsJson = False,
) -> None:
    """Download a model, with the search models. Run it again to resume."""
    from engine.models.catalogue import VOICE
    from engine.models.hub import is_on_hub

    library = open_library()
    if is_on_hub(name):
        library.note(wanted := library.usual_among(library.offered_on_hub(name), name))
    else:
        wanted = library.find(name)
    try:
        with download_progress() as on_progress:
            models = library.fetch(wanted.name, on_progress)
    except DownloadError as error:
        if wanted.role != "chat" or wanted.starter or library.chat_models():
            raise
        raise DownloadError(
            f"{error}\nFor a first look meanwhile, `luna models get starter` fetches a tiny model."
        ) from error
    if problem := library.problem(wanted := library.find(wanted.name)):
        raise LunaError(f"{wanted.title} has arrived, but cannot be used. {problem}")
    if not wanted.starter and (current := library.current()) and current.name == wanted.name:
        _read_prompts(wanted.title)
    words = "She can now listen and speak." if wanted.role in VOICE else f"{wanted.title} is ready."
    if wanted.starter:
        words += " It is a tiny model for a first look: fast, and often wrong."
    if wanted.role == "chat" and (current := library.current()) and current.name != wanted.name:
        words += f" To chat with it instead of {current.title}: luna models use {wanted.name}"
    _report(library, models, as_json, words)


@commands.command()
def find(
    repository: Annotated[str, typer.Argument(metavar="OWNER/REPO", help="Or its address on Hugging Face.")],
    as_json: AsJson = False,
) -> None:
    """Show the quantisations that a repository on Hugging Face has, and which fit this device."""
    library = open_library()
    records: list[dict[str, Any]] = [
        {"name": each.name, "quantisation": each.entry.quantisation, "bytes": each.bytes}
        | {"fits": not library.problem(each), "installed": each.installed}
        | {"get": f"hf:{each.entry.repository}/{each.entry.files[0].name}"}
        for each in library.offered_on_hub(repository)
        if each.entry
    ]
    if as_json:
        for record in records:
            emit(record)
        return
    rows = [
        (each["quantisation"], size_text(each["bytes"]), "fits" if each["fits"] else "too big", each["get"])
        for each in records
    ]
    table(["Quantisation", "Size", "Here", "luna models get"], rows)


def _read_prompts(title: str) -> None:
    """The model is installed whatever comes of this."""
    warn(f"{title} is installed. She now reads her instructions, once. Ctrl-C leaves that for later.")
    tell = progress(0)
    try:
        with engine.Companion() as luna:
            luna.read_prompts(lambda share: tell(engine.Progress("Reading", round(100 * share), 100)))
    except KeyboardInterrupt:
        return
    except LunaError as error:
        warn(f"She will read them later: {error}")


@contextmanager
def download_progress() -> "Iterator[Callable[[Progress], None]]":
    """A bar on a terminal; elsewhere, a line for each tenth."""
    if sys.stderr.isatty():
        from rich import progress as bars

        columns = (bars.BarColumn(), bars.TimeRemainingColumn())
        with bars.Progress(
            "{task.description}", *columns, console=console(stderr=True), transient=True
        ) as bar:
            task = bar.add_task("Checking", total=None)
            yield lambda now: bar.update(task, description=now.words, completed=now.share, total=1)
        return
    seen = set()

    def line(now: "Progress") -> None:
        if (step := (now.doing, int(now.share * 10))) not in seen:
            seen.add(step)
            warn(now.words)

    yield line


@commands.command()
def use(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME|PATH|URL|desktop[:NAME]",
            help="An installed model, a GGUF file, a server, or the desktop's.",
        ),
    ],
    as_json: AsJson = False,
) -> None:
    """Choose the chat model, or the embedder. An open app switches at its next message."""
    from engine.models.library import on_desktop

    if (theirs := on_desktop(name)) is not None:
        with engine.Companion() as luna:
            luna.desktop.use(theirs)
            if luna.desktop.thinking == "device":
                luna.desktop.think("auto")
        return report(
            as_json, f"The desktop will answer with {theirs or 'the model that it uses itself'}.", name=name
        )
    library = open_library()
    model = library.use(name)
    _report(
        library,
        [model],
        as_json,
        f"Luna now {'chats' if model.role == 'chat' else 'searches'} with {model.title}.",
    )


@commands.command()
def add(
    path: Annotated[str, typer.Argument(help="A GGUF file, or a server's URL.")], as_json: AsJson = False
) -> None:
    """List a GGUF file of your own, which stays where it is, or an OpenAI-compatible server."""
    library = open_library()
    model = library.add(path)
    _report(library, [model], as_json, f"Added as {model.name}. Choose it with `luna models use`.")


@commands.command()
def remove(name: Name, as_json: AsJson = False) -> None:
    """Delete a model in the model folder. A file added from elsewhere only leaves the list."""
    library = open_library()
    model = library.remove(name)
    words = f"Removed {model.title}." + (
        f" Its file is still at {model.path}." if model.path.is_file() else ""
    )
    _report(library, [replace(model, installed=False)], as_json, words)


@commands.command()
def tune(
    name: Name,
    changes: Annotated[
        list[str] | None, typer.Argument(metavar="[SETTING=VALUE]...", help="Such as context=8192.")
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the model's defaults first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show or change a model's profile: context, samplers, thinking budget, GPU layers."""
    library = open_library()
    model = library.find(name)
    if bare := next((change for change in changes or () if "=" not in change), None):
        raise typer.BadParameter(f"Write a change as SETTING=VALUE, not {bare!r}.")
    pairs = (change.split("=", 1) for change in changes or ())
    wanted = {setting.strip().replace("-", "_"): value for setting, value in pairs}
    try:
        profile = (
            library.tune(model, wanted, from_defaults=reset) if wanted or reset else library.profile(model)
        )
    except InputError as error:
        raise typer.BadParameter(str(error)) from error
    if as_json:
        emit({"name": model.name, **asdict(profile)})
    else:
        values = asdict(profile).items()
        table([model.title, ""], [[key, "auto" if value is None else str(value)] for key, value in values])
