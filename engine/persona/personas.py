"""The personas that come with her, and the user's own, which sync.

Which is in use is this device's choice.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from engine.errors import InputError, NotFoundError
from engine.files import typed_path
from engine.persona.persona import MOST_LISTED, Persona, from_file, name_for, parse_persona, shipped
from engine.settings import Settings
from engine.store.change import new_id
from engine.store.store import Store
from engine.types import LUNA


class Personas:
    def __init__(self, store: Store, settings: Settings, on_erase: Callable[[], None]) -> None:
        self._store = store
        self._settings = settings
        self._on_erase = on_erase

    def all(self) -> list[Persona]:
        return list((shipped() | self._own()).values())

    def get(self, name: str | None = None) -> Persona:
        """With no name, the one in use."""
        wanted = name_for(name or self._settings.get("persona", LUNA))
        if found := self._own(wanted).get(wanted) or shipped().get(wanted):
            return found
        if name:
            names = ", ".join(each.name for each in self.all())
            raise NotFoundError(f"There is no persona {name!r}. Choose from: {names}.")
        return self.get(LUNA)

    def use(self, name: str) -> Persona:
        self._settings.set("persona", (found := self.get(name)).name)
        return found

    def is_own(self, name: str) -> bool:
        return bool(self._rows(name))

    def add(self, source: str | Path | Mapping[str, Any], *, replace: bool = False) -> Persona:
        """From a file, or a table like one. One with the title of a shipped persona stands in for it."""
        made = parse_persona(source) if isinstance(source, Mapping) else from_file(typed_path(source))
        with self._store.transaction():
            rows = self._rows(made.name)
            if not replace and (rows or made.name in shipped()):
                raise InputError(
                    f"There is already a persona called {made.title}. Give this one another title."
                )
            if not rows and len(self._rows()) >= MOST_LISTED:
                raise InputError(f"There can be {MOST_LISTED} personas of your own. Erase one first.")
            fields = {
                "name": made.name,
                "capsule": made.as_table(),
                "position": self._store.next_position("persona"),
            }
            self._store.write("persona", rows[-1].id if rows else new_id(), fields)
        return made

    def erase(self, name: str) -> None:
        found = self.get(name)
        if not (rows := self._rows(found.name)):
            raise InputError(f"{found.title} comes with the app, and cannot be erased.")
        for row in rows:
            self._store.erase("persona", row.id)
        self._on_erase()

    def _rows(self, name: str | None = None) -> list[Any]:
        return self._store.rows(
            "persona", "WHERE ?1 IS NULL OR name = ?1 ORDER BY position, id", name or None
        )

    def _own(self, name: str | None = None) -> dict[str, Persona]:
        found = {}
        for row in self._rows(name):
            with suppress(InputError):  # a later version may allow what this one cannot use
                found[row.name] = parse_persona(row.capsule, strict=False)
        return found
