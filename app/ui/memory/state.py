"""What the Memory screen shows."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import flet as ft

from app.ui.memory import herself
from app.ui.session import Session
from engine import Fact, Message, Passage, Progress
from engine.memory.fact_records import Status
from engine.notes.folders import Folder, NoteFile

PAGE = 30
TABS: dict[str, tuple[Status, ...]] = {
    "Facts": ("active",),
    "Suggested": ("candidate",),
    "Past": ("retired", "forgotten"),
    "Notes": (),
    "Luna": (),
}


@dataclass(eq=False)
class Known(ft.Observable):
    tab: str = "Facts"
    query: str = ""
    facts: tuple[Fact, ...] = ()
    suggested: int = 0
    rivals: dict[str, Fact | Message] = field(default_factory=dict)
    """For a fact that may have changed, what was said later."""
    imports: tuple[int, bool] = (0, False)
    """How many imported messages are unread, and whether she is reading them."""
    folders: tuple[Folder, ...] = ()
    skipped: tuple[NoteFile, ...] = ()
    passages: tuple[Passage, ...] = ()
    has_more: bool = False
    has_devices: bool = False
    page: herself.Page = field(default_factory=herself.Page)


@dataclass(eq=False)
class Indexing(ft.Observable):
    """Apart from the rest, so that a step of progress redraws nothing else."""

    progress: Progress | None = None


class Memory:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.known, self.indexing = Known(), Indexing()
        self._luna = session.luna
        self._shown = PAGE
        self._page = herself.PAGES[0]
        self._seen: object = None
        self._refreshing = asyncio.Lock()

    async def poll(self) -> bool:
        if self.session.layout.screen == "memory":
            self.indexing.progress = self._luna.index.progress
            if self._seen != await asyncio.to_thread(self._stamp):
                await self.refresh()
        return False

    async def show(self, tab: str) -> None:
        self._shown = PAGE
        self._luna.index.wake()
        await self.refresh(tab, "")

    async def turn_to(self, page: str) -> None:
        self._page, self._shown = page, PAGE
        await self.refresh()

    async def search(self, query: str) -> None:
        await self.refresh(None, query.strip())

    async def more(self) -> None:
        self._shown += PAGE
        await self.refresh()

    async def change(self, write: Callable[..., Any], *arguments: Any) -> Any:
        result = await asyncio.to_thread(write, *arguments)
        self._luna.index.wake()
        await self.refresh()
        return result

    async def refresh(self, tab: str | None = None, query: str | None = None) -> None:
        async with self._refreshing:
            tab, query = tab or self.known.tab, self.known.query if query is None else query
            self._seen = await asyncio.to_thread(self._stamp)
            read = await asyncio.to_thread(self._read, tab, query)
            for name, value in {**read, "tab": tab, "query": query}.items():
                setattr(self.known, name, value)

    def _stamp(self) -> object:
        return self._luna.conversations.revision, self._luna.index.rounds, self._luna.notes.folders.all()

    def _read(self, tab: str, query: str) -> dict[str, Any]:
        book, notes, most = self._luna.facts, self._luna.notes, self._shown
        if tab == "Luna":
            page = herself.read(self._luna, self._page, most + 1)
            return {"page": replace(page, items=page.items[:most]), "has_more": len(page.items) > most}
        if query and tab == "Facts":
            facts = book.search(query, PAGE)
        else:
            pinned = book.pinned() if tab == "Facts" else []
            facts = list(
                dict.fromkeys(
                    [*pinned, *(each for status in TABS[tab] for each in book.all(status, most + 1))]
                )
            )
        skipped = notes.folders.files(skipped=True, limit=most + 1) if tab == "Notes" and not query else []
        return {
            "facts": tuple(facts[:most]),
            "suggested": book.count("candidate"),
            "rivals": {each.id: later for each in facts[:most] if (later := self._luna.doubts.rival(each))},
            "imports": self._luna.unread.imports_left() if tab == "Suggested" else (0, False),
            "folders": tuple(notes.folders.all()),
            "has_devices": bool(self._luna.links.devices.all()),
            "skipped": tuple(skipped[:most]),
            "passages": tuple(notes.search(query)) if query and tab == "Notes" else (),
            "has_more": max(len(facts), len(skipped)) > most,
        }
