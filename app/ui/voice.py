"""Reading replies aloud."""

import asyncio
from dataclasses import dataclass

import flet as ft

from app.device.speech import spoken
from app.ui.session import Session
from engine import LunaError


@dataclass(eq=False)
class Heard(ft.Observable):
    reply: str | None = None


class Voice:
    def __init__(self, session: Session) -> None:
        self.heard = Heard()
        self._system = session.system
        self._behaviour = session.luna.behaviour

    async def read(self, reply: str, text: str) -> None:
        if not await asyncio.to_thread(self._system.speak, spoken(text)):
            raise LunaError(
                "This system has no voice that she can use. On Linux, install speech-dispatcher or espeak-ng."
            )
        self.heard.reply = reply

    async def finished(self, reply: str, text: str) -> None:
        """Only a whole reply is read, so that no hedge or correction is missed."""
        if self._behaviour.get("read_aloud") == "always" and await asyncio.to_thread(
            self._system.speak, spoken(text)
        ):
            self.heard.reply = reply

    async def hush(self) -> None:
        if self.heard.reply:
            self.heard.reply = None
            await asyncio.to_thread(self._system.speak, "")

    async def poll(self) -> bool:
        if self.heard.reply and not await asyncio.to_thread(self._system.speaking):
            self.heard.reply = None
        return False
