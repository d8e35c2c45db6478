"""Where Luna's files are."""

import os
from dataclasses import dataclass
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the assets inside the package; a checkout has them beside it.
ASSETS = _PACKAGE / "_assets" if (_PACKAGE / "_assets").is_dir() else _PACKAGE.parent / "assets"


def _usual_folder() -> Path:
    import platformdirs  # on Android its import asks Java for a class that Flet lacks, and aborts

    return platformdirs.user_data_path("luna", appauthor=False)


@dataclass(frozen=True)
class Paths:
    home: Path
    models: Path

    @classmethod
    def find(cls, home: str | Path | None = None, models: str | Path | None = None) -> "Paths":
        """The folders given, else LUNA_HOME and LUNA_MODELS, else the platform's convention."""
        home = home or os.environ.get("LUNA_HOME") or _usual_folder()
        models = models or os.environ.get("LUNA_MODELS") or _usual_folder() / "models"
        return cls(Path(home).expanduser().absolute(), Path(models).expanduser().absolute())

    @property
    def database(self) -> Path:
        return self.home / "thoughts.db"

    @property
    def index(self) -> Path:
        return self.home / "index.db"

    @property
    def settings(self) -> Path:
        return self.home / "settings.json"

    @property
    def keys(self) -> Path:
        return self.home / "keys" / "keys.json"

    @property
    def certificate(self) -> Path:
        """With its private key."""
        return self.home / "keys" / "certificate.pem"

    @property
    def copied_notes(self) -> Path:
        return self.home / "copied-notes"

    @property
    def prompt_cache(self) -> Path:
        return self.home / "cache" / "prompts"

    @property
    def unfinished(self) -> Path:
        return self.home / "unfinished"

    @property
    def prefix_cache(self) -> Path:
        return self.home / "cache" / "prefixes"

    @property
    def model_records(self) -> Path:
        return self.home / "cache" / "models"

    @property
    def router_cache(self) -> Path:
        return self.home / "cache" / "router"

    @property
    def backups(self) -> Path:
        return self.home / "backups"

    @property
    def file_backups(self) -> Path:
        return self.backups / "files"

    @property
    def set_aside(self) -> Path:
        return self.home / "set-aside"

    @property
    def lab(self) -> Path:
        return self.home / "lab"

    @property
    def reflecting(self) -> Path:
        return self.home / "reflect.lock"

    @property
    def log(self) -> Path:
        return self.home / "logs" / "luna.log"
