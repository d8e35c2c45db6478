"""What a turn starts from, for a message that is saved or one that is still being typed."""

from dataclasses import dataclass

from engine.behaviour import Behaviour
from engine.memory.conversations import Conversations
from engine.persona.persona import Persona
from engine.persona.personality import mood_for
from engine.prompt.inputs import Options, TurnInput
from engine.store.change import new_id
from engine.types import Message, Turn

_EARLIER = 6  # messages, for the language


@dataclass(frozen=True)
class TurnInputs:
    _conversations: Conversations
    _behaviour: Behaviour
    _for_guest: bool

    def __call__(self, asked: Message, persona: Persona, options: Options) -> TurnInput:
        mood = (
            mood_for(asked.text, asked.arousal)
            if self._behaviour.on("mood") and not persona.task
            else Turn.mood
        )
        thread = self._conversations.thread(asked.parent, _EARLIER)
        said = tuple(each.text for each in reversed(thread) if each.role == "user")
        return TurnInput(
            new_id(), asked, self.reply_at(asked.parent), persona, options, mood, self._for_guest, said
        )

    def reply_at(self, parent: str | None) -> Message | None:
        """That message, if it is hers."""
        message = self._conversations.message(parent) if parent else None
        return message if message and message.role == "assistant" else None
