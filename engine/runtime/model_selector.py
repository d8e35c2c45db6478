"""Where a reply is written: by this device's model, or by the paired desktop's."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from engine.errors import LinkError, LunaError, NoModelError
from engine.inference.seam import ChatModel
from engine.models.library import DESKTOP, Library, on_desktop
from engine.models.profile import SETTINGS, Profile
from engine.review.fit import Fit, read_fit, shipped_fit
from engine.runtime.fits import Fits
from engine.runtime.loaded_model import LoadedModel
from engine.sync.desktop import Desktop
from engine.sync.desktop_search import Found
from engine.sync.identity import Identity, plain_name
from engine.sync.remote import RemoteModel

Wanted = str | Path | None


@dataclass(frozen=True)
class SelectedModel:
    """A model, and where it runs."""

    name: str
    title: str
    device: str
    profile: Profile
    open: Callable[[threading.Event, Callable[[], None]], ChatModel]
    """The second is called if it has to be loaded.

    Unless it is `remote`, only the scheduler may open it.
    """
    remote: bool = False
    outside: bool = False
    """It is a model server on another machine."""
    fit: Fit = field(default_factory=shipped_fit)


class ModelSelector:
    def __init__(
        self, library: Library, fits: Fits, loaded_model: LoadedModel, desktop: Desktop, me: Identity
    ) -> None:
        self.last: tuple[str, int] | None = None
        """The model that was last used, in words, and its context."""
        self._library, self._fits = library, fits
        self._loaded_model = loaded_model
        self._desktop = desktop
        self._me = me
        self._counted: dict[int, int] = {}

    def check(self, wanted: Wanted) -> Profile:
        """Refuse what could not answer, without the network. Returns a profile to try options against."""
        if on_desktop(wanted) is not None:
            self._desktop.required()
        elif wanted or self._desktop.thinking == "device":
            return self._library.profile(self._library.for_chat(wanted))
        return Profile()

    def choose(self, wanted: Wanted) -> SelectedModel:
        if (model := on_desktop(wanted)) is not None:
            return self._there(self._desktop.reach(model=model or None))
        if wanted or (thinking := self._desktop.thinking) == "device":
            return self._here(wanted)
        if thinking == "desktop":
            return self._there(self._desktop.reach())
        if not self._library.current():
            try:
                return self._there(self._desktop.reach())
            except LinkError as error:
                raise LinkError(f"{error} This device has no model of its own to use meanwhile.") from error
        with suppress(NoModelError):
            if found := self._desktop.glance():
                return self._there(found)
        if (own := self._library.current()) and own.server:
            raise LinkError(
                f"{self._desktop.problem or 'The desktop cannot answer.'} Nothing was sent to "
                f"{own.server.host}. To use that, choose This device as where she thinks."
            )
        return self._here(None)

    def instead(
        self, selected: SelectedModel, wanted: Wanted, error: LunaError, *, lost: bool
    ) -> SelectedModel | None:
        """This device's model, if the desktop's has failed in Auto."""
        if selected.remote and lost:
            self._desktop.missed(error)
        falls_back = selected.remote and not wanted and self._desktop.thinking == "auto"
        own = self._library.current() if falls_back else None
        return self._here(None) if own and not own.server else None

    def _here(self, wanted: Wanted) -> SelectedModel:
        model = self._library.for_chat(wanted)
        profile, device = self._library.profile(model), model.server.host if model.server else self._me.name

        def open_(stop: threading.Event, on_loading: Callable[[], None]) -> ChatModel:
            opened = self._loaded_model.get(model, profile, stop, on_loading)
            self.last = (
                f"{model.title}, on {device if model.server else 'this device'}",
                opened.abilities.context,
            )
            return opened

        outside = bool(model.server and not model.server.on_this_device)
        return SelectedModel(
            model.name, model.title, device, profile, open_, outside=outside, fit=self._fits.of(model)
        )

    def _there(self, found: Found) -> SelectedModel:
        connection, greeting = found
        if not (offer := greeting["model"]):
            raise NoModelError(f"{connection.name} says: {greeting['problem']}")
        model = RemoteModel(connection, offer, self._counted)
        title = plain_name(offer["title"])
        device = plain_name(greeting["name"])

        def open_(stop: threading.Event, on_loading: Callable[[], None]) -> ChatModel:
            self.last = f"{title}, on {device}", model.open(stop, on_loading).abilities.context
            return model

        profile = Profile().changed(
            {name: value for name, value in offer["profile"].items() if name in SETTINGS}
        )
        fit = shipped_fit()
        with suppress(ValueError):  # another version's
            fit = read_fit(offer.get("fit"))
        return SelectedModel(
            f"{DESKTOP}:{offer['name']}", title, device, profile, open_, remote=True, fit=fit
        )
