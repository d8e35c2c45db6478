"""What is installed, what is wrong and how to mend it. Each check stands alone, whatever the others find."""

import platform
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Literal

from app.device.current import this_system
from app.device.desktop import voice
from engine import LunaError, __version__
from engine.clock import default_clock
from engine.files import size_text
from engine.inference.loader import Loader
from engine.inference.seam import ChatMessage, Request
from engine.models.features import compare
from engine.models.library import Library
from engine.models.llama_libraries import llama_cpp
from engine.paths import Paths
from engine.settings import Settings
from engine.store.backup import Backup, backups_in
from engine.store.store import Store
from engine.sync.desktop import Desktop
from engine.sync.identity import Identity

_LOW_DISK = 500_000_000


@dataclass(frozen=True)
class Finding:
    name: str
    status: Literal["ok", "warning", "problem"]
    detail: str
    """For a warning or a problem, it says how to mend it."""


def checkup(paths: Paths) -> Iterator[Finding]:
    library = Library(paths, Settings(paths.settings))
    checks: dict[str, Callable[[], Iterator[Finding]]] = {
        "llama.cpp": _llama,
        "Device": lambda: _device(library),
        "System": _system,
        "Disk": lambda: _disk(paths),
        "Data": lambda: _data(paths),
        "Chat model": lambda: _chat_model(library, paths),
        "Desktop": lambda: _desktop(paths),
        "Other models": lambda: _other_models(library),
    }
    yield Finding(
        "Luna", "ok", f"{__version__}, on Python {platform.python_version()}, {platform.platform()}"
    )
    for name, check in checks.items():
        try:
            yield from check()
        except (LunaError, OSError) as error:
            yield Finding(name, "problem", str(error))


def _llama() -> Iterator[Finding]:
    match = compare()
    about = (
        f"llama-cpp-python {llama_cpp().__version__}, built with {match.built_words}; this device offers "
        f"{match.offered_words}"
    )
    yield Finding("llama.cpp", "ok", about)
    if match.advice:
        yield Finding("llama.cpp", "problem" if match.missing else "warning", match.advice)


def _system() -> Iterator[Finding]:
    system, speaker = this_system(), voice()
    parts = {
        "voice": speaker[0] if speaker else "none (install speech-dispatcher or espeak-ng)",
        "focused window": "readable" if system.focused_window() else "not readable",
        "battery": f"{battery.percent}%" if (battery := system.battery()) else "none",
    }
    yield Finding("System", "ok", "; ".join(f"{name}: {state}" for name, state in parts.items()))


def _device(library: Library) -> Iterator[Finding]:
    found = library.hardware()
    cards = ", ".join(f"{gpu.name} ({size_text(gpu.total)})" for gpu in found.gpus)
    memory = f"{size_text(found.memory)} of memory ({size_text(found.available)} free)"
    yield Finding("Device", "ok", f"{found.cores} cores, {memory}, {cards or 'no graphics card in use'}")


def _disk(paths: Paths) -> Iterator[Finding]:
    free = shutil.disk_usage(next(path for path in (paths.home, *paths.home.parents) if path.exists())).free
    if free < _LOW_DISK:
        yield Finding("Disk", "warning", f"Only {size_text(free)} is free. Free some space.")
    else:
        yield Finding("Disk", "ok", f"{size_text(free)} free")


def _data(paths: Paths) -> Iterator[Finding]:
    with closing(Store(paths.database, default_clock())) as store:
        fault, backup = store.check(), Backup(store, paths.backups, default_clock())
        time, others = backup.time, set(backups_in(paths.backups)) - {backup.path}
    if fault:
        yield Finding("Data", "problem", f"{paths.database} is damaged ({fault}). Run `luna recover`.")
    else:
        copied = f"backed up on {time.date()}" if time else "not backed up yet"
        yield Finding("Data", "ok", f"{paths.database}, {size_text(paths.database.stat().st_size)}, {copied}")
    if others or paths.set_aside.exists():
        yield Finding(
            "Data", "warning", "An earlier memory is set aside, out of reach of erasing. See `luna recover`."
        )


def _desktop(paths: Paths) -> Iterator[Finding]:
    keys = Settings(paths.keys)
    me = Identity(keys, paths.certificate)
    with closing(Desktop(keys, Settings(paths.settings), me, default_clock(), lambda: 0)) as desktop:
        try:
            if desktop.paired:
                reached = desktop.reach()[0]
                yield Finding("Desktop", "ok", f"{reached.name}, at {reached.address}")
        except LunaError as error:
            yield Finding("Desktop", "warning", str(error))


def _chat_model(library: Library, paths: Paths) -> Iterator[Finding]:
    if not library.chat_models() and Settings(paths.keys).get("desktop", {}):
        yield Finding(
            "Chat model",
            "warning",
            "There is none here, so she needs the desktop. `luna models copy` brings one.",
        )
        return
    model, never = library.for_chat(), threading.Event()
    load = Loader(library, default_clock(), paths.prompt_cache, paths.prefix_cache, lambda: 0)
    with closing(load(model, library.profile(model), never)) as loaded:
        list(loaded.generate(Request((ChatMessage("user", "Hello"),), max_tokens=1), never))
        context = loaded.abilities.context
    yield Finding("Chat model", "ok", f"{model.title} loads and answers, with {context:,} tokens of context")
    if model.starter:
        advice = (
            f"It is a tiny model for a first look. `luna models get` fetches {library.recommended().title}."
        )
        yield Finding("Chat model", "warning", advice)


def _other_models(library: Library) -> Iterator[Finding]:
    current = library.current()
    for model in library.all():
        if model == current or (model.entry and not model.installed and model.role == "chat"):
            continue
        name = f"{model.role.capitalize()} model"
        if model.entry and not model.installed:
            yield Finding(name, "warning", f"It is missing. Get it with `luna models get {model.name}`.")
        elif problem := library.problem(model):
            yield Finding(name, "warning", problem)
        else:
            yield Finding(name, "ok", f"{model.title}, at {model.name if model.server else model.path}")
