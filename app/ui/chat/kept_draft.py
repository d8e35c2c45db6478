"""What is in the message box, kept on a phone while the app is out of sight, where Android may end it."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from app.ui.chat.state import Chat
from engine import LunaError
from engine.files import write_private
from engine.notes.attachments import File
from engine.records import record


def keep(chat: Chat) -> None:
    draft = chat.draft
    texts = [(owner, text) for owner, text in draft.texts().items() if text.strip()]
    if (texts or draft.files) and not chat.session.luna.is_guest:
        kept = {"open": chat.id, "editing": draft.editing, "texts": texts}
        write_private(_path(chat), [json.dumps(kept | {"files": list(map(asdict, draft.files))}).encode()])


def drop(chat: Chat) -> None:
    if not chat.session.luna.is_guest:
        _path(chat).unlink(missing_ok=True)


async def restore(chat: Chat) -> bool:
    """Whether there was one."""
    with suppress(OSError, ValueError, KeyError, TypeError, LunaError):
        if not chat.session.luna.is_guest:
            kept = json.loads(_path(chat).read_bytes())
            drop(chat)
            for owner, text in kept["texts"]:
                chat.draft.typed(owner, text)
            chat.draft.files = tuple(record(File, each) for each in kept["files"])
            await chat.open(kept["open"])
            chat.draft.editing = chat.id and kept["editing"]
            return True
    return False


def _path(chat: Chat) -> Path:
    return chat.session.luna.paths.unfinished / "draft.json"
