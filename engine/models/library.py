"""The models on this device and on offer: list, fetch, add, choose, tune and remove."""

import os
import shutil
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path
from typing import Any

from engine.errors import InputError, ModelError, ModelTooBigError, NoModelError
from engine.files import disk_errors, size_text, typed_path
from engine.models import fit, hub
from engine.models.catalogue import SEARCH, VOICE, Entry, ModelRole, catalogue, recommend
from engine.models.hardware import Hardware, detect
from engine.models.header import Header, parts_of, read_header
from engine.models.install import Progress, held_bytes, install, model_path, model_paths, scratch_folder
from engine.models.profile import SETTINGS, Profile
from engine.models.records import LoadRecords
from engine.models.servers import Server, is_url
from engine.paths import Paths
from engine.settings import Settings

DESKTOP = "desktop"
_OF_MEMORY = 0.87


def on_desktop(wanted: str | Path | None) -> str | None:
    """For "desktop:NAME" the name, for "desktop" an empty one, and otherwise None."""
    place, _, name = str(wanted).strip().partition(":")
    return name if place.lower() == DESKTOP and isinstance(wanted, str) else None


@dataclass(frozen=True)
class Model:
    name: str
    title: str
    role: ModelRole
    path: Path
    installed: bool
    bytes: int
    entry: Entry | None = None
    """None for a file of the user's own."""
    server: Server | None = None
    """Where it runs, if it is not a file. Its name is then its URL, and its path is empty."""

    @property
    def starter(self) -> bool:
        return bool(self.entry and self.entry.starter)


def chat_header(path: Path) -> Header:
    """The header of a file that Luna can chat with, or a ModelError that says why not."""
    header = read_header(path)
    if header.architecture == "clip" or header.values.get("general.type") in ("adapter", "mmproj"):
        raise ModelError(f"{path.name} is an add-on to a model, not a model. Choose the main .gguf file.")
    if header.role != "chat":
        raise ModelError(f"{path.name} is a model for search ({header.role}), which cannot chat.")
    if not header.template:
        raise ModelError(f"{path.name} has no chat template. Choose an 'instruct' or 'chat' version of it.")
    return header


def _with_helpers(model: Model | None) -> list[Entry]:
    """The models for voice come together, and any other comes with the search models."""
    wanted, roles = (
        [model.entry] if model and model.entry else [],
        VOICE if model and model.role in VOICE else SEARCH,
    )
    return wanted + [entry for entry in catalogue() if entry.role in roles and entry not in wanted]


