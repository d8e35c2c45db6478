"""Fitting a model on this device. Each answer is saved as it comes, so the work can stop and go on."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from engine.calibration.asking import lead_of
from engine.calibration.judging import is_right
from engine.calibration.refitting import Answer, refitted
from engine.errors import CancelledError, InputError, ModelError
from engine.files import disk_errors, replacing
from engine.models.library import Library, Model
from engine.paths import ASSETS
from engine.review.fit import FEATURES, Fit
from engine.review.flags import already_hedges
from engine.review.risk import measured_lead
from engine.runtime.fits import Fits
from engine.runtime.loaded_model import LoadedModel
from engine.runtime.model_selector import Wanted
from engine.runtime.scheduler import Scheduler
from engine.search.indexer import Progress

FEWEST, USUAL = 40, 200
"""Questions."""
_WAIT = 1.0  # seconds between looks, while something else has the model


@cache
def questions() -> list[dict[str, Any]]:
    lines = (ASSETS / "calibration_questions.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


@dataclass(frozen=True)
class Calibrate:
    _library: Library
    _fits: Fits
    _loaded_model: LoadedModel
    _scheduler: Scheduler

    def fit(self, model: Wanted = None) -> Fit:
        """The one in use."""
        return self._fits.of(self._library.for_chat(model))

    def asked(self, model: Wanted = None) -> int:
        """How many questions an unfinished run has got through."""
        return len(self._saved(self._library.for_chat(model)))

    def run(
        self,
        model: Wanted = None,
        count: int = USUAL,
        on_progress: Callable[[Progress], None] = lambda _: None,
        stop: threading.Event | None = None,
        waiting: Callable[[], bool] = bool,
    ) -> Fit:
        """It gives way to any message, and holds off while `waiting`. Stopped, it raises CancelledError."""
        if not FEWEST <= count <= len(questions()):
            raise InputError(f"Ask from {FEWEST} to {len(questions())} questions, not {count}.")
        chosen, stop = self._library.for_chat(model), stop or threading.Event()
        answers = self._saved(chosen)
        while len(answers) < count:
            on_progress(Progress("Asking questions", len(answers), count))
            if stop.wait(_WAIT * (held := waiting() or self._scheduler.busy)):
                raise CancelledError("Calibrating was stopped. It will go on from there.")
            if not held:
                with suppress(CancelledError):  # a message came, so the question is asked again
                    ask = partial(self._answer, chosen, len(answers))
                    answers.append(self._scheduler.call(ask, threading.Event(), idle=True))
                    self._save(chosen, answers)
        given = [each for each in answers[:count] if each]
        fit = None
        if len(given) >= FEWEST // 2:
            self._fits.keep(
                chosen, fit := replace(refitted(self._fits.shipped(chosen), given), questions=count)
            )
        with disk_errors("finish calibrating"):
            self._fits.path(chosen, "answers").unlink(missing_ok=True)
        if not fit:
            raise ModelError(f"{chosen.title} answered only {len(given)} of the questions, which is too few.")
        return fit

    def _answer(self, chosen: Model, number: int, stop: threading.Event) -> Answer | None:
        """None if she declined, or said herself that she was unsure."""
        asked, profile, fit = questions()[number], self._library.profile(chosen), self._fits.shipped(chosen)
        model = self._loaded_model.get(chosen, profile, stop)
        if not (written := lead_of(model, profile, fit, text := asked["question"], number, stop)):
            raise CancelledError("It gave way.")
        if written.unmeasured:
            raise ModelError(f"{chosen.title} gives no probabilities, so there is nothing to fit.")
        if not written.tokens or already_hedges(written.text):
            return None
        measured, right = measured_lead(written.tokens, text), is_right(written.text, text, asked["answers"])
        return Answer(measured.features, not right, measured.reading(written.readings))

    def _saved(self, model: Model) -> list[Answer | None]:
        """Nothing, if it is damaged or another version's."""
        with suppress(OSError, ValueError, TypeError, ModelError):
            saved = [
                each and Answer(*each) for each in json.loads(self._fits.path(model, "answers").read_bytes())
            ]
            return saved if all(tuple(each.features) == FEATURES for each in saved if each) else []
        return []

    def _save(self, model: Model, answers: list[Answer | None]) -> None:
        with disk_errors("save the answers"), replacing(self._fits.path(model, "answers")) as scratch:
            scratch.write_text(json.dumps(answers), encoding="utf-8")
