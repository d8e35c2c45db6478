"""The embedder, loaded when first needed. Everything that uses it also works without it."""

import logging
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from engine.errors import LunaError, ModelError
from engine.inference import trial
from engine.models.fit import Plan
from engine.models.header import Header, read_header
from engine.models.library import Library

if TYPE_CHECKING:
    from engine.inference.embedder import Embedder, Vectors

log = logging.getLogger(__name__)
_MOST_THREADS = 4


class Embeddings:
    """Safe to share between threads. It does not wait for the chat model."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._lock = threading.RLock()
        self._loaded: Embedder | None = None
        self._tried: str | None = None

    @property
    def identity(self) -> str | None:
        """Vectors can be compared only if this was the same when they were made. None without an embedder."""
        header = self._header()
        return header.fingerprint if header else None

    def embed(self, texts: Sequence[str]) -> "Vectors | None":
        with self._lock:
            header = self._header()
            try:
                if (header and header.fingerprint) != self._tried:
                    self.close()
                    if header:
                        self._tried = header.fingerprint
                        self._loaded = self._load(header)
                return self._loaded.embed(texts) if self._loaded else None
            except (LunaError, ImportError, OSError) as error:
                log.warning("The embedder cannot be used: %s", error)
                return None

    def close(self) -> None:
        with self._lock:
            if self._loaded:
                self._loaded.close()
            self._loaded = self._tried = None

    def _header(self) -> Header | None:
        try:
            header = read_header(self._library.helper("embedder").path)
        except ModelError:
            return None
        return header if header.role == "embedder" else None

    def _load(self, header: Header) -> "Embedder":
        from engine.inference.embedder import Embedder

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
            return Embedder(header, threads)
