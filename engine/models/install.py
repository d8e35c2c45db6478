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
from engine.models import hub
from engine.models.catalogue import Entry, RemoteFile
from engine.models.download import RefusedError, bytes_held, download
from engine.models.header import split_paths

Stage = Literal["waiting", "held back", "downloading", "converting"]
SPARE = 100_000_000  # left free, so that conversations can still be saved


@dataclass(frozen=True)
class Progress:
    title: str
    stage: Stage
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
        if self.stage == "held back":
            return f"The hub has asked Luna to wait before she fetches {self.title}"
        return f"{self.stage.capitalize()} {self.title}"


def model_paths(folder: Path, entry: Entry) -> list[Path]:
    if entry.onnx:
        return [folder / entry.name / Path(file.name).name for file in entry.files]
    whole = folder / f"{entry.name}.gguf"
    return [whole] if entry.converted or len(entry.files) == 1 else split_paths(whole, len(entry.files))


def model_path(folder: Path, entry: Entry) -> Path:
    return model_paths(folder, entry)[0]


def _fetched(folder: Path, entry: Entry, file: RemoteFile) -> Path:
    """The hub chose a GGUF's name, so it is not used as a path."""
    return scratch_folder(folder, entry) / (file.name if entry.converted else file.sha256)


def scratch_folder(folder: Path, entry: Entry) -> Path:
    return folder / ".downloads" / entry.name


def held_bytes(folder: Path, entry: Entry) -> int:
    """How much of an unfinished download is there."""
    return sum(bytes_held(_fetched(folder, entry, file)) for file in entry.files)


def install(
    entries: Sequence[Entry],
    folder: Path,
    on_progress: Callable[[Progress], None],
    stop: threading.Event,
    token: str = "",
) -> None:
    total = sum(entry.download_bytes for entry in entries)
    with disk_errors(f"save the model in {folder}"):
        (folder / ".downloads").mkdir(parents=True, exist_ok=True)
        _check_space(entries, folder)
        before = 0
        for entry in entries:
            _Installer(entry, folder, before, total, on_progress, stop, token).run()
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
    token: str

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
        done, made = 0, [_fetched(self.folder, self.entry, file) for file in self.entry.files]
        for file, target in zip(self.entry.files, made, strict=True):
            self._download(file, target, done)
            done += file.bytes
        if self.entry.converted:
            from engine.models.convert import convert

            made = [scratch / "converted.gguf"]
            on_share = partial(self._report, "converting", done)
            convert(scratch, made[0], self.entry.title, self.entry.quantisation, on_share)
        for source, target in reversed(list(zip(made, model_paths(self.folder, self.entry), strict=True))):
            target.parent.mkdir(exist_ok=True)
            patiently(partial(source.replace, target))  # the first comes last, since it stands for them all
        shutil.rmtree(scratch)

    def _download(self, file: RemoteFile, target: Path, done: int) -> None:
        def on_bytes(held: int) -> None:
            self._report("downloading", done + held)

        def on_wait() -> None:
            self._report("held back", done + bytes_held(target))

        on_bytes(bytes_held(target))
        with hub.client(self.token) as client:
            for url in (urls := self.entry.urls(file)):
                try:
                    return download(url, file, target, on_bytes, self.stop, client, on_wait)
                except RefusedError as error:
                    if error.code == "GatedRepo":
                        raise hub.gated(self.entry.repository) from error
                    if url == urls[-1]:
                        raise

    def _report(self, stage: Stage, done: int, converted: float = 0.0) -> None:
        if self.stop.is_set():
            raise CancelledError("The download is paused.")
        self.on_progress(Progress(self.entry.title, stage, self.before + done, self.total, converted))
