"""Setting up the contenders. They take turns, so that a busy moment slows them alike."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median
from typing import Any, Self

from app.bench.contenders import Contender
from app.bench.llama_server import Served, running
from app.bench.material import furnish
from engine import Companion
from engine.models import fit
from engine.models.library import Library, Model, chat_header
from engine.paths import Paths

_CONTEXT = 4096
LABELS = {"plain": "llama-cpp-python", "server": "llama-server"}


@dataclass(frozen=True)
class Result:
    name: str
    summary: str
    target: str
    met: bool
    figures: dict[str, Any]


def median_ratio(ours: Sequence[float], theirs: Sequence[float]) -> float:
    return median(a / b for a, b in zip(ours, theirs, strict=True))


class Bench:
    def __init__(
        self, library: Library, model: Model, server: str | None, on_note: Callable[[str], None]
    ) -> None:
        """`server` is the path of llama-server, if there is one."""
        self._server, self._prefixes = server, Paths.find().prefix_cache
        self.model = model
        self._models = library.folder  # with the embedder, which every message costs
        self.note = on_note
        self.hardware = library.hardware()
        profile = library.profile(model).changed({"context": _CONTEXT, "thinking_budget": 0})
        plan = fit.plan(chat_header(model.path), profile, self.hardware)
        self.profile = asdict(profile) | asdict(plan)
        self._scratch = tempfile.TemporaryDirectory(prefix="luna-bench-")
        self.folder = Path(self._scratch.name)
        self.setting = (
            f"{model.title}, {plan.threads} threads, {plan.gpu_layers} layers on a GPU, "
            f"{plan.context:,} tokens of context. This takes several minutes: leave the machine idle."
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def luna(self, home: str, path: Path, changes: dict[str, Any]) -> Contender:
        if not (self.folder / home).exists():
            with Companion(self.folder / home, self._models) as luna:
                furnish(luna, self.folder / f"{home}-notes")
                if self._prefixes.is_dir():  # which hold nothing of the user's, and take minutes to read
                    shutil.copytree(self._prefixes, luna.paths.prefix_cache)
        folders = {"home": str(self.folder / home), "models": str(self._models)}
        return Contender("luna", **folders, model=str(path), profile=self.profile | changes)

    def plain(self, path: Path, changes: dict[str, Any], *, logprobs: bool = False) -> Contender:
        profile = self.profile | changes
        return Contender("plain", model=str(path), profile=profile, logprobs=logprobs)

    @contextmanager
    def rivals(
        self, path: Path, changes: dict[str, Any], *, only_best: bool = False
    ) -> Iterator[dict[str, Contender | Served]]:
        profile = self.profile | changes
        with ExitStack() as cleanup:
            rivals: dict[str, Contender | Served] = {}
            if not (only_best and self._server):
                rivals["plain"] = cleanup.enter_context(self.plain(path, changes))
            if self._server:
                flags = ("-c", profile["context"], "-t", profile["threads"], "-ngl", profile["gpu_layers"])
                rivals["server"] = Served(
                    *cleanup.enter_context(running(self._server, path, *flags)), profile
                )
            yield rivals
