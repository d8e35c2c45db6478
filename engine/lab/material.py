"""The lab's prompts and scenarios, which are in assets."""

import hashlib
import tomllib
from functools import cache
from typing import Any

from engine.inference.seam import ChatMessage
from engine.paths import ASSETS

FOLDER = ASSETS / "lab"
PLAIN = "You are a helpful assistant."


@cache
def material(name: str) -> dict[str, Any]:
    return tomllib.loads((FOLDER / f"{name}.toml").read_text(encoding="utf-8"))


def digest(*names: str) -> str:
    """Changes when their words do, so that a run is never finished with other prompts than it began with."""
    return hashlib.sha256(repr([material(name) for name in names]).encode()).hexdigest()[:16]


def asking(text: str, system: str = PLAIN) -> list[ChatMessage]:
    """With an empty `system` there is no such message."""
    return [*[ChatMessage("system", system)] * bool(system), ChatMessage("user", text)]
