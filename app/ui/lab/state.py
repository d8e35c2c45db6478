"""What the Lab screen shows, and what its buttons do."""

import asyncio
import webbrowser
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeVar

import flet as ft

from app.lab_runner import Going, LabRunner
from app.ui.session import Session
from engine.lab.blind import Blind
from engine.lab.experiment import Bench, Record
from engine.lab.findings import Figure
from engine.lab.lab import EXPERIMENTS, Wishes
from engine.lab.ratings import Item, Ratings
from engine.lab.runs import Run

T = TypeVar("T")
PAGE = 10


@dataclass(frozen=True)
class Listed:
    run: Run
    title: str
    status: str
    finished: bool


@dataclass(frozen=True)
class Opened:
    run: Run
    title: str
    verdict: str
    figures: tuple[Figure, ...]
    to_rate: bool


@dataclass(frozen=True)
class Rating:
    items: tuple[Item, ...]
    at: int
    """The item that is shown. It is past the last once all are rated."""
    hash: str | None


@dataclass(frozen=True)
class Sealed:
    number: int
    hash: str
    options: tuple[str, ...]
    messages: tuple[tuple[str, str], ...]


@dataclass(eq=False)
class Desk(ft.Observable):
    page: Literal["home", "result", "rating", "blind"] = "home"
    runs: tuple[Listed, ...] = ()
    more: bool = False
    going: Going | None = None
    opened: Opened | None = None
    rating: Rating | None = None
    sealed: Sealed | None = None
    waiting: str | None = None
    """In a blind session: the message that she is answering, or an empty one while she guesses."""


def _title(run: Run) -> str:
    return EXPERIMENTS[run.experiment].title if run.experiment in EXPERIMENTS else run.experiment


class Laboratory:
    def __init__(self, session: Session, runner: LabRunner) -> None:
        self.session, self.runner, self.lab = session, runner, runner.lab
        self.desk = Desk(going=runner.latest)
        self._shown = PAGE
        self._series: Blind | None = None

    async def poll(self) -> bool:
        desk, was, going = self.desk, self.desk.going, self.runner.latest
        if going != was:
            desk.going = going
            if going and not going.running:
                await self.refresh()
                done = next((each for each in desk.runs if each.run.id == going.run and each.finished), None)
                if done and desk.page == "home":
                    await self.open(done.run)
        return False

    async def refresh(self, more: int = 0) -> None:
        self._shown += more
        self.desk.runs, self.desk.more = await asyncio.to_thread(self._list)

    async def home(self) -> None:
        await self.refresh()
        self.desk.page = "home"

    async def start(self, name: str, wishes: Wishes) -> None:
        self.runner.check_free()
        if name == Blind.name:
            self._series = await asyncio.to_thread(self.lab.series, wishes)
            return await self._show_session(self._series)
        await self.resume(await asyncio.to_thread(self.lab.start, name, wishes))

    async def resume(self, run: Run) -> None:
        if run.experiment == Blind.name:
            self._series = Blind(run)
            return await self._show_session(self._series)
        self.runner.start(run)
        self.desk.going = self.runner.latest
        await self.refresh()

    async def erase(self, run: Run) -> None:
        await asyncio.to_thread(self.lab.runs.erase, run)
        await self.home()

    async def open(self, run: Run) -> None:
        def read() -> Opened:
            to_rate = run.experiment in EXPERIMENTS and self.lab.experiment(run).sealed
            return Opened(run, _title(run), run.result["verdict"], tuple(run.figures()), to_rate)

        self.desk.opened, self.desk.page = await asyncio.to_thread(read), "result"

    async def open_report(self, run: Run) -> None:
        if not await asyncio.to_thread(webbrowser.open, run.report.as_uri()):
            await self.session.copy(str(run.report))
            self.session.toast("No browser would open it, so its path has been copied.")

    async def rate(self, run: Run, item: int | None = None, score: int = 0) -> None:
        """Score an item, if one is given, and show the first that has no score."""

        def write() -> Rating:
            ratings = Ratings(run)
            if item:
                ratings.rate(item, score)
            items = tuple(ratings.items())
            at = next((at for at, each in enumerate(items) if each.score is None), len(items))
            return Rating(items, at, ratings.hash)

        self.desk.rating, self.desk.page = await asyncio.to_thread(write), "rating"

    async def freeze(self, run: Run) -> None:
        await asyncio.to_thread(Ratings(run).freeze)
        await self.rate(run)

    async def unseal(self, run: Run) -> None:
        await asyncio.to_thread(self.lab.unseal, run)
        await self.open(run)

    async def say(self, text: str) -> None:
        if (series := self._series) and self.desk.waiting is None:
            await self._on_bench(series, text, lambda bench: series.say(bench, text))
            await self._show_session(series)

    async def guess(self, option: str) -> Record | None:
        if not (series := self._series) or self.desk.waiting is not None:
            return None
        record = await self._on_bench(series, "", lambda bench: series.guess(bench, option))
        await asyncio.to_thread(self.lab.write_up, series.run)
        await self.open(series.run)
        return record

    async def _on_bench(self, series: Blind, waiting: str, step: Callable[[Bench], T]) -> T:
        def run() -> T:
            self.session.luna.unload()
            with series.run.held(), self.lab.bench(series.run) as bench:
                return step(bench)

        self.runner.check_free()
        self.desk.waiting = waiting
        try:
            return await asyncio.to_thread(run)
        finally:
            self.desk.waiting = None

    async def _show_session(self, series: Blind) -> None:
        shown = await asyncio.to_thread(series.shown)
        said = tuple((each["role"], each["text"]) for each in shown["messages"])
        self.desk.sealed = Sealed(shown["number"], shown["hash"], tuple(shown["options"]), said)
        self.desk.page = "blind"

    def _list(self) -> tuple[tuple[Listed, ...], bool]:
        runs = self.lab.runs.all()
        listed = (
            Listed(run, _title(run), run.result["verdict"] if run.finished else "Unfinished", run.finished)
            for run in runs[: self._shown]
        )
        return tuple(listed), len(runs) > self._shown
