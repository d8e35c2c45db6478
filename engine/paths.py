"""Where Luna's files are."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the assets inside the package; a checkout has them beside it.
ASSETS = _PACKAGE / "_assets" if (_PACKAGE / "_assets").is_dir() else _PACKAGE.parent / "assets"


def _usual_folder() -> Path:
    import platformdirs  # on Android its import asks Java for a class that Flet lacks, and aborts

    return platformdirs.user_data_path("luna", appauthor=False)


class Paths:
    def __init__(self, home: Path, models: Path) -> None:
        self.home = home
        self.models = models
        self.database = home / "thoughts.db"
        self.index = home / "index.db"
        self.settings = home / "settings.json"
        self.keys = home / "keys" / "keys.json"
        self.certificate = home / "keys" / "certificate.pem"
        """With its private key."""
        self.copied_notes = home / "copied-notes"
        self.prompt_cache = home / "cache" / "prompts"
        self.unfinished = home / "unfinished"
        self.prefix_cache = home / "cache" / "prefixes"
        self.model_records = home / "cache" / "models"
        self.router_cache = home / "cache" / "router"
        self.backups = home / "backups"
        self.file_backups = self.backups / "files"
        self.set_aside = home / "set-aside"
        self.calibration = home / "calibration"
        self.lab = home / "lab"
        self.reflecting = home / "reflect.lock"
        self.log = home / "logs" / "luna.log"

    @classmethod
    def find(cls, home: str | Path | None = None, models: str | Path | None = None) -> "Paths":
        """The folders given, else LUNA_HOME and LUNA_MODELS, else the platform's convention."""
        home = home or os.environ.get("LUNA_HOME") or _usual_folder()
        models = models or os.environ.get("LUNA_MODELS") or _usual_folder() / "models"
        return cls(Path(home).expanduser().absolute(), Path(models).expanduser().absolute())
