"""Each switch for how she behaves, and what its choices mean."""

import tomllib
from dataclasses import dataclass
from typing import Any

from engine.paths import ASSETS


@dataclass(frozen=True)
class Switch:
    title: str
    choices: dict[str, tuple[str, str]]
    """For each, its label and what it does. The first is the default."""
    part: str
    """Where the app shows it, if it does: a part of Settings or, capitalised, a page of the Memory screen."""
    numbers: range
    """Any of these will do too."""

    def allows(self, choice: str) -> bool:
        return choice in self.choices or (
            choice.isdecimal() and len(choice) < 9 and int(choice) in self.numbers
        )

    def meaning(self, choice: str) -> str:
        usual = next(iter(self.choices))
        return (
            self.choices[choice][1]
            if choice in self.choices
            else self.choices[usual][1].replace(usual, choice)
        )

    @property
    def options(self) -> str:
        numbers = [f"any number from {self.numbers[0]} to {self.numbers[-1]:,}"] if self.numbers else []
        return ", ".join([*(each for each in self.choices if not each.isdecimal()), *numbers])


def _switch(table: dict[str, Any]) -> Switch:
    least, most = table.get("numbers", (0, -1))
    choices = {name: (label, meaning) for name, (label, meaning) in table["choices"].items()}
    return Switch(table["title"], choices, table["part"], range(least, most + 1))


_TABLES = tomllib.loads((ASSETS / "switches.toml").read_text(encoding="utf-8"))
SWITCHES = {name: _switch(table) for name, table in _TABLES.items()}
