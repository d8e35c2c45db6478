"""The embedders and the reranker, loaded when first needed. Whatever uses one also works without it.

Each is safe to share between threads, and neither waits for the chat model.
"""

import logging
import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from engine.errors import LunaError, ModelError
from engine.inference import trial
from engine.language.detect import detected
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


def is_foreign(text: str) -> bool:
    """Not English. Where the detector is unsure, a letter that English lacks tells, unless in a name."""
    if (language := detected(text)) is not None:
        return language != "en"
    return any(not word.isascii() and not word.istitle() for word in re.findall(r"[^\W\d_]+", text[:400]))


@dataclass(frozen=True)
class Encoded:
    vector: "Vectors"
    """Of length 1."""
    tokens: "Vectors"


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
            return (Reranker if self.role == "reranker" else Embedder)(header, threads)


class Embeddings(_Helper):
    role: ModelRole = "embedder"
    _centre: "Vectors | float" = 0
    _last: tuple[object, list[Encoded]] | None = None

    def reads(self, text: str) -> bool:
        """Luna's own knows only English, and finds all texts in another script alike."""
        return mostly_latin(text) or self._users_own

    def embed(self, texts: Sequence[str]) -> "Vectors | None":
        """A row of length 1 for each text."""
        encoded = self.encode(texts)
        return None if encoded is None else np.array([each.vector for each in encoded])

    def encode(self, texts: Sequence[str], most: int = _QUERY) -> list[Encoded] | None:
        """From each text's first `most` tokens."""

        def run(model: "Embedder") -> list[Encoded]:
            encoded = []
            for tokens in model.embed(texts, most):
                tokens -= self._centre
                vector = tokens.mean(axis=0)
                encoded.append(Encoded(vector / max(float(np.linalg.norm(vector)), 1e-9), tokens))
            self._last = (self._tried, most, *texts), encoded
            return encoded

        # The router, facts and notes all ask in turn.
        last = self._last
        return last[1] if last and last[0] == (self.identity, most, *texts) else self._with_model(run)

    @property
    def _users_own(self) -> bool:
        return self._library.helper("embedder").entry is None

    def _load(self, header: Header) -> "Embedder":
        model: Embedder = super()._load(header)
        # Luna's floors were set where unrelated texts score near 0. Some embedders put them all above 0.7.
        unrelated = model.embed(_UNRELATED.splitlines()) if self._users_own else []
        self._centre = np.mean([each.mean(axis=0) for each in unrelated], axis=0) if unrelated else 0
        return model


class MultilingualEmbeddings(Embeddings):
    """Weaker in English than the other, and twice as slow. An embedder of the user's own replaces both."""

    role = "multilingual"

    def _header(self) -> Header | None:
        return None if self._users_own else super()._header()


class Reranking(_Helper):
    role = "reranker"

    def scores(self, question: str, passages: Sequence[str], most: int = _ALL) -> list[float] | None:
        """The log odds that each passage answers the question."""
        return self._with_model(lambda model: model.scores(question, passages, most))
