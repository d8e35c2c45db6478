"""Files that are attached to a conversation. Only their masked text is kept, and it goes with its message."""

import mimetypes
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PureWindowsPath

from engine.errors import InputError
from engine.files import typed_path
from engine.notes import readers
from engine.notes.document import entries
from engine.notes.notes import Passage
from engine.search.index import Entry
from engine.store.change import fold, new_id
from engine.store.store import Store
from engine.types import ATTACHED, Message

MAX_TEXT = 1_000_000
"""Characters in one file."""
MOST_IN_A_CHAT = 10
_NAME = 120  # characters
_PICTURES = (".heic", ".heif", ".webp", ".avif", ".dng")  # which not every system's table has
_NOT_READ = (
    ".doc",
    ".odt",
    ".pages",
    ".xls",
    ".xlsx",
    ".ods",
    ".ppt",
    ".pptx",
    ".epub",
    ".zip",
    ".eml",
    ".msg",
)


@dataclass(frozen=True)
class File:
    """One that has been read, and can be sent with a message."""

    name: str
    passages: tuple[Entry, ...]
    remark: str = ""
    """What part of it could not be read."""

    @classmethod
    def read(cls, path: str | Path, data: bytes | None = None) -> "File":
        """With `data`, `path` is only its name."""
        name = PureWindowsPath(typed_path(path).name).name.encode(errors="replace").decode()
        ending, kind = Path(name).suffix.lower(), mimetypes.guess_type(name)[0] or ""
        try:
            if kind.startswith("image/") or ending in _PICTURES:
                raise InputError("It is a picture, and she cannot see pictures.")
            if ending in _NOT_READ:
                raise InputError(
                    "She reads PDF, DOCX, HTML, Markdown and any plain text. Save it as one of those."
                )
            document = readers.read(typed_path(path)) if data is None else readers.parse(name, data)
            if (length := sum(len(each.text) for each in document.sections)) > MAX_TEXT:
                raise InputError(f"It has {length:,} characters, and the limit is {MAX_TEXT:,}.")
            if not (passages := entries(document, Path(name).stem)):
                raise InputError(document.remark or "It is empty.")
        except InputError as error:
            raise InputError(f"{name} cannot be attached. {error}") from error
        return cls(name[-_NAME:], tuple(passages), document.remark)


@dataclass(frozen=True)
class Attachment:
    id: str
    message: str
    name: str
    remark: str


class Attachments:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.passages = lru_cache(MOST_IN_A_CHAT)(self._passages)

    def of(self, conversation: str) -> list[Attachment]:
        rows = self._store.rows("attachment", "WHERE conversation = ? ORDER BY position, id", conversation)
        return [Attachment(each.id, each.message, each.name, each.remark or "") for each in rows]

    def add(self, message: Message, files: Sequence[File]) -> None:
        with self._store.transaction():
            if files and len(files) + len(self.of(message.conversation)) > MOST_IN_A_CHAT:
                raise InputError(f"A conversation can have {MOST_IN_A_CHAT} files. Start a new one for more.")
            for file in files:
                fields = {
                    "conversation": message.conversation,
                    "message": message.id,
                    "name": file.name,
                    "remark": file.remark,
                    "position": self._store.next_position("attachment"),
                    "passages": [[each.text, each.about, each.page] for each in file.passages],
                }
                self._store.write("attachment", new_id(), fields, derived_from=[message.id])

    def _passages(self, attached: Attachment) -> list[Passage]:
        path, kept = f"{ATTACHED}{attached.id}/{attached.name}", fold(self._store.changes(attached.id))
        return [Passage(path, page, text, about) for text, about, page in kept.get("passages") or ()]
