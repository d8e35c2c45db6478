"""The app's one calibration. It outlives a closed tab, and goes on after a restart unless it was paused."""

import threading
from contextlib import suppress
from dataclasses import dataclass, replace

from app.device.system import System
from app.logs import explained
from engine import CancelledError, Companion, InputError, LunaError, Progress

_KEY = "unfinished_calibration"


@dataclass(frozen=True)
class Calibration:
    model: str
    running: bool = True
    progress: Progress | None = None
    waiting: bool = False
    """For the charger."""
    error: str = ""


class Calibrating:
    def __init__(self, luna: Companion, system: System) -> None:
        self.latest: Calibration | None = None
        self._luna, self._system = luna, system
        self._stop = threading.Event()

    @property
    def working(self) -> bool:
        return bool(self.latest and self.latest.running and not self.latest.waiting)

    def start(self, model: str, *, only_charging: bool) -> None:
        if self.latest and self.latest.running:
            raise InputError("Another model is being calibrated. Pause that, or wait for it.")
        self._luna.settings.set(_KEY, {"model": model, "only_charging": only_charging})
        self.latest, self._stop = Calibration(model), threading.Event()
        threading.Thread(
            target=self._run, args=(self.latest, only_charging), name="luna-calibrate", daemon=True
        ).start()

    def resume(self) -> None:
        with suppress(LunaError):
            if left := self._luna.settings.get(_KEY, {}):
                self.start(str(left.get("model")), only_charging=bool(left.get("only_charging")))

    def pause(self) -> None:
        self._stop.set()
        self._luna.settings.set(_KEY, {})

    def close(self) -> None:
        self._stop.set()

    def _run(self, begun: Calibration, only_charging: bool) -> None:
        luna, stop, error = self._luna, self._stop, ""

        def unplugged() -> bool:
            battery = self._system.battery()
            return bool(battery and (battery.low or (only_charging and not battery.charging)))

        def on_progress(progress: Progress) -> None:
            self.latest = replace(begun, progress=progress, waiting=unplugged())
            if (current := luna.models.current()) is None or current.name != begun.model:
                self.pause()  # or each question would push the new model out of memory

        try:
            luna.calibration.run(
                begun.model, on_progress=on_progress, stop=stop, waiting=lambda: unplugged() or luna.in_use
            )
        except CancelledError:
            pass
        except Exception as failure:
            error = "" if stop.is_set() else explained(failure)
        with suppress(LunaError):
            if not stop.is_set():
                luna.settings.set(_KEY, {})
        self.latest = Calibration(begun.model, running=False, error=error)