class Library:
    def __init__(self, paths: Paths, settings: Settings, hardware: Callable[[], Hardware] = detect) -> None:
        self.folder = paths.models
        self.records = LoadRecords(paths.model_records)
        self.hardware = hardware
        self._settings = settings
        self._keys = Settings(paths.keys)

    def all(self) -> list[Model]:
        """The catalogue, GGUF files in the model folder, files from elsewhere, and servers."""
        models = {entry.name: self._listed(entry) for entry in (*catalogue(), *self._from_hub())}
        listed = {model.path for model in models.values()}
        dropped = {
            path.stem: path
            for path in sorted(self.folder.glob("*.[gG][gG][uU][fF]"))
            if not path.name.startswith(".")  # macOS leaves ._ twins on memory sticks
            and path not in listed
            and path == parts_of(path)[0]
        }
        added = {name: Path(str(path)) for name, path in self._settings.get("added_models", {}).items()}
        for name, path in (dropped | added).items():
            models.setdefault(name, self._own(name, path))
        return [*models.values(), *(self._served(url) for url in self._settings.get("servers", {}))]

    def chat_models(self) -> list[Model]:
        return [model for model in self.all() if model.installed and model.role == "chat"]

    def find(self, wanted: str | Path) -> Model:
        """By name, by "starter", "recommended" or "voice", by a GGUF file's path, or by an address."""
        models, text = self.all(), str(wanted).strip()
        if text == "recommended":
            return self.recommended()
        if text == "voice":
            return self.helper("listening")
        for model in models:
            if model.name.lower() == text.lower() or (text == "starter" and model.starter):
                return model
        if hub.is_on_hub(text):
            return self._named_on_hub(hub.Address.read(text))
        if is_url(text):
            return self._served(text)
        if on_desktop(text) is not None:
            raise InputError(
                "That needs a model on this device. `luna models copy` brings one from the desktop."
            )
        path = typed_path(text)
        if text and (text.lower().endswith(".gguf") or os.sep in text or os.path.exists(path)):  # noqa: PTH110
            return next((model for model in models if model.path == path), self._own(path.stem, path))
        names = ", ".join(model.name for model in models if model.role == "chat")
        raise InputError(f"There is no model named {text!r}. Choose from: {names}, or give a file's path.")

    def offered_on_hub(self, typed: str, token: str = "") -> list[Model]:
        """A repository's quantisations, the smallest first. A `token` that works is kept."""
        entries = hub.offers(hub.Address.read(typed), token.strip() or self._token())
        if token.strip():
            self._keys.set("hub_token", token.strip())
        return list(map(self._listed, entries))

    def usual_among(self, offered: Sequence[Model], typed: str) -> Model:
        """The one that `typed` names, or else the one that suits this device."""
        entries = [model.entry for model in offered if model.entry]
        return self._listed(hub.chosen(hub.Address.read(typed), entries, self._room()))

    def note(self, model: Model) -> None:
        """List one of the hub's, so that it can be fetched by its name, and resumed."""
        if (problem := self.problem(model)) and not model.installed:
            raise ModelTooBigError(f"{model.title} is {size_text(model.bytes)}. {problem}")
        if model.entry and model.entry not in catalogue() and not self._sound(model.entry):
            self._settings.set_entry("hub_models", model.name, asdict(model.entry))

    def recommended(self) -> Model:
        return self._listed(recommend(catalogue(), self.hardware()))

    def helper(self, role: ModelRole) -> Model:
        """The model for search or voice that is in use, installed or not."""
        if role == "embedder" and (chosen := self._settings.get("embedder", "")):
            path = Path(chosen)
            if (model := self._own(path.stem, path)).role == role:
                return model
        return self._listed(next(entry for entry in catalogue() if entry.role == role))

    def current(self) -> Model | None:
        """The chosen chat model. With none chosen, the first sound one, a real one before the starter.

        A server is never used unless it was chosen, since the user's words would leave the device.
        """
        models, chosen = self.chat_models(), self._settings.get("model", "")
        for model in models:
            if model.name == chosen:
                return model
        return min(
            (model for model in models if not model.server),
            key=lambda model: (bool(self.problem(model)), model.starter),
            default=None,
        )

    def for_chat(self, wanted: str | Path | None = None) -> Model:
        model = self.find(wanted) if wanted else self.current()
        chosen = self._settings.get("model", "")
        if model is None and (gone := next((each for each in self.all() if each.name == chosen), None)):
            raise NoModelError(
                f"The file of {gone.title} is missing: {gone.path}. Put it back, or choose another model."
            )
        if model is None:
            raise NoModelError(
                "Luna has no chat model yet. Get one under Models in the app's Settings, or with "
                "`luna models get`. `luna models get starter` is a tiny one for a first look."
            )
        if model.entry and not model.installed:
            raise NoModelError(f"{model.title} is not installed. Get it with `luna models get {model.name}`.")
        return model

    def problem(self, model: Model) -> str | None:
        """Why a model cannot be used as it is, in so far as that shows without loading it."""
        try:
            if model.server:
                return None
            if model.entry and not model.installed:
                too_big = model.bytes > self._room()
                return "Too big for this device's memory." if too_big else None
            if model.entry and model.entry.onnx:
                return None if self._sound(model.entry) else f"{model.title} is damaged. Download it again."
            header = chat_header(model.path) if model.role == "chat" else read_header(model.path)
            fit.plan(header, self.profile(model), self.hardware())
            return self.records.set_aside(header)
        except (ModelError, InputError) as error:
            return str(error)

    def missing(self, model: Model | None = None) -> list[Entry]:
        """What `fetch` would download: the model, and those that go with it."""
        return [entry for entry in _with_helpers(model) if not self._sound(entry)]

    def downloaded(self, model: Model) -> int:
        """Bytes of an unfinished download."""
        return held_bytes(self.folder, model.entry) if model.entry else 0

    def fetch(
        self,
        name: str | None,
        on_progress: Callable[[Progress], None] = lambda _: None,
        stop: threading.Event | None = None,
    ) -> list[Model]:
        """Download a model of the catalogue or the hub (again, if it is damaged), with the search models.

        Returns them all. None fetches only the search models.
        """
        if name and hub.is_on_hub(name):
            self.note(wanted := self.usual_among(self.offered_on_hub(name), name))
            name = wanted.name
        model = self.find(name) if name else None
        if model and not model.entry:
            raise InputError(f"{model.name} is not in the catalogue. Add your own with `luna models add`.")
        from_hub = bool(model and model.entry not in catalogue())  # a stale token must not stop the others
        if missing := self.missing(model):
            with disk_errors("replace a damaged model"):
                for entry in missing:
                    if not self._sound(entry):
                        model_path(self.folder, entry).unlink(missing_ok=True)
            install(missing, self.folder, on_progress, stop or threading.Event(), self._token() * from_hub)
        return list(map(self._listed, _with_helpers(model)))

    def add(self, path: str | Path) -> Model:
        """List a chat model or an embedder of the user's own. It is read where it is, and never changed."""
        if hub.is_on_hub(str(path)):
            raise InputError("That is on Hugging Face. Use Find on Hugging Face, or `luna models get`.")
        if is_url(str(path)):
            return self.add_server(str(path))
        path = typed_path(path)
        if read_header(path).role != "embedder":
            chat_header(path)
        models = self.all()
        if known := next((model for model in models if model.path == path), None):
            return known
        taken = {"starter", "recommended", "voice", DESKTOP, *(model.name.lower() for model in models)}
        numbered = (f"{path.stem}-{number}" for number in range(2, len(taken) + 2))
        name = next(name for name in (path.stem, *numbered) if name.lower() not in taken)
        self._settings.set_entry("added_models", name, str(path))
        return self._own(name, path)

    def adopt(self, path: str | Path) -> Model:
        """Move a file into the model folder, and use it. It is for a copy that a phone's file picker made."""
        source = typed_path(path)
        if read_header(source).role != "embedder":
            chat_header(source)
        stems = (source.stem.lstrip(".") + f"-{number}" * (number > 1) for number in count(1))
        target = next(
            self.folder / f"{stem}.gguf"
            for stem in stems
            if stem and all(each.name != stem for each in self.all())
        )
        if len(parts_of(source)) > 1:
            raise InputError(f"{source.name} is one part of a split model. Find it on Hugging Face instead.")
        fit.plan(read_header(source), Profile(), self.hardware())
        with disk_errors(f"keep {source.name}"):
            self.folder.mkdir(parents=True, exist_ok=True)
            shutil.move(source, target)
        return self.use(target)

    def add_server(self, url: str, key: str = "") -> Model:
        """List an OpenAI-compatible server, if it answers. Its key, or LUNA_SERVER_KEY, is kept."""
        server = Server.read(url)
        key = key.strip() or os.environ.get("LUNA_SERVER_KEY", "").strip() or self.key(server)
        with server.client(key) as client:
            server.listed(client)
        if key:
            self._keys.set_entry("servers", server.base, key)
        self._settings.set_entry("servers", server.url, True)
        return self._served(url)

    def key(self, server: Server) -> str:
        return str(self._keys.get("servers", {}).get(server.base, ""))

    def use(self, wanted: str | Path) -> Model:
        """Chat, or search, with this model from now on. One that was set aside gets another try."""
        model = self.for_chat(wanted)
        if model.server:
            self._settings.set("model", self.add_server(model.name).name)
            return model
        if model.role in VOICE:
            raise InputError(f"{model.title} is for voice, and cannot chat.")
        if model.role == "embedder":
            self.records.forgive(read_header(model.path))
            self._settings.set("embedder", "" if model.entry in catalogue() else str(model.path))
            return self.add(model.path)
        header = chat_header(model.path)
        fit.plan(header, self.profile(model), self.hardware())
        model = self.add(model.path)
        self.records.forgive(header)
        self._settings.set("model", model.name)
        return model

    def remove(self, name: str) -> Model:
        """Delete a file in the model folder. A file added from elsewhere only leaves the list."""
        model = self.find(name)
        if model.server and model.name in self._settings.get("servers", {}):
            self._settings.set_entry("servers", model.name, None)
            if all(not each.server or each.server.base != model.server.base for each in self.all()):
                self._keys.set_entry("servers", model.server.base, None)
        elif model.name in self._settings.get("added_models", {}):
            self._settings.set_entry("added_models", model.name, None)
            if self._settings.get("embedder", "") == str(model.path):
                self._settings.set("embedder", "")
        elif (model.entry or model.path.parent == self.folder) and (
            model.installed or self.downloaded(model) or model.entry in self._from_hub()
        ):
            with disk_errors(f"delete {model.path}"):
                for part in model_paths(self.folder, model.entry) if model.entry else parts_of(model.path):
                    part.unlink(missing_ok=True)
            if model.entry in self._from_hub():
                self._settings.set_entry("hub_models", model.name, None)
            if model.entry:
                shutil.rmtree(scratch_folder(self.folder, model.entry), ignore_errors=True)
        else:
            raise InputError(f"{model.title} is not installed, so there is nothing to remove.")
        return model

    def profile(self, model: Model) -> Profile:
        saved = self._settings.get("profiles", {}).get(model.name)
        known = {k: v for k, v in saved.items() if k in SETTINGS} if isinstance(saved, dict) else {}
        return self.default_profile(model).changed(known)

    def tune(self, model: Model, changes: Mapping[str, Any], *, from_defaults: bool = False) -> Profile:
        """Change a model's profile. Only what differs from its defaults is kept."""
        default = self.default_profile(model)
        profile = (default if from_defaults else self.profile(model)).changed(changes)
        if model.installed and not model.server and "context" in changes:
            fit.plan(read_header(model.path), profile, self.hardware())
        own = {
            name: value for name in SETTINGS if (value := getattr(profile, name)) != getattr(default, name)
        }
        self._settings.set_entry("profiles", model.name, own or None)
        return profile

    @staticmethod
    def default_profile(model: Model) -> Profile:
        return Profile().changed(model.entry.profile if model.entry else {})

    def _sound(self, entry: Entry) -> bool:
        paths = model_paths(self.folder, entry)
        with suppress(ModelError, OSError):
            if entry.onnx:
                return [path.stat().st_size for path in paths] == [file.bytes for file in entry.files]
            return bool(read_header(paths[0]))
        return False

    def _room(self) -> int:
        """For a model's file. The rest is for its caches."""
        return int(fit.usable_memory(self.hardware()) * _OF_MEMORY)

    def _token(self) -> str:
        return os.environ.get("HF_TOKEN", "").strip() or str(self._keys.get("hub_token", ""))

    def _from_hub(self) -> list[Entry]:
        try:
            return list(map(Entry.of, self._settings.get("hub_models", {}).values()))
        except (TypeError, KeyError) as error:
            raise self._settings.refusal("hub_models", "as Luna wrote it") from error

    def _named_on_hub(self, address: hub.Address) -> Model:
        for entry in self._from_hub():
            same = entry.repository.lower() == address.repository.lower()
            if same and (not address.wanted or hub.is_named(entry, address.wanted)):
                return self._listed(entry)
        raise NoModelError(f"That is not installed. Get it with `luna models get hf:{address.repository}`.")

    def _listed(self, entry: Entry) -> Model:
        path, role = model_path(self.folder, entry), entry.role
        with suppress(ModelError):  # the hub's listing does not tell an embedder from a chat model
            role = role if entry in catalogue() else read_header(path).role
        return Model(entry.name, entry.title, role, path, path.is_file(), entry.bytes, entry)

    @staticmethod
    def _served(url: str) -> Model:
        server = Server.read(url)
        return Model(server.url, server.model or server.host, "chat", Path(), True, 0, server=server)

    @staticmethod
    def _own(name: str, path: Path) -> Model:
        with suppress(ModelError):
            header = read_header(path)
            return Model(name, name, header.role, path, True, header.size)
        there = os.path.isfile(path)  # noqa: PTH113 - never raises
        return Model(name, name, "chat", path, there, path.stat().st_size if there else 0)
