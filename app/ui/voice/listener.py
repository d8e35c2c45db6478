"""Dictating into the message box, and talking hands-free."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

import flet as ft
import numpy as np

from app.downloads import Download, Downloads
from app.ui.parts import muted
from app.ui.session import Session
from app.ui.voice.microphone import Microphone
from app.ui.voice.speaker import Speaker
from engine import InputError, Token
from engine.files import size_text
from engine.voice.detector import Utterance
from engine.voice.narration import is_echo
from engine.voice.sound import Samples
from engine.voice.voice import Heard

_WAITS, _WAITS_HANDS_FREE = 10, 90  # seconds without a word
_DOWNLOAD = "voice"
Next = Callable[[], Awaitable[Samples]]


class Chatting(Protocol):
    @property
    def on_screen(self) -> bool: ...

    @property
    def replying(self) -> bool: ...

    def dictated(self, text: str, arousal: float | None) -> None: ...

    async def spoken(self, text: str, arousal: float | None) -> None: ...


@dataclass(eq=False)
class Ear(ft.Observable):
    """Apart from the message box, which must not be redrawn while someone types."""

    on: bool = False
    """The microphone is."""
    hands_free: bool = False
    status: str = ""
    level: float = 0
    words: tuple[Token, ...] = ()
    """Those that were last put into the box."""
    download: Download | None = None


class Listener:
    def __init__(self, session: Session, chat: Chatting, speaker: Speaker, downloads: Downloads) -> None:
        self.ear = Ear()
        self._session, self._chat, self._speaker, self._downloads = session, chat, speaker, downloads
        self._voice, self._microphone = session.luna.voice, Microphone(session.page)
        self._task: asyncio.Task[None] | None = None
        self._finished = self._echoes = False

    async def start(self, hands_free: bool) -> None:
        await self.cancel()
        await self._speaker.hush()
        if not await asyncio.to_thread(lambda: self._voice.can_hear):
            return self._offer_download()
        self._task = asyncio.ensure_future(self._session.on(self._run, hands_free)())

    def finish(self) -> None:
        """She need not wait for the pause."""
        self._finished = True

    async def cancel(self) -> None:
        if task := self._task:
            task.cancel()
            await asyncio.wait([task])

    async def poll(self) -> bool:
        latest, before = self._downloads.latest, self.ear.download
        self.ear.download = latest if latest and latest.name == _DOWNLOAD and latest.running else None
        if before and latest and not self.ear.download:
            self._session.toast(
                latest.error or "She can now listen and speak." * self._voice.can_hear or "Paused."
            )
        if self.ear.on and not self._chat.on_screen:  # it is never on where that cannot be seen
            await self.cancel()
        return self.ear.on or bool(self.ear.download)

    def _offer_download(self) -> None:
        library, metered = self._session.luna.models, self._session.system.metered()
        size = size_text(sum(each.download_bytes for each in library.missing(library.find(_DOWNLOAD))))
        about = [
            ft.Text(f"To listen and speak she needs two models, which are {size}."),
            muted(
                "They work offline, and no sound is ever kept." + " You are on a metered network." * metered,
                14,
            ),
        ]

        async def start() -> None:
            await asyncio.to_thread(self._downloads.start, self._session.luna, _DOWNLOAD, metered=metered)

        self._session.dialog("Download her voice?", about, "Download", start)

    async def _run(self, hands_free: bool) -> None:
        ear = self.ear
        ear.on, ear.hands_free, ear.words, ear.status = True, hands_free, (), "Turning the microphone on…"
        self._finished = self._echoes = False
        loading = asyncio.ensure_future(
            asyncio.to_thread(self._voice.prepare, hearing=True, speaking=hands_free)
        )
        loading.add_done_callback(
            lambda done: done.cancelled() or done.exception()
        )  # hearing will meet it too
        try:
            await (self._converse() if hands_free else self._dictate())
        finally:
            ear.on, ear.hands_free, ear.status, ear.level = False, False, "", 0
            self._speaker.paused = False

    async def _dictate(self) -> None:
        async with self._microphone.opened(cancel_echo=False) as sound:
            samples, _ = await self._utterance(sound, _WAITS)
        self.ear.on = False
        if not (heard := await self._hear(samples)).text:
            raise InputError("She heard no words. Try again, nearer to the microphone.")
        self.ear.words = heard.words
        self._chat.dictated(heard.text, await asyncio.to_thread(self._voice.reading, heard))

    async def _converse(self) -> None:
        speaker, awake = self._speaker, ft.Wakelock()
        try:
            async with self._microphone.opened(cancel_echo=True) as sound:
                with suppress(RuntimeError):
                    await awake.enable()
                while len((said := await self._utterance(sound, _WAITS_HANDS_FREE))[0]):
                    heard, over_her = await self._hear(said[0]), said[1]
                    if heard.text and over_her and is_echo(heard.words, speaker.lately):
                        self._echoes = True
                    elif heard.text:
                        await self._chat.spoken(
                            heard.text, await asyncio.to_thread(self._voice.reading, heard)
                        )
                    speaker.paused = False
            self._session.toast("It was quiet for a while, so the microphone is off.")
        finally:
            with suppress(Exception):
                await asyncio.wait_for(awake.disable(), 1)

    async def _utterance(self, sound: Next, waits: float) -> tuple[Samples, bool]:
        """Nothing, if nobody speaks for so long. And whether it began while she was speaking."""
        utterance, speaker = await asyncio.to_thread(Utterance), self._speaker
        since, over_her = time.monotonic(), False
        while not (utterance.ended or self._finished):
            samples, busy = await sound(), self._chat.replying or speaker.reading.reply is not None
            deaf = self._echoes and speaker.reading.reply is not None and not utterance.begun
            utterance.feed(samples * (not deaf))
            if utterance.begun and not speaker.paused:
                over_her, speaker.paused = speaker.sounding, True
            since = time.monotonic() if busy or utterance.begun else since
            if time.monotonic() > since + waits:
                return samples[:0], False
            loudness = 10 * np.log10(np.square(samples).sum() / (len(samples) or 1) + 1e-9)
            self.ear.level = round(float(np.clip((loudness + 55) / 40, 0, 1)), 1)
            self.ear.status = (
                "Listening" if utterance.begun or not busy else "Speaking" if speaker.sounding else "Thinking"
            )
        self._finished = False
        return utterance.samples, over_her

    async def _hear(self, samples: Samples) -> Heard:
        self.ear.status, self.ear.level = "Working out your words…", 0
        return await asyncio.to_thread(self._voice.hear, samples)
