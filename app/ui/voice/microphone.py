"""The microphone's sound, as it comes. It is held in memory, and never written."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

import flet as ft
import flet_audio_recorder as recording

from engine import LunaError
from engine.voice.sound import RATE, Samples, from_pcm

_SILENT = 5.0  # seconds without any sound at all
_REFUSED = "Luna is not allowed to use a microphone, or there is none. Allow it in {}, and try again."
_NONE = "No sound comes from the microphone. Check that one is plugged in, and that no other app holds it."


class Microphone:
    def __init__(self, page: ft.Page) -> None:
        self._page = page
        self._recorder: recording.AudioRecorder | None = None
        self._chunks: asyncio.Queue[bytes] = asyncio.Queue()

    @asynccontextmanager
    async def opened(self, *, cancel_echo: bool) -> AsyncIterator[Callable[[], Awaitable[Samples]]]:
        """Yields what waits for the next of it."""
        if not self._recorder:
            self._recorder = recording.AudioRecorder(on_stream=self._arrived)
        recorder, self._chunks = self._recorder, asyncio.Queue()
        source = recording.AndroidAudioSource
        how = recording.AudioRecorderConfiguration(
            recording.AudioEncoder.PCM16BITS,
            cancel_echo=cancel_echo,
            channels=1,
            sample_rate=RATE,
            android_configuration=recording.AndroidRecorderConfiguration(
                audio_source=source.VOICE_COMMUNICATION if cancel_echo else source.VOICE_RECOGNITION
            ),
        )
        try:
            try:
                allowed = await recorder.start_recording(configuration=how)
            except (RuntimeError, TimeoutError) as error:
                raise LunaError(_NONE) from error
            if not allowed:
                raise LunaError(
                    _REFUSED.format("the browser" if self._page.web else "this device's settings")
                )
            yield self._next
        finally:
            with suppress(Exception):  # the window may have closed
                await asyncio.wait_for(recorder.cancel_recording(), _SILENT)
            self._chunks = asyncio.Queue()

    def _arrived(self, event: recording.AudioRecorderStreamEvent) -> None:
        ft.context.disable_auto_update()
        self._chunks.put_nowait(event.chunk)

    async def _next(self) -> Samples:
        try:
            chunks = [await asyncio.wait_for(self._chunks.get(), _SILENT)]
        except TimeoutError:
            raise LunaError(_NONE) from None
        return from_pcm(
            b"".join([*chunks, *(self._chunks.get_nowait() for _ in range(self._chunks.qsize()))])
        )
