"""Reading replies aloud: in her own voice where it has the language, and otherwise in the system's."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import flet as ft
from flet_audio import Audio, AudioState, AudioStateChangeEvent

from app.ui.session import Session
from engine import LunaError, Reply
from engine.language.detect import language_code
from engine.voice.narration import Narration
from engine.voice.sound import as_wav

LIVE = "live"
_TICK, _GRACE = 0.03, 2.0  # seconds. A player that never reports its end is given that much longer
_AHEAD = 3  # sentences
_NO_VOICE = "This system has no voice that she can use. Get hers in Models, or install espeak-ng."
Source = Callable[[], tuple[str, bool]]
"""The text so far, and whether that is all."""


@dataclass(eq=False)
class Reading(ft.Observable):
    reply: str | None = None
    """The one being read. LIVE stands for one that is still being written."""


@dataclass(frozen=True)
class _Piece:
    text: str
    language: str
    wav: bytes = b""
    seconds: float = 0


class Speaker:
    def __init__(self, session: Session) -> None:
        self.reading = Reading()
        self.lately: deque[str] = deque(maxlen=2)
        self.sounding = self.paused = False
        self._session, self._voice, self._system = session, session.luna.voice, session.system
        self._task: asyncio.Task[None] | None = None
        self._audio: Audio | None = None

    async def read(self, reply: str, text: str) -> None:
        await self._start(reply, lambda: (text, True), "en")

    async def follow(self, reply: Reply) -> None:
        def source() -> tuple[str, bool]:
            done = reply.done
            if done and not reply.error:
                self.reading.reply = reply.wait().id
            return "" if reply.error or reply.stopping.is_set() else reply.text, done

        await self._start(LIVE, source, await asyncio.to_thread(language_code, reply.message.text))

    async def hush(self) -> None:
        if task := self._task:
            task.cancel()
            await asyncio.wait([task])

    async def _start(self, reply: str, source: Source, language: str) -> None:
        await self.hush()
        self.reading.reply, self.paused = reply, False
        self._task = asyncio.ensure_future(self._session.on(self._narrate, source, language)())

    async def _narrate(self, source: Source, language: str) -> None:
        pieces: asyncio.Queue[_Piece | None] = asyncio.Queue(_AHEAD)
        making = asyncio.create_task(self._make(source, language, pieces))
        try:
            while piece := await pieces.get():
                self.lately.append(piece.text)
                self.sounding = True
                await (self._play(piece) if piece.wav else self._speak(piece))
                self.sounding = False
            await making
        finally:
            making.cancel()
            self.reading.reply, self.sounding = None, False

    async def _make(self, source: Source, language: str, pieces: "asyncio.Queue[_Piece | None]") -> None:
        narration, seen, whole = Narration(), ("", False), False
        try:
            await asyncio.to_thread(self._voice.prepare, speaking=language == "en")
            while not whole:
                if (now := source()) == seen:
                    await asyncio.sleep(_TICK)
                    continue
                text, whole = seen = now
                for each in narration.more(text, language, whole=whole):
                    language = await asyncio.to_thread(language_code, text, language)
                    await pieces.put(await asyncio.to_thread(self._made, each, language))
        except Exception:
            await pieces.put(None)
            raise
        await pieces.put(None)

    def _made(self, text: str, language: str) -> _Piece:
        if not self._voice.speaks(language):
            return _Piece(text, language)
        samples, rate = self._voice.say(text)
        return _Piece(text, language, as_wav(samples, rate), len(samples) / rate)

    async def _play(self, piece: _Piece) -> None:
        left = piece.seconds and piece.seconds + _GRACE

        def changed(event: AudioStateChangeEvent) -> None:
            nonlocal left
            left = 0 if event.state == AudioState.COMPLETED else left

        await self._unpaused()
        if not left:
            return
        if audio := self._audio:
            audio.src, audio.on_state_change = piece.wav, changed
            audio.update()
        else:
            audio = self._audio = Audio(piece.wav, autoplay=True, on_state_change=changed)
        try:
            while left > 0:
                await asyncio.sleep(_TICK)
                left -= _TICK
                if self.paused and left > 0:
                    await audio.pause()
                    await self._unpaused()
                    await audio.resume()
        except asyncio.CancelledError:
            with suppress(Exception):  # the window may have closed
                await asyncio.wait_for(audio.pause(), _GRACE)
            raise

    async def _speak(self, piece: _Piece) -> None:
        """The system's voice cannot pause, so it starts the sentence again."""
        await self._unpaused()
        try:
            if not await asyncio.to_thread(self._system.speak, piece.text, piece.language):
                raise LunaError(_NO_VOICE)
            while not self.paused and await asyncio.to_thread(self._system.speaking):
                await asyncio.sleep(_TICK)
        except asyncio.CancelledError:
            await asyncio.to_thread(self._system.speak, "")
            raise
        if self.paused:
            await asyncio.to_thread(self._system.speak, "")
            await self._speak(piece)

    async def _unpaused(self) -> None:
        while self.paused:
            await asyncio.sleep(_TICK)
