"""Her character's parts, wired together."""

from collections.abc import Callable

from engine.behaviour import Behaviour
from engine.clock import Clock
from engine.memory.conversations import Conversations
from engine.memory.fact_book import FactBook
from engine.memory.reminders import Reminders
from engine.persona.ambient import Ambient
from engine.persona.personality import Personality
from engine.persona.personas import Personas
from engine.persona.situation import Situation
from engine.settings import Settings
from engine.store.store import Store


class Character:
    def __init__(
        self,
        store: Store,
        clock: Clock,
        settings: Settings,
        conversations: Conversations,
        facts: FactBook,
        reminders: Reminders,
        on_erase: Callable[[], None],
    ) -> None:
        self.behaviour = Behaviour(settings)
        self.personas = Personas(store, settings, on_erase)
        self.personality = Personality(store)
        self.situation = Situation(clock, reminders, self.behaviour)
        self.ambient = Ambient(conversations, facts)
