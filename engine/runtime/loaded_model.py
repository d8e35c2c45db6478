"""The loaded model, swapped when another is wanted. Only the scheduler's thread may use it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from engine.inference.seam import ChatModel
from engine.models.library import Model
from engine.models.profile import Profile

Load = Callable[[Model, Profile, threading.Event], ChatModel]


class LoadedModel:
    def __init__(self, load: Load) -> None:
        self._load = load
        self._loaded: ChatModel | None = None
        self._loaded_as: object = None
        self._swapping = threading.Lock()

    @property
    def loaded(self) -> bool:
        return self._loaded is not None

    def get(
        self,
        model: Model,
        profile: Profile,
        stop: threading.Event,
        on_loading: Callable[[], None] = lambda: None,
    ) -> ChatModel:
        wanted, loaded = _identity(model, profile), self._loaded
        if loaded is None or wanted != self._loaded_as:
            on_loading()
            self.unload()  # first, because a phone has no room for two
            loaded = self._load(model, profile, stop)
            with self._swapping:
                self._loaded, self._loaded_as = loaded, wanted
        return loaded

    @contextmanager
    def peek(self, model: Model, profile: Profile) -> Iterator[ChatModel | None]:
        """For any thread: that model, if it is the one loaded, which it stays for the length of the block."""
        with self._swapping:
            yield self._loaded if self._loaded_as == _identity(model, profile) else None

    def persist(self) -> None:
        if self._loaded:
            self._loaded.persist()

    def forget(self) -> None:
        if self._loaded:
            self._loaded.forget()

    def unload(self) -> None:
        with self._swapping:
            loaded, self._loaded = self._loaded, None
        if loaded:
            try:
                loaded.persist()
            finally:
                loaded.close()


def _identity(model: Model, profile: Profile) -> object:
    """Samplers and budgets travel with each request, so changing them costs no reload."""
    modified = None
    with suppress(OSError):
        modified = None if model.server else model.path.stat().st_mtime_ns
    return model.server or model.path, modified, profile.context, profile.gpu_layers, profile.threads
