"""The tab on Luna herself: its pages, and what each reads."""

from dataclasses import dataclass, field
from typing import Any

from engine import Companion
from engine.memory.learned import Learned
from engine.persona.persona import Persona
from engine.persona.personality import Trait

PAGES = ("Lessons", "Episodes", "Recipes", "Personality", "Personas", "Situation", "Thoughts")


@dataclass(frozen=True)
class Page:
    name: str = PAGES[0]
    items: tuple[Any, ...] = ()
    trends: dict[str, str] = field(default_factory=dict)
    traits: dict[str, Trait] = field(default_factory=dict)
    personas: tuple[tuple[Persona, bool], ...] = ()
    """Each, and whether it is the user's own."""
    in_use: str = ""
    lines: tuple[str, ...] = ()
    """Readings, or passing thoughts."""


def kept(luna: Companion, page: str) -> Learned[Any]:
    found: Learned[Any] = getattr(luna, page.lower())
    return found


def read(luna: Companion, page: str, most: int) -> Page:
    if page == "Personality":
        return Page(page, traits=luna.personality.traits())
    if page == "Personas":
        personas = tuple((each, luna.personas.is_own(each.name)) for each in luna.personas.all())
        return Page(page, personas=personas, in_use=luna.personas.get().name)
    if page == "Situation":
        readings = luna.situation.readings() if luna.behaviour.on("situation") else ()
        return Page(page, lines=tuple(each.line for each in readings))
    items, last = tuple(kept(luna, page).all(most)), luna.conversations.last_reply()
    trends = {each.id: luna.lessons.trend(each).words() for each in items if page == "Lessons"}
    musing = page == "Thoughts" and last and luna.behaviour.on("ambient")
    return Page(page, items, trends, lines=tuple(luna.ambient.current(last.id)) if musing and last else ())
