"""This device's models, working for others: paired devices, and programs that use the API."""

import threading
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

from engine.errors import CancelledError, NoModelError
from engine.files import disk_errors, sha256_of
from engine.inference.saved import delete_saved
from engine.inference.seam import Abilities, ChatModel, ModelEvent, Request
from engine.models.header import parts_of
from engine.models.library import Library, Model
from engine.runtime.fits import Fits
from engine.runtime.loaded_model import LoadedModel
from engine.runtime.scheduler import Scheduler

T = TypeVar("T")


class ModelHost:
    """Work waits its turn with the user's own. A model is named, and never given by path."""

    def __init__(
        self, library: Library, fits: Fits, loaded_model: LoadedModel, scheduler: Scheduler, caches: Path
    ) -> None:
        self._library, self._fits = library, fits
        self._loaded_model = loaded_model
        self._scheduler = scheduler
        self._caches = caches
        self._callers: dict[str, threading.Lock] = {}

    def model(self, name: str) -> Model:
        """An empty name is the one that this device uses."""
        models = self._library.chat_models() if name else [self._library.for_chat()]
        if found := next((each for each in models if name in ("", each.name)), None):
            return found
        raise NoModelError(
            f"There is no model {name[:80]!r} here. There is: "
            f"{', '.join(each.name for each in models) or 'none'}."
        )

    def offer(self, name: str) -> dict[str, Any]:
        """Its abilities are known only once it is loaded."""
        model = self.model(name)
        profile = self._library.profile(model)
        with self._loaded_model.peek(model, profile) as loaded:
            abilities = asdict(loaded.abilities) if loaded else None
        about = {"name": model.name, "title": model.title, "version": f"{model.name} {model.bytes}"}
        return about | {
            "profile": asdict(profile),
            "abilities": abilities,
            "fit": asdict(self._fits.of(model)),
        }

    def abilities(self, name: str, stop: threading.Event) -> Abilities:
        return self._soon(name, lambda loaded: loaded.abilities, stop)

    def count(self, name: str, request: Request, stop: threading.Event) -> int:
        return self._soon(name, lambda loaded: loaded.count(request), stop)

    def generate(
        self,
        caller: str,
        name: str,
        request: Request,
        stop: threading.Event,
        emit: Callable[[ModelEvent], None],
    ) -> None:
        def write(loaded: ChatModel) -> None:
            for event in loaded.generate(_keyed(caller, request), stop):
                emit(event)

        self._scheduler.cancel_idle(f"warm {caller}")
        with self._callers.setdefault(caller, threading.Lock()):  # one place in the queue for each
            self._in_turn(self.model(name), write, stop, idle=request.idle)

    def warm(self, caller: str, name: str, request: Request) -> None:
        """Only if that model is the one loaded. It returns at once."""
        model = self.model(name)

        def read(stop: threading.Event) -> None:
            with self._loaded_model.peek(model, self._library.profile(model)) as loaded:
                pass  # only this thread unloads it
            if loaded:
                loaded.warm(_keyed(caller, request), stop)

        self._scheduler.when_idle(f"warm {caller}" + " aside" * request.aside, read)

    def forget(self, caller: str) -> None:
        """Drop every prompt cache, because one may hold what a device has erased."""

        def drop(_: threading.Event) -> None:
            self._loaded_model.forget()
            delete_saved(self._caches)

        self._scheduler.cancel_idle(f"warm {caller}")
        delete_saved(self._caches)
        self._scheduler.submit(drop)

    def shelf(self) -> list[dict[str, Any]]:
        current = self._library.current()
        return [
            {"name": each.name, "title": each.title, "role": each.role, "bytes": each.bytes}
            | {
                "current": each == current,
                "file": each.path.suffix.lower() == ".gguf" and len(parts_of(each.path)) == 1,
            }
            for each in self._library.all()
            if each.installed
        ]

    def file(self, name: str) -> Path:
        for each in self._library.all():
            if each.name == name and each.installed and not each.server:
                return each.path
        raise NoModelError(f"There is no model file {name[:80]!r} here.")

    def checksum(self, name: str) -> dict[str, Any]:
        with disk_errors("read the model"):
            now = (path := self.file(name)).stat()
            return {"bytes": now.st_size, "sha256": sha256_of(path, (now.st_size, now.st_mtime_ns))}

    def _soon(self, name: str, ask: Callable[[ChatModel], T], stop: threading.Event) -> T:
        """For what leaves the model as it is, and so need not queue once it is loaded."""
        model = self.model(name)
        with self._loaded_model.peek(model, self._library.profile(model)) as loaded:
            if loaded:
                return ask(loaded)
        return self._in_turn(model, ask, stop)

    def _in_turn(
        self, model: Model, work: Callable[[ChatModel], T], stop: threading.Event, *, idle: bool = False
    ) -> T:
        def job(stop: threading.Event) -> T:
            if stop.is_set():
                raise CancelledError("It was stopped.")
            return work(self._loaded_model.get(model, self._library.profile(model), stop))

        return self._scheduler.call(job, stop, idle=idle)


def _keyed(caller: str, request: Request) -> Request:
    return replace(request, cache_key=request.cache_key and f"{caller} {request.cache_key}")
