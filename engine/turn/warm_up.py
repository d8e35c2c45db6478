"""Getting ready all that a message would otherwise wait for."""

import threading
from dataclasses import dataclass

from engine.clock import Clock
from engine.intents.example_classifier import ExampleClassifier
from engine.intents.router import Router
from engine.intents.safety.classifier import DangerClassifier
from engine.memory.conversations import Conversations
from engine.persona.personas import Personas
from engine.prompt.inputs import Options
from engine.turn.read_chat_ahead import ReadChatAhead


@dataclass(frozen=True)
class WarmUp:
    _clock: Clock
    _chats: Conversations
    _personas: Personas
    _examples: ExampleClassifier
    _router: Router
    _read_ahead: ReadChatAhead
    _danger: DangerClassifier

    def __call__(self, conversation: str | None, options: Options, stop: threading.Event) -> None:
        """On the scheduler's thread."""
        chats = self._chats
        self._examples.warm()
        self._router.warm(self._clock(), stop)
        if not stop.is_set():
            last = chats.message(leaf) if conversation and (leaf := chats.leaf(conversation)) else None
            self._read_ahead(conversation, last, self._personas.get(options.persona), options, stop)
        self._danger.warm(stop)
