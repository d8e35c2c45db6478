"""The device's live readings, for her situation."""

import os
from collections.abc import Callable
from contextlib import suppress

import psutil

from app.device.system import System
from engine import Companion
from engine.persona.situation import Sensed

_PROCESSORS = ("coretemp", "k10temp", "cpu_thermal", "cpu-thermal", "soc_thermal")
# The RuntimeError is from a Windows whose performance counters are off.
_UNREADABLE = (OSError, AttributeError, ValueError, RuntimeError, psutil.Error)


def sense_for(luna: Companion, system: System, plugins: Callable[[], tuple[str, ...]] = tuple) -> None:
    """With LUNA_NOW there are none, so that a run repeats."""

    def sense(watching: bool) -> Sensed:
        battery = system.battery()
        return Sensed(
            battery.percent if battery else None,
            bool(battery and battery.charging),
            _temperature(),
            _load(),
            plugins(),
            system.focused_window() if watching else None,
            system.playing() if watching else None,
        )

    if not os.environ.get("LUNA_NOW"):
        luna.situation.sense = sense


def _temperature() -> float | None:
    with suppress(*_UNREADABLE):
        found = psutil.sensors_temperatures()
        return max(each.current for name in _PROCESSORS for each in found.get(name, ()))
    return None


def _load() -> float | None:
    """Over the last minute, to the nearest tenth, since each change is read afresh.

    On Windows, psutil gives zero until it has watched for a while.
    """
    with suppress(*_UNREADABLE):
        if load := psutil.getloadavg()[0]:
            return round(min(load / (os.cpu_count() or 1), 1), 1)
    return None
