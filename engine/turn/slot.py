"""The loaded model, swapped when another is wanted. Only the worker's thread may use it."""

import threading
from collections.abc import Callable
from contextlib import suppress

from engine.inference.seam import ChatModel
from engine.models.library import Model
from engine.models.profile import Profile

Load = Callable[[Model, Profile, threading.Event], ChatModel]


class ModelSlot:
    def __init__(self, load: Load) -> None:
        self._load = load
        self._loaded: ChatModel | None = None
        self._loaded_as: object = None
        self.loaded: tuple[str, int] | None = None
        """Its title and its context. Any thread may read this."""

    def get(
        self,
        model: Model,
        profile: Profile,
        stop: threading.Event,
        on_loading: Callable[[], None] = lambda: None,
    ) -> ChatModel:
        modified = None
        with suppress(OSError):
            modified = model.path.stat().st_mtime_ns
        # Samplers and budgets travel with each request, so changing them costs no reload.
        wanted = (model.path, modified, profile.context, profile.gpu_layers, profile.threads)
        if self._loaded is None or wanted != self._loaded_as:
            on_loading()
            self.unload()  # first, because a phone has no room for two
            self._loaded, self._loaded_as = self._load(model, profile, stop), wanted
            self.loaded = model.title, self._loaded.abilities.context
        return self._loaded

    def persist(self) -> None:
        if self._loaded:
            self._loaded.persist()

    def forget(self) -> None:
        if self._loaded:
            self._loaded.forget()

    def unload(self) -> None:
        loaded, self._loaded, self.loaded = self._loaded, None, None
        if loaded:
            try:
                loaded.persist()
            finally:
                loaded.close()
