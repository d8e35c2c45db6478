"""Loading a model without risking the app: check it, fit it, try it apart, and fall back to the CPU."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, NoReturn, TypeVar

from engine.clock import Clock
from engine.errors import ModelError
from engine.inference import trial
from engine.inference.sampler import BROKE_DOWN
from engine.inference.seam import ChatModel
from engine.inference.served import ServedModel
from engine.models import fit
from engine.models.header import Header
from engine.models.library import Library, Model, chat_header
from engine.models.profile import Profile

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True)
class Loader:
    """For a chat: a model server, or a file with its saved prompt caches."""

    library: Library
    clock: Clock
    cache_folder: Path
    prefix_folder: Path
    erasures: Callable[[], int]

    def __call__(self, model: Model, profile: Profile, stop: threading.Event) -> ChatModel:
        if model.server:
            return ServedModel(model.server, self.library.key(model.server), profile.context, stop)
        return FileLoader(self.library, self._local)(model, profile, stop)

    def _local(self, header: Header, plan: fit.Plan) -> ChatModel:
        from engine.inference.local import LocalModel

        model = LocalModel(
            header, plan, self.clock, self.cache_folder, self.erasures, prefix_folder=self.prefix_folder
        )
        model.on_broken = lambda: self.library.records.set(header, set_aside=_why_set_aside(BROKE_DOWN))
        return model


def _why_set_aside(cause: str) -> str:
    return (
        f"{cause}, so Luna has set it aside. The file may be damaged: download it again, "
        "or choose it once more to give it another try."
    )


@dataclass(frozen=True)
class FileLoader(Generic[T]):
    library: Library
    make: Callable[[Header, fit.Plan], T]

    def __call__(self, model: Model, profile: Profile, stop: threading.Event) -> T:
        records = self.library.records
        header = chat_header(model.path)
        if reason := records.set_aside(header):
            raise ModelError(reason)
        plan = fit.plan(header, profile, self.library.hardware())
        with records.loading(header) as crashed:
            # A marker is also left by a kill, so where it can, a child process settles which it was.
            if crashed and not trial.available():
                self._set_aside(header, f"Luna closed while she was loading {header.path.name}")
            if plan.gpu_layers:
                try:
                    return self._load(header, plan, crashed, stop)
                except ModelError as error:
                    log.warning("The graphics card could not run the model, so the CPU will: %s", error)
                    plan = fit.plan(header, replace(profile, gpu_layers=0), self.library.hardware())
            try:
                return self._load(header, plan, crashed, stop)
            except trial.CrashError as error:
                self._set_aside(header, str(error))

    def _load(self, header: Header, plan: fit.Plan, crashed: bool, stop: threading.Event) -> T:
        try:
            from engine.inference.native import VERSION
        except (ImportError, OSError, RuntimeError) as error:
            raise ModelError(f"llama.cpp does not start here ({error}). Install Luna again.") from error
        tried = f"{VERSION} {'gpu' if plan.gpu_layers else 'cpu'}"
        if trial.available() and (crashed or self.library.records.get(header).get("passed") != tried):
            trial.run(header, plan, stop)
            self.library.records.set(header, passed=tried)
        return self.make(header, plan)

    def _set_aside(self, header: Header, cause: str) -> NoReturn:
        reason = _why_set_aside(cause)
        self.library.records.set(header, set_aside=reason)
        raise ModelError(reason)
