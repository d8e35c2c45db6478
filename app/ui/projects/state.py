"""What the Projects screen shows."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

import flet as ft

from app.ui.session import Session
from engine import Project
from engine.memory.projects import Trial

PAGE, NOTES = 20, 3


@dataclass(eq=False)
class Board(ft.Observable):
    projects: tuple[tuple[Project, tuple[Trial, ...]], ...] = ()
    """Each with its latest notes, and one more if there are more."""
    has_more: bool = False
    opened: str | None = None
    """The one whose notes are all on show."""


class Projects:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.board = Board()
        self.store = session.luna.projects
        self._shown = PAGE
        self._revision: int | None = None

    async def poll(self) -> bool:
        if self.session.layout.screen == "projects":
            revision = await asyncio.to_thread(lambda: self.session.luna.conversations.revision)
            if revision != self._revision:
                self._revision = revision
                await self.refresh()
        return False

    async def change(self, write: Callable[[], object]) -> None:
        await asyncio.to_thread(write)
        await self.refresh()

    async def more(self) -> None:
        self._shown += PAGE
        await self.refresh()

    async def open(self, project: str) -> None:
        self.board.opened = project
        await self.refresh()

    async def refresh(self) -> None:
        def notes(project: Project) -> tuple[Trial, ...]:
            return tuple(
                self.store.trials(project.id, None if project.id == self.board.opened else NOTES + 1)
            )

        order = ("active", "paused", "done")
        everyone = sorted(await asyncio.to_thread(self.store.all), key=lambda each: order.index(each.status))
        self.board.projects = await asyncio.to_thread(
            lambda: tuple((each, notes(each)) for each in everyone[: self._shown])
        )
        self.board.has_more = len(everyone) > self._shown
