"""uvicorn, without its ten wake-ups a second."""

import asyncio
from types import FrameType

import uvicorn


class QuietServer(uvicorn.Server):
    """Its loop only watches for the end, so it may as well sleep until then."""

    def __init__(self, config: uvicorn.Config) -> None:
        config.date_header = False  # the loop is what kept that up to date
        super().__init__(config)
        self._ending = asyncio.Event()
        self._loop: asyncio.AbstractEventLoop | None = None

    async def main_loop(self) -> None:
        self._loop = asyncio.get_running_loop()
        if not self.should_exit:
            await self._ending.wait()

    def end(self) -> None:
        """From any thread."""
        self.should_exit = True
        if self._loop and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._ending.set)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        super().handle_exit(sig, frame)
        self.end()
