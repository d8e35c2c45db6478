"""The REST API: her personality."""

from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import Field

from app.server.memory import Body
from engine import Companion
from engine.persona.personality import MANNERS, Trait

Level = Annotated[float | None, Field(ge=0, le=1)]
Name = Literal["humour", "formality", "warmth", "verbosity", "curiosity"]


class Personality(Body):
    humour: Level = None
    formality: Level = None
    warmth: Level = None
    verbosity: Level = None
    curiosity: Level = None
    locked: list[Name] | None = Field(
        None, description="The traits that do not drift. The rest are unlocked."
    )


def _shown(traits: dict[str, Trait]) -> Personality:
    locked = [name for name, each in traits.items() if each.locked]
    return Personality.model_validate(
        {name: each.value for name, each in traits.items()} | {"locked": locked}
    )


def personality_routes(luna: Companion) -> APIRouter:
    router = APIRouter(prefix="/api/memory/personality", tags=["Personality"])

    @router.get("")
    def get_personality() -> Personality:
        return _shown(luna.personality.traits())

    @router.put("")
    def set_personality(body: Personality) -> Personality:
        """A field that is left out stays as it is."""
        locks = {} if body.locked is None else {name: name in body.locked for name in MANNERS}
        return _shown(luna.personality.set(body.model_dump(exclude_none=True, exclude={"locked"}), locks))

    return router
