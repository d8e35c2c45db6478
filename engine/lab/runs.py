"""A run's folder: how it was set up, its trials as they finish, and its results."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from engine.errors import InputError, NewerFormatError, NotFoundError, StoreError
from engine.files import disk_errors, write_text
from engine.lab.findings import Figure, from_json
from engine.records import record

FORMAT = 1


@dataclass(frozen=True)
class Setup:
    seed: int = 0
    trials: int = 0
    concepts: tuple[str, ...] = ()
    layer: int = 0
    strength: float = 0.0
    """A multiple of the concept's vector as it was read."""
    text: str = ""
    persona: str = ""
    """Its prompt."""


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.id = folder.name
        self.report = folder / "report.html"
        self.result_file = folder / "result.json"
        self._trials = folder / "trials.jsonl"

    @cached_property
    def about(self) -> dict[str, Any]:
        """The experiment, the model, the versions and the settings."""
        about = self.read("run")
        if isinstance(about.get("format"), int) and about["format"] > FORMAT:
            raise NewerFormatError(f"The run {self.id} was made by a newer Luna. Update Luna to open it.")
        if not {"experiment", "model", "settings", "started"} <= about.keys():
            raise StoreError(f"{self.folder / 'run.json'} is damaged. Erase that run, and start it again.")
        return about

    @property
    def experiment(self) -> str:
        return str(self.about["experiment"])

    @property
    def setup(self) -> Setup:
        return record(Setup, self.about["settings"])

    @property
    def finished(self) -> bool:
        return self.result_file.exists()

    @property
    def result(self) -> dict[str, Any]:
        if not self.finished:
            raise InputError(f"The run {self.id} has no results yet. Resume it first.")
        return self.read("result")

    def figures(self) -> list[Figure]:
        return [from_json(each) for each in self.result["figures"]]

    def records(self) -> list[dict[str, Any]]:
        """The finished trials. One that was being written at a crash is left out, and so is run again."""
        found: list[dict[str, Any]] = []
        with suppress(ValueError):
            for line in self._lines():
                found.append(json.loads(line))
        return found

    def done(self) -> int:
        return len(self._lines())

    def add(self, record: Mapping[str, Any]) -> None:
        with disk_errors("save a trial"), self._trials.open("ab") as file:
            file.write(json.dumps(record).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def read(self, name: str) -> dict[str, Any]:
        """One of its JSON files, or nothing."""
        path = self.folder / f"{name}.json"
        with disk_errors(f"read {path}"):
            data = path.read_bytes() if path.exists() else b"{}"
        with suppress(ValueError):
            if isinstance(value := json.loads(data), dict):
                return value
        raise StoreError(f"{path} is damaged. Erase that run, and start it again.")

    def write(self, name: str, value: Mapping[str, Any]) -> None:
        write_text(self.folder / f"{name}.json", json.dumps(value, indent=1))

    @contextmanager
    def held(self) -> Iterator[None]:
        """For the one program that may add to it."""
        lock = FileLock(self.folder / "lock")
        with disk_errors(f"open {self.folder}"):
            try:
                lock.acquire(timeout=0)
            except Timeout:
                raise InputError(f"The run {self.id} is going on elsewhere. Stop it there first.") from None
        try:
            whole = sum(len(line) + 1 for line in self._lines()[: len(self.records())])
            with disk_errors("save a trial"), self._trials.open("ab") as file:
                file.truncate(whole)
            yield
        finally:
            lock.release()

    def _lines(self) -> list[bytes]:
        with disk_errors(f"read {self._trials}"):
            return self._trials.read_bytes().split(b"\n")[:-1] if self._trials.exists() else []


class Runs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def all(self, experiment: str | None = None) -> list[Run]:
        """Those that can be read, the latest first."""
        found = []
        for run in self._every():
            with suppress(StoreError):
                if experiment in (None, run.experiment):
                    found.append(run)
        return sorted(found, key=lambda run: run.about.get("number", 0), reverse=True)

    def get(self, typed: str) -> Run:
        """By its id, or by an experiment's name for the latest of that."""
        wanted = typed.strip().lower()
        found = [run for run in self._every() if run.id == wanted] or self.all(wanted)
        if not found:
            raise NotFoundError(f"There is no run {typed[:60]!r}. `luna lab runs` lists them.")
        return found[0]

    def create(self, about: Mapping[str, Any]) -> Run:
        number = max((run.about.get("number", 0) for run in self.all()), default=0)
        with disk_errors(f"make a folder in {self._folder}"):
            self._folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            while True:
                number += 1
                with suppress(FileExistsError):
                    (folder := self._folder / f"{about['experiment']}-{number}").mkdir(parents=True)
                    break
        run = Run(folder)
        run.write("run", {"format": FORMAT, "number": number, **about})
        return run

    def erase(self, run: Run) -> None:
        with run.held():
            pass
        with disk_errors(f"erase {run.folder}"):
            shutil.rmtree(run.folder)

    def _every(self) -> list[Run]:
        return [Run(path.parent) for path in self._folder.glob("*/run.json")]
