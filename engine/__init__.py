"""Luna's engine: open a Companion, send a message, read its events.

    with Companion() as luna:
        for event in luna.send("Hello"):
            ...

The names exported here are the public API; docs/api.md describes them.
"""

from engine.companion import Companion
from engine.errors import (
    CancelledError,
    DiskFullError,
    DownloadError,
    InputError,
    LunaError,
    MessageTooLongError,
    ModelError,
    ModelTooBigError,
    NewerFormatError,
    NoModelError,
    StoreError,
)
from engine.turn.loop import Options
from engine.turn.reply import Reply
from engine.types import (
    Alternative,
    Conversation,
    Event,
    Finished,
    Loading,
    Message,
    Text,
    Thinking,
    Token,
    Turn,
)
from engine.version import __version__

__all__ = [
    "Alternative",
    "CancelledError",
    "Companion",
    "Conversation",
    "DiskFullError",
    "DownloadError",
    "Event",
    "Finished",
    "InputError",
    "Loading",
    "LunaError",
    "Message",
    "MessageTooLongError",
    "ModelError",
    "ModelTooBigError",
    "NewerFormatError",
    "NoModelError",
    "Options",
    "Reply",
    "StoreError",
    "Text",
    "Thinking",
    "Token",
    "Turn",
    "__version__",
]
