"""Each model's fit: the one made on this device, else the one that ships with Luna, else the rough one."""

import hashlib
import json
import logging
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from engine.errors import ModelError
from engine.files import disk_errors, replacing
from engine.models.header import read_header
from engine.models.library import Model
from engine.review.fit import Fit, read_fit, shipped_fit

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fits:
    _folder: Path

    def of(self, model: Model) -> Fit:
        """One that was made here gains the probes shipped since, and what calibrating does not measure."""
        try:
            own = read_fit(json.loads(self.path(model, "json").read_bytes()))
            shipped = self.shipped(model)
            return replace(
                own, probes={**shipped.probes, **own.probes}, after_thinking=shipped.after_thinking
            )
        except (FileNotFoundError, ModelError):
            return self.shipped(model)
        except (OSError, ValueError) as error:
            log.warning("The fit for %s cannot be read, so calibrate it again: %s", model.name, error)
            return self.shipped(model)

    @staticmethod
    def shipped(model: Model) -> Fit:
        return shipped_fit(model.entry.name if model.entry else "")

    def keep(self, model: Model, fit: Fit) -> None:
        with disk_errors("save the fit"), replacing(self.path(model, "json")) as scratch:
            scratch.write_text(json.dumps(asdict(fit)), encoding="utf-8")

    def path(self, model: Model, suffix: str) -> Path:
        """By the file's fingerprint, so another file of the same name starts afresh."""
        known_by = model.name if model.server else read_header(model.path).fingerprint
        return self._folder / f"{hashlib.sha256(known_by.encode()).hexdigest()[:24]}.{suffix}"
