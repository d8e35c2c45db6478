"""Recipes: steps with tools that worked. One is off until the user agrees to keep it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from engine.language.tone import substance
from engine.language.words import shortened
from engine.memory.learned import Item, Learned, common
from engine.store.change import new_id
from engine.types import Message, ToolUse

_FEWEST, _MOST, _ARGUMENT = 2, 6, 80
_LOOKED_AT = 200


@dataclass(frozen=True)
class Recipe(Item):
    """Its text is the request that it suits."""

    steps: tuple[dict[str, Any], ...]

    def words(self) -> str:
        return ", then ".join(
            f"{step['name']} {json.dumps(step['arguments'], ensure_ascii=False)}" for step in self.steps
        )


class Recipes(Learned[Recipe]):
    kind, longest = "recipe", 300

    def offer(self, request: Message, uses: Sequence[ToolUse]) -> Recipe | None:
        """None unless several steps worked, and she has nothing like it."""
        steps = [
            {"name": use.name, "arguments": {name: _short(value) for name, value in use.arguments.items()}}
            for use in uses
            if use.status == "done"
        ]
        if not _FEWEST <= len(steps) <= _MOST or uses[-1].status != "done" or self._like(request.text):
            return None
        text = shortened(request.text, self.longest - 1)
        return self._create(new_id(), text, [request.id], messages=[request.id], steps=steps, paused=True)

    def bearing_on(self, text: str) -> list[Recipe]:
        return [each for each in self._like(text) if each.on][:1]

    def _like(self, text: str) -> list[Recipe]:
        said = substance(text)

        def nearness(recipe: Recipe) -> float:
            own = substance(recipe.text)
            return 2 * len(own & said) / (len(own) + len(said) or 1)

        return sorted(
            (each for each in self.all(_LOOKED_AT) if nearness(each) >= 0.5), key=nearness, reverse=True
        )

    def _read(self, row: Any) -> Recipe:
        return Recipe(*common(row), tuple(row.steps or ()))


def _short(value: Any) -> Any:
    return value if len(str(value)) <= _ARGUMENT else shortened(str(value), _ARGUMENT)
