"""How one model is run."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from engine.errors import InputError


def _setting(default: float | None, low: float, high: float, *, whole: bool = False) -> Any:
    return field(default=default, metadata={"low": low, "high": high, "whole": whole})


TOOL_CHOICES = {
    "auto": "What suits the model",
    "needed": "Only those needed",
    "all": "All, every time",
    "off": "None",
}


@dataclass(frozen=True)
class Profile:
    context: int = _setting(4096, 512, 1_048_576, whole=True)
    max_tokens: int = _setting(1024, 1, 65_536, whole=True)
    """For one reply, thinking included."""
    thinking_budget: int = _setting(256, 0, 65_536, whole=True)
    temperature: float = _setting(0.7, 0, 5)
    top_k: int = _setting(40, 0, 1_000_000, whole=True)
    top_p: float = _setting(0.95, 0, 1)
    min_p: float = _setting(0.05, 0, 1)
    repeat_penalty: float = _setting(1.1, 0.5, 3)
    presence_penalty: float = _setting(0.0, -2, 2)
    frequency_penalty: float = _setting(0.0, -2, 2)
    gpu_layers: int | None = _setting(None, 0, 1000, whole=True)
    """None chooses for this device, as it does for `threads`."""
    threads: int | None = _setting(None, 1, 256, whole=True)
    tools: str = field(default="auto", metadata={"choices": TOOL_CHOICES})
    """Which tools the model is shown."""

    def changed(self, changes: Mapping[str, Any]) -> "Profile":
        """A copy with checked changes. Values may be text, as typed."""
        return replace(self, **{name: _checked(name, value) for name, value in changes.items()})


SETTINGS = {setting.name: setting for setting in fields(Profile)}


def _checked(name: str, value: Any) -> Any:
    if name not in SETTINGS:
        raise InputError(f"There is no model setting {name!r}. Choose from: {', '.join(SETTINGS)}.")
    limits, automatic = SETTINGS[name].metadata, SETTINGS[name].default is None
    typed = str(value).strip().lower()
    if choices := limits.get("choices"):
        if typed not in choices:
            raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
        return typed
    if automatic and typed in ("none", "auto", ""):
        return None
    try:
        number = float(typed if limits["whole"] else typed.replace(",", "."))
    except ValueError:
        number = math.nan
    if not limits["low"] <= number <= limits["high"] or (limits["whole"] and not number.is_integer()):
        raise InputError(
            f"{name} must be a {'whole ' * limits['whole']}number from {limits['low']} to {limits['high']}"
            f"{', or auto' * automatic}, not {value!r}."
        )
    return int(number) if limits["whole"] else number
