"""What the Models screen shows, and what its buttons do."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import flet as ft

from app.calibrating import Calibrating, Calibration
from app.downloads import Download, Downloads, about_how_long
from app.ui.paths import is_copy
from app.ui.session import Session
from engine import LunaError
from engine.files import size_text
from engine.language.numbers import counted
from engine.models.hardware import Hardware
from engine.models.library import Model
from engine.models.pace import words_a_second
from engine.review.fit import Fit

_PROGRESS_EVERY = 0.4
_BIG = 30_000_000
_USUAL_LINE, _READING = 50e6 / 8, 4  # bytes a second, and words a second


@dataclass(frozen=True)
class Offer:
    model: Model
    problem: str | None
    recommended: bool
    download_bytes: int
    """With the search models, if those are still to come."""
    resumable: bool
    outlook: str = ""
    """For one that is not here yet: how long it takes to fetch, and how fast it will write."""


@dataclass(eq=False)
class Shelf(ft.Observable):
    offers: tuple[Offer, ...] = ()
    current: Model | None = None
    embedder: Path | None = None
    download: Download | None = None
    fit: Fit | None = None
    """The current model's, and how many questions a paused calibration has asked it."""
    asked: int = 0
    calibration: Calibration | None = None

    @property
    def fetching_chat(self) -> Download | None:
        """The download, if it is running and is of a chat model."""
        names = [each.model.name for each in self.offers if each.model.role == "chat"]
        return (
            self.download if self.download and self.download.running and self.download.name in names else None
        )


def _outlook(model: Model, size: int, hardware: Hardware) -> str:
    fetching = f"It takes {about_how_long(size / _USUAL_LINE)} to download at 50 Mbit/s."
    if (pace := words_a_second(model.bytes, hardware)) is None:
        return f"{fetching} On this graphics card she should write far faster than you read."
    against = (
        "faster than"
        if pace > 1.5 * _READING
        else "about as fast as"
        if pace > 0.7 * _READING
        else "slower than"
    )
    words = counted(max(round(pace if pace < 15 else round(pace, -1)), 1), "word")
    return f"{fetching} Here she should write roughly {words} a second, {against} you read."


def ask_before_downloading(session: Session, downloads: Downloads, name: str, size: int) -> None:
    """Only if it is big, and the network is paid for by the byte."""
    if size < _BIG or not session.system.metered():
        return downloads.start(session.luna, name)
    about = ft.Text(f"This is {size_text(size)}, and you are on mobile data or another metered network.")
    session.dialog(
        "Download on this network?",
        [about],
        "Download",
        lambda: asyncio.to_thread(downloads.start, session.luna, name, metered=True),
    )


class Models:
    def __init__(
        self, session: Session, downloads: Downloads, calibrating: Calibrating, on_switch: Callable[[], None]
    ) -> None:
        self.session = session
        self.shelf = Shelf()
        self.downloads, self.calibrating = downloads, calibrating
        self.library = session.luna.models
        self._on_switch = on_switch
        self._seen: object = None
        self._shown_at = 0.0

    async def poll(self) -> bool:
        download = self.downloads.latest
        running = bool(download and download.running)
        calibration = self.calibrating.latest
        if (
            now := (self._files(), download and download.name, running, calibration and calibration.running)
        ) != self._seen:
            self._seen = now
            await self.refresh()
            self._shown_at = 0
        if time.monotonic() > self._shown_at + _PROGRESS_EVERY:
            self.shelf.download, self._shown_at = download, time.monotonic()
            self.shelf.calibration = calibration
        return running

    async def refresh(self) -> None:
        before = self.shelf.current
        self.shelf.offers, self.shelf.current = await asyncio.to_thread(self._read)
        self.shelf.embedder = (await asyncio.to_thread(self.library.helper, "embedder")).path
        self.shelf.fit, self.shelf.asked = await asyncio.to_thread(self._fit)
        if before != self.shelf.current:
            self._on_switch()

    async def change(self, write: Callable[..., object], *arguments: Any) -> None:
        await asyncio.to_thread(write, *arguments)
        await self.refresh()

    def download(self, name: str, size: int) -> None:
        ask_before_downloading(self.session, self.downloads, name, size)

    async def add(self, path: str) -> None:
        """Choose a file of the user's own, and fetch the search models if this is the first."""
        first = self.shelf.current is None
        await self.change(self.library.adopt if is_copy(path) else self.library.use, path)
        if first and not self.downloads.running and (missing := self.library.missing()):
            self.download(missing[0].name, sum(each.download_bytes for each in missing))

    async def remove(self, model: Model) -> None:
        if model == self.shelf.current:
            await asyncio.to_thread(self.session.luna.unload)  # Windows cannot delete a file that is in use
        await self.change(self.library.remove, model.name)

    def _fit(self) -> tuple[Fit | None, int]:
        with suppress(LunaError):  # there is no model, or its card says what is wrong with it
            return self.session.luna.calibration.fit(), self.session.luna.calibration.asked()
        return None, 0

    def _files(self) -> list[int]:
        """Changes when the command line, or a file manager, changes the models."""
        times = []
        for path in (
            self.library.folder,
            self.session.luna.paths.settings,
            self.session.luna.paths.calibration,
            self.session.luna.paths.model_records,
        ):
            with suppress(OSError):
                times.append(path.stat().st_mtime_ns)
        return times

    def _read(self) -> tuple[tuple[Offer, ...], Model | None]:
        library = self.library
        recommended, hardware = library.recommended().name, library.hardware()
        offers = tuple(
            Offer(
                model,
                library.problem(model),
                model.name == recommended,
                size := sum(entry.download_bytes for entry in library.missing(model)),
                library.downloaded(model) > 0,
                "" if model.installed or model.role != "chat" else _outlook(model, size, hardware),
            )
            for model in library.all()
        )
        return offers, library.current()
