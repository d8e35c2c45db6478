"""What the Chat screen shows, and what its buttons do."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePath

import flet as ft

from app.downloads import Downloads
from app.ui.chat.steps import doing
from app.ui.session import Session
from app.ui.voice.listener import Listener
from app.ui.voice.speaker import Speaker
from engine import (
    Action,
    Approval,
    CancelledError,
    Checking,
    Conversation,
    Exchange,
    InputError,
    Loading,
    Message,
    NoModelError,
    Options,
    Reply,
    Step,
    StoreError,
    Turn,
)
from engine.notes.attachments import MOST_IN_A_CHAT, Attachment, File
from engine.persona.persona import Persona
from engine.types import LUNA, Mark, where

PAGE = 30
"""Messages, or conversations, shown before the user asks for more."""
_HITS = 15
_WINDING_UP = 0.05  # seconds
_SUM_IT_UP = "Sum up this file."
_UNTIL_THEN = "Her model is still on its way. Until then she can take facts and reminders."
_NO_MODEL = "She has no model to think with. Choose one in Settings, under Models."
_ATTENDED = Options(can_ask=True)


@dataclass(frozen=True)
class Item:
    message: Message
    versions: tuple[str, ...]
    actions: tuple[Action, ...]
    where: str = ""
    """Where its model ran, if it could have been elsewhere."""
    earlier: tuple[Message, ...] = ()
    """What it drew on from other conversations."""
    files: tuple[Attachment, ...] = ()


@dataclass(eq=False)
class Live(ft.Observable):
    """The reply being written. It is apart from the rest so that a new token redraws nothing else."""

    text: str = ""
    thinking: str = ""
    status: str = ""
    checking: bool = False
    approval: Approval | None = None


@dataclass(eq=False)
class Thread(ft.Observable):
    conversation: Conversation | None = None
    items: tuple[Item, ...] = ()
    has_earlier: bool = False
    replying: bool = False
    checking: bool = False
    """She is going over her answer, which a new message cuts short."""
    failure: str = ""
    """Why the last message has no reply."""
    inspected: Turn | None = None
    found: str | None = None
    """The message that the user came to see. The thread is shown only as far as its turn."""
    persona: Persona | None = None
    """The one in use, unless it is Luna."""


@dataclass(eq=False)
class Listing(ft.Observable):
    conversations: tuple[Conversation, ...] = ()
    has_more: bool = False
    binned: bool = False
    covering: bool = False
    """On a narrow screen, the list is in front of the chat."""
    query: str = ""
    named: tuple[Conversation, ...] = ()
    hits: tuple[Exchange, ...] = ()


@dataclass(eq=False)
class Draft(ft.Observable):
    editing: str | None = None
    """The message that sending will replace."""
    shown: int = 0
    """Raised to put the text into the box again."""
    files: tuple[File, ...] = ()
    reading: str = ""
    """The name of a file that is on its way to join those."""
    # Not observed: the box already shows what is typed, and an echo could overtake the next key.
    _texts: dict[str | None, str] = field(default_factory=dict)

    def text(self, conversation: str | None) -> str:
        return self._texts.get(self.editing or conversation, "")

    def texts(self) -> dict[str | None, str]:
        """By conversation, or by the message that is being edited."""
        return dict(self._texts)

    def typed(self, conversation: str | None, text: str) -> None:
        self._texts[self.editing or conversation] = text


class Chat:
    def __init__(self, session: Session, downloads: Downloads) -> None:
        self.session = session
        self.thread, self.listing, self.live, self.draft = Thread(), Listing(), Live(), Draft()
        self.speaker = Speaker(session)
        self.listener = Listener(session, self, self.speaker, downloads)
        self._arousal: float | None = None
        self.id: str | None = None
        self._luna, self._downloads = session.luna, downloads
        self._reply: Reply | None = None
        self._starting, self._persona = False, LUNA
        self._messages = self._listed = PAGE
        self._revision: int | None = None
        self._refreshing, self._searching = asyncio.Lock(), asyncio.Lock()

    async def open_at(self, message: str) -> None:
        found = await asyncio.to_thread(self._luna.conversations.message, message)
        if (await asyncio.to_thread(self._luna.conversations.get, found.conversation)).binned:
            raise InputError("That conversation is in the bin. Restore it to see it.")
        latest = await asyncio.to_thread(self._luna.conversations.leaf, found.conversation)
        await self.open(found.conversation, None if found.id == latest else found.id)
        self.session.go("chat")

    async def greet(self) -> bool:
        """Open her greeting, if one is due and the user is not in the middle of a message."""
        with suppress(StoreError):  # on a full disk, she must still open
            writing = self.draft.text(self.id) or self.draft.files
            if not writing and (greeting := await asyncio.to_thread(self._luna.greet)):
                await self.open(greeting.conversation)
                return True
        return False

    async def search(self, query: str) -> None:
        async with self._searching:
            hits = await asyncio.to_thread(self._luna.archive.search, query, _HITS) if query.strip() else []
            named = await asyncio.to_thread(self._luna.conversations.named, query) if query.strip() else []
            self.listing.named = tuple(named)
            self.listing.query, self.listing.hits = query.strip(), tuple(hits)

    async def open(self, conversation: str | None, found: str | None = None) -> None:
        """None is a new conversation, which exists once something is said."""
        await self.listener.cancel()
        await self.speaker.hush()
        self.listener.ear.words, self._arousal = (), None
        self.id, self._messages, self._reply = conversation, PAGE, None
        self.thread.inspected, self.thread.failure = None, ""
        self.thread.found, self.listing.covering = found, False
        self.draft.editing = None
        await self.refresh()
        self.draft.shown += 1
        self._luna.prepare(self.id)

    async def send(self, text: str | None = None) -> None:
        """What is in the box, which is emptied only once the message is saved."""
        conversation, editing = self.id, self.draft.editing
        files = () if editing else self.draft.files
        said = text or self.draft.text(conversation)
        said = _SUM_IT_UP if files and not said.strip() else said
        end = self.thread.items[-1].message.id if self.thread.found and self.thread.items else None

        def begin() -> Reply:
            if end and not editing:  # the chat goes on from what is on screen
                self._luna.conversations.show(end, alone=True)
            return (
                self._luna.edit(editing, said, _ATTENDED)
                if editing
                else self._luna.send(said, conversation, _ATTENDED, files, self._arousal)
            )

        if self.draft.reading:
            raise InputError(f"She is still opening {self.draft.reading}.")
        if not (said.strip() and await self._start(begin)):
            return
        self.listener.ear.words, self._arousal = (), None
        self.draft.files = tuple(each for each in self.draft.files if each not in files)
        if text is None:
            self.draft.typed(conversation, self.draft.text(conversation).removeprefix(said))
            self.draft.editing = None
            self.draft.shown += 1

    @property
    def on_screen(self) -> bool:
        layout = self.session.layout
        return layout.screen == "chat" and not (self.listing.covering or self.thread.inspected)

    @property
    def replying(self) -> bool:
        return self._reply is not None

    def suggest(self, text: str) -> None:
        """Put it in the box, to be finished."""
        self.typed(text.removesuffix("…"))
        self.draft.shown += 1

    def dictated(self, text: str, arousal: float | None) -> None:
        self.typed(f"{self.draft.text(self.id).rstrip()} {text}".lstrip())
        self._arousal = arousal
        self.draft.shown += 1

    async def spoken(self, text: str, arousal: float | None) -> None:
        """In hands-free talk. It stops whatever she was saying."""
        await self.stop()
        while self._reply:
            await asyncio.sleep(_WINDING_UP)
        self.draft.editing, self._arousal = None, arousal
        await self.send(text)

    async def attach(self, path: str, data: bytes | None = None) -> None:
        if len(self.draft.files) >= MOST_IN_A_CHAT:
            raise InputError(f"A conversation can have {MOST_IN_A_CHAT} files.")
        self.draft.reading = PurePath(path).name
        try:
            file = await asyncio.to_thread(File.read, path, data)
        finally:
            self.draft.reading = ""
        self.draft.files = tuple(dict.fromkeys([*self.draft.files, file]))
        if file.remark:
            self.session.toast(f"{file.name}: {file.remark}")

    def detach(self, file: File) -> None:
        self.draft.files = tuple(each for each in self.draft.files if each != file)

    def typed(self, text: str) -> None:
        self.draft.typed(self.id, text)
        if not text.strip():
            self.listener.ear.words, self._arousal = (), None
        self._luna.typing(self.id, text="" if self.draft.editing or self.thread.found else text)

    async def retry(self, message: str) -> None:
        await self._start(lambda: self._luna.retry(message, _ATTENDED))

    async def continue_from(self, turn: Turn, token: int, alternative: int) -> None:
        if await self._start(lambda: self._luna.continue_from(turn.id, token, alternative)):
            self.thread.inspected = None

    async def stop(self) -> None:
        if self._reply:
            self._reply.stop()
        await self.speaker.hush()

    def edit(self, message: Message | None) -> None:
        self.draft.editing = message.id if message else None
        if message:
            self.draft.typed(self.id, message.text)

    async def inspect(self, message: str | None) -> None:
        self.thread.inspected = await asyncio.to_thread(self._luna.history.turn, message) if message else None

    async def mark(self, reply: str, verdict: Mark | None) -> None:
        await asyncio.to_thread(self._luna.history.mark, reply, verdict)
        await self.inspect(reply)

    async def show_version(self, message: str) -> None:
        self.thread.inspected, self.thread.found, self.thread.failure = None, None, ""
        await self.change(self._luna.conversations.show, message)
        self._luna.prepare(self.id)

    async def change(self, write: Callable[..., object], *arguments: str) -> None:
        await asyncio.to_thread(write, *arguments)
        await self.refresh()

    async def more(self, *, messages: int = 0, conversations: int = 0) -> None:
        self._messages += messages
        self._listed += conversations
        await self.refresh()

    async def show_bin(self, binned: bool) -> None:
        self._listed = PAGE
        await self.refresh(binned=binned)

    async def poll(self) -> bool:
        reply = self._reply
        if reply and reply.done:
            self._reply = None
            stopped = isinstance(reply.error, CancelledError)
            self.thread.failure = str(reply.error) if reply.error and not stopped else ""
            await self.refresh()
        elif reply:
            self._follow(reply)
        elif self._revision != await asyncio.to_thread(lambda: self._luna.conversations.revision):
            await self.refresh()
        elif self._persona != self._luna.settings.get("persona", LUNA):
            await self._notice_persona()
        return self._reply is not None

    async def _notice_persona(self) -> None:
        self._persona = self._luna.settings.get("persona", LUNA)
        found = await asyncio.to_thread(self._luna.personas.get)
        self.thread.persona = None if found.name == LUNA else found

    async def refresh(self, *, binned: bool | None = None) -> None:
        async with self._refreshing:
            wanted, store = self.id, self._luna.conversations
            binned = self.listing.binned if binned is None else binned
            reply = self._reply or (self._luna.replying(wanted) if wanted else None)
            self._revision = await asyncio.to_thread(lambda: store.revision)
            listed = await asyncio.to_thread(store.recent, binned=binned, limit=self._listed + 1)
            conversation, items = await asyncio.to_thread(self._read, wanted, reply)
            self.listing.conversations, self.listing.binned = tuple(listed[: self._listed]), binned
            self.listing.has_more = len(listed) > self._listed
            if self.listing.query:  # what it found may since have been binned, forgotten or erased
                await self.search(self.listing.query)
            await self._notice_persona()
            if wanted != self.id:
                return
            if conversation is None and wanted:  # it was deleted, here or elsewhere
                self.id = self.thread.inspected = self.draft.editing = reply = None
            self._reply = self._reply or reply
            if reply:
                self._follow(reply)
            self.thread.conversation, self.thread.items = conversation, items
            self.thread.has_earlier = len(items) == self._messages and items[0].message.parent is not None
            self.thread.replying = reply is not None

    def _read(self, wanted: str | None, reply: Reply | None) -> tuple[Conversation | None, tuple[Item, ...]]:
        store = self._luna.conversations
        try:
            conversation = store.get(wanted) if wanted else None
        except InputError:
            conversation = None
        if conversation is None or conversation.binned:
            return None, ()
        # While she answers again, the old reply and what followed it are out of sight.
        end = reply.message.id if reply else store.leaf(conversation.id)
        if (found := self.thread.found) and not reply:
            end = next((each.id for each in store.replies(found)[::-1] if each.role == "assistant"), found)
        messages = store.thread(end, self._messages)
        here, usual = self._luna.device_name, "" if self._luna.desktop.paired else "on this device"
        files = self._luna.attachments.of(conversation.id)
        return conversation, tuple(
            Item(
                message,
                (versions := tuple(store.versions(message))),
                self._luna.actions.of(message.id) if message.finish else (),
                "" if (place := where(message, here)) == usual else place,
                tuple(store.drawn_on(message)),
                tuple(each for each in files if each.message in versions),
            )
            for message in messages
        )

    async def _start(self, begin: Callable[[], Reply]) -> bool:
        if self._starting:
            return False
        if self._reply and not self._reply.done and not self.thread.checking:
            raise InputError("She is still writing. Stop her first, or wait.")
        self._starting = True
        try:
            await self.speaker.hush()
            reply = await asyncio.to_thread(begin)
        except NoModelError as error:
            raise InputError(_UNTIL_THEN if self._downloads.running else _NO_MODEL) from error
        finally:
            self._starting = False
        self.id, self._reply, self.thread.failure = reply.message.conversation, reply, ""
        self.thread.found = None
        if self.listener.ear.hands_free or self._luna.behaviour.get("read_aloud") == "always":
            await self.speaker.follow(reply)
        await self.refresh()
        return True

    def _follow(self, reply: Reply) -> None:
        last = reply.events[-1] if reply.events else None
        self.live.text, self.live.thinking = reply.text, reply.thinking
        self.live.approval = reply.approval
        self.live.checking = self.thread.checking = isinstance(last, Checking)
        if reply.stopping.is_set():
            self.live.status = "Stopping…"
        elif isinstance(last, Checking):
            self.live.status = f"{last.doing}…"
        elif isinstance(last, Step) and last.parts:
            self.live.status = f"Reading part {last.part} of {last.parts}…"
        elif isinstance(last, Step | Approval):
            self.live.status = doing(last.name if isinstance(last, Step) else "")
        else:
            self.live.status = f"Getting {last.model} ready…" if isinstance(last, Loading) else "Reading…"
