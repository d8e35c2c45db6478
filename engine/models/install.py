"""From catalogue entries to model files: the space check, the downloads and the conversion."""

import shutil
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from engine.errors import CancelledError, DiskFullError
from engine.files import disk_errors, patiently, size_text
from engine.models.catalogue import Entry
from engine.models.download import bytes_held, download

SPARE = 100_000_000  # left free, so that conversations can still be saved


@dataclass(frozen=True)
class Progress:
    title: str
    stage: Literal["waiting", "downloading", "converting"]
    done: int
    """Bytes held, out of `total`, over all the models being fetched."""
    total: int
    converted: float = 0.0
    """The share of this model, while it is being converted."""

    @property
    def share(self) -> float:
        """Of the stage."""
        return self.converted if self.stage == "converting" else self.done / max(self.total, 1)

    @property
    def words(self) -> str:
        held = f"{size_text(self.done)} of {size_text(self.total)}"
        return f"{self.doing}: {f'{self.converted:.0%}' if self.stage == 'converting' else held}"

    @property
    def doing(self) -> str:
        if self.stage == "waiting":
            return f"Another Luna is fetching {self.title}"
        return f"{self.stage.capitalize()} {self.title}"


def model_path(folder: Path, entry: Entry) -> Path:
    return folder / f"{entry.name}.gguf"


def scratch_folder(folder: Path, entry: Entry) -> Path:
    return folder / ".downloads" / entry.name


def held_bytes(folder: Path, entry: Entry) -> int:
    """How much of an unfinished download is there."""
    return sum(bytes_held(scratch_folder(folder, entry) / file.name) for file in entry.files)


def install(
    entries: Sequence[Entry], folder: Path, on_progress: Callable[[Progress], None], stop: threading.Event
) -> None:
    total = sum(entry.download_bytes for entry in entries)
    with disk_errors(f"save the model in {folder}"):
        (folder / ".downloads").mkdir(parents=True, exist_ok=True)
        _check_space(entries, folder)
        before = 0
        for entry in entries:
            _Installer(entry, folder, before, total, on_progress, stop).run()
            before += entry.download_bytes


def _check_space(entries: Sequence[Entry], folder: Path) -> None:
    # A checkpoint is deleted once it is converted, so only the largest counts.
    needed = sum(entry.bytes - (0 if entry.converted else held_bytes(folder, entry)) for entry in entries)
    needed += SPARE + max(
        (entry.download_bytes - held_bytes(folder, entry) for entry in entries if entry.converted), default=0
    )
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise DiskFullError(
            f"{entries[0].title} needs {size_text(needed)} of disk space, and {folder} has "
            f"{size_text(free)} free. Free some space, or choose a smaller model."
        )


@dataclass
class _Installer:
    entry: Entry
    folder: Path
    before: int
    total: int
    on_progress: Callable[[Progress], None]
    stop: threading.Event

    def run(self) -> None:
        scratch = scratch_folder(self.folder, self.entry)
        lock = FileLock(f"{scratch}.lock")
        while True:  # the app and the command line may both be fetching it
            try:
                with lock.acquire(timeout=0.25):
                    if not model_path(self.folder, self.entry).exists():
                        self._fetch(scratch)
                    return
            except Timeout:
                self._report("waiting", held_bytes(self.folder, self.entry))

    def _fetch(self, scratch: Path) -> None:
        scratch.mkdir(exist_ok=True)
        done = 0

        def on_bytes(held: int) -> None:
            self._report("downloading", done + held)

        for file in self.entry.files:
            on_bytes(bytes_held(scratch / file.name))
            download(self.entry.url(file), file, scratch / file.name, on_bytes, self.stop)
            done += file.bytes
        made = scratch / self.entry.files[0].name
        if self.entry.converted:
            from engine.models.convert import convert

            made = scratch / "converted.gguf"
            on_share = partial(self._report, "converting", done)
            convert(scratch, made, self.entry.title, self.entry.quantisation, on_share)
        patiently(lambda: made.replace(model_path(self.folder, self.entry)))
        shutil.rmtree(scratch)

    def _report(
        self, stage: Literal["waiting", "downloading", "converting"], done: int, converted: float = 0.0
    ) -> None:
        if self.stop.is_set():
            raise CancelledError("The download is paused.")
        self.on_progress(Progress(self.entry.title, stage, self.before + done, self.total, converted))
