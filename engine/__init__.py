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
    DamagedError,
    DiskFullError,
    DownloadError,
    InputError,
    LinkError,
    LunaError,
    MessageTooLongError,
    ModelError,
    ModelTooBigError,
    NewerFormatError,
    NoModelError,
    NotFoundError,
    SnapshotError,
    StoreError,
)
from engine.version import __version__

if TYPE_CHECKING:
    from engine.companion import Companion
    from engine.memory.archive import Exchange
    from engine.memory.fact_records import Fact
    from engine.memory.projects import Project
    from engine.memory.reminders import Reminder
    from engine.notes.notes import Passage
    from engine.prompt.inputs import Options
    from engine.search.indexer import Progress
    from engine.tools.approvals import Approval
    from engine.turn.reply_in_progress import Event, Reply
    from engine.types import (
        Action,
        Alternative,
        Checking,
        Conversation,
        Finished,
        Loading,
        Message,
        Step,
        Text,
        Thinking,
        Token,
        Turn,
        Unmeasured,
    )
else:

    def __getattr__(name: str) -> object:
        # `luna --help` should not wait for any of these.
        homes = {
            "Approval": "tools.approvals",
            "Event": "turn.reply_in_progress",
            "Reply": "turn.reply_in_progress",
            "Companion": "companion",
            "Options": "prompt.inputs",
            "Reminder": "memory.reminders",
            "Exchange": "memory.archive",
            "Fact": "memory.fact_records",
            "Project": "memory.projects",
            "Passage": "notes.notes",
            "Progress": "search.indexer",
        }
        if name in __all__:
            return getattr(import_module(f"engine.{homes.get(name, 'types')}"), name)
        raise AttributeError(f"module 'engine' has no attribute {name!r}")


__all__ = [
    "Action",
    "Alternative",
    "Approval",
    "CancelledError",
    "Checking",
    "Companion",
    "Conversation",
    "DamagedError",
    "DiskFullError",
    "DownloadError",
    "Event",
    "Exchange",
    "Fact",
    "Finished",
    "InputError",
    "LinkError",
    "Loading",
    "LunaError",
    "Message",
    "MessageTooLongError",
    "ModelError",
    "ModelTooBigError",
    "NewerFormatError",
    "NoModelError",
    "NotFoundError",
    "Options",
    "Passage",
    "Progress",
    "Project",
    "Reminder",
    "Reply",
    "SnapshotError",
    "Step",
    "StoreError",
    "Text",
    "Thinking",
    "Token",
    "Turn",
    "Unmeasured",
    "__version__",
]
