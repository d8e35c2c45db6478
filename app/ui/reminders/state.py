"""What the Reminders screen shows, and what its buttons do."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import flet as ft

from app.ui.session import Session
from engine import Reminder
from engine.language.calendar import moment_words

_PAST = 20
_NEAR = 2.0  # seconds before one falls due, from which it is watched closely


@dataclass(eq=False)
class Agenda(ft.Observable):
    waiting: tuple[Reminder, ...] = ()
    coming: tuple[Reminder, ...] = ()
    past: tuple[Reminder, ...] = ()
    muted: bool = False
    """The system does not let her notify."""
    minute: int = 0
    """Of the last look, so that "today" and the time left do not go stale."""


class Reminders:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.agenda = Agenda()
        self.store = session.luna.reminders
        self._revision: int | None = None

    async def poll(self) -> bool:
        luna, agenda = self.session.luna, self.agenda
        now = luna.clock().timestamp()
        ahead = agenda.coming[0].at.timestamp() - now if agenda.coming else _NEAR
        revision = await asyncio.to_thread(lambda: luna.conversations.revision)
        if revision != self._revision or ahead <= 0 or agenda.minute != now // 60:
            self._revision, agenda.minute = revision, int(now // 60)
            open_, past = await asyncio.to_thread(lambda: (self.store.open(), self.store.past(_PAST)))
            agenda.waiting = tuple(each for each in open_ if each.waiting)
            agenda.coming, agenda.past = tuple(each for each in open_ if not each.waiting), tuple(past)
        if self.session.layout.screen == "reminders":
            agenda.muted = not await asyncio.to_thread(self.session.system.may_notify)
        return ahead < _NEAR

    async def change(self, write: Callable[..., Reminder], reminder: Reminder, *more: Any, said: str) -> None:
        """Change one, and offer to undo it."""
        before = await asyncio.to_thread(self.store.state, reminder.id)
        after = await asyncio.to_thread(write, reminder.id, *more)
        await self.poll()
        if after.status == "pending":
            said += f". {self.rings(after)}"
        self.session.toast(said, self.session.on(asyncio.to_thread, self.store.restore, reminder.id, before))

    def rings(self, reminder: Reminder) -> str:
        return f"It rings {moment_words(reminder.at, self.session.luna.clock())}."
