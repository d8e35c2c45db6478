"""The embedder and the reranker, loaded when first needed. Everything that uses one also works without it.

Each is safe to share between threads, and neither waits for the chat model.
"""

import logging
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from engine.errors import LunaError, ModelError
from engine.inference import trial
from engine.language.words import mostly_latin
from engine.models.catalogue import ModelRole
from engine.models.fit import Plan
from engine.models.header import Header, read_header
from engine.models.library import Library
from engine.search.brief_thread import BriefThread

if TYPE_CHECKING:
    from engine.inference.encoders import Embedder, Vectors

log = logging.getLogger(__name__)
T = TypeVar("T")
_MOST_THREADS = 4
_ALL = 512
_QUERY = 96  # tokens. More would cost a long message both time and memory
_UNRELATED = """The train leaves at noon.
Why do volcanoes erupt?
She bought a blue umbrella.
Interest rates rose again this quarter.
I play the cello.
Whisk the eggs with the sugar.
How do I reset a router?
The treaty was signed in 1648.
My knee hurts on the stairs.
Otters live along the coast.
Thanks, see you soon!
The final went to penalties.
Who painted this portrait?
The function returns a list.
Rain is likely in the north.
Our daughter starts school in autumn."""


class _Helper:
    role: ModelRole

    def __init__(self, library: Library) -> None:
        self._library = library
        self._lock = threading.RLock()
        self._thread = BriefThread()
        self._loaded: Any = None
        self._tried: str | None = None

    @property
    def identity(self) -> str | None:
        """Results can be compared only if this was the same when they were made. None with no model."""
        header = self._header()
        return header.fingerprint if header else None

    def reads(self, text: str) -> bool:
        """Luna's own two know only English, and find all texts in another script alike."""
        return mostly_latin(text) or self._library.helper(self.role).entry is None

    def close(self) -> None:
        with self._lock:
            if self._loaded:
                self._loaded.close()
            self._loaded = self._tried = None

    def _with_model(self, use: Callable[[Any], T]) -> T | None:
        return self._thread.call(lambda: self._run(use))

    def _run(self, use: Callable[[Any], T]) -> T | None:
        with self._lock:
            header = self._header()
            try:
                if (header and header.fingerprint) != self._tried:
                    self.close()
                    if header:
                        self._tried = header.fingerprint
                        self._loaded = self._load(header)
                return use(self._loaded) if self._loaded else None
            except (LunaError, ImportError, OSError) as error:
                log.warning("The %s cannot be used: %s", self.role, error)
                return None

    def _header(self) -> Header | None:
        try:
            header = read_header(self._library.helper(self.role).path)
        except ModelError:
            return None
        return header if header.role == self.role else None

    def _load(self, header: Header) -> Any:
        from engine.inference.encoders import Embedder, Reranker

        records, threads = self._library.records, min(self._library.hardware().cores, _MOST_THREADS)
        if reason := records.set_aside(header):
            raise ModelError(reason)
        with records.loading(header) as crashed:
            try:
                if trial.available() and (crashed or not records.get(header).get("passed")):
                    trial.run(header, Plan(0, threads, 0), threading.Event())
                    records.set(header, passed=True)
                elif crashed:
                    raise trial.CrashError(f"Luna closed while she was loading {header.path.name}")
            except trial.CrashError as error:
                records.set(header, set_aside=f"{error}. Remove it and download it again.")
                raise
            return (Embedder if self.role == "embedder" else Reranker)(header, threads)


class Embeddings(_Helper):
    role = "embedder"
    _centre: "Vectors | None" = None
    _last: "tuple[object, Vectors] | None" = None

    def embed(self, texts: Sequence[str], most: int = _QUERY) -> "Vectors | None":
        """A row of length 1 for each text, from its first `most` tokens."""

        def run(model: "Embedder") -> "Vectors":
            vectors = model.embed(texts, most)
            if self._centre is not None:
                vectors -= self._centre
                vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
            self._last = (self._tried, most, *texts), vectors
            return vectors

        # The router, facts and notes all ask in turn.
        last = self._last
        return last[1] if last and last[0] == (self.identity, most, *texts) else self._with_model(run)

    def _load(self, header: Header) -> "Embedder":
        model: Embedder = super()._load(header)
        # Luna's floors were set where unrelated texts score near 0. Some embedders put them all above 0.7.
        own = self._library.helper(self.role).entry is None
        self._centre = model.embed(_UNRELATED.splitlines()).mean(axis=0) if own else None
        return model


class Reranking(_Helper):
    role = "reranker"

    def scores(self, question: str, passages: Sequence[str], most: int = _ALL) -> list[float] | None:
        """The log odds that each passage answers the question."""
        return self._with_model(lambda model: model.scores(question, passages, most).tolist())
