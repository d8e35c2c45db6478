"""What the model is told. The words are in assets."""

import tomllib
from functools import cache

from engine.paths import ASSETS

_TINY = 500_000_000


@cache
def persona(parameters: int | None) -> str:
    """A tiny model recites a longer one back instead of answering."""
    name = "luna-tiny" if parameters and parameters < _TINY else "luna"
    return (ASSETS / "personas" / f"{name}.md").read_text(encoding="utf-8").strip()


@cache
def prompts() -> dict[str, str]:
    return tomllib.loads((ASSETS / "prompts.toml").read_text(encoding="utf-8"))
