"""Luna's engine: open a Companion, send a message, read its events.

    with Companion() as luna:
        for event in luna.send("Hello"):
            ...

The names exported here are the public API; docs/api.md describes them.
"""

from importlib import import_module
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    from engine.companion import Companion
    from engine.turn.loop import Options
else:

    def __getattr__(name: str) -> object:
        # These bring in SQLite and numpy, which `luna --help` should not wait for.
        if module := {"Companion": "engine.companion", "Options": "engine.turn.loop"}.get(name):
            return getattr(import_module(module), name)
        raise AttributeError(f"module 'engine' has no attribute {name!r}")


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
