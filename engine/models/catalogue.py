"""The models that Luna can fetch, and which of them suits a device."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal
from urllib.parse import quote

from engine.models.hardware import Hardware
from engine.paths import ASSETS

ModelRole = Literal["chat", "embedder", "reranker", "multilingual", "listening", "speaking"]
SEARCH: tuple[ModelRole, ...] = ("embedder", "reranker", "multilingual")
VOICE: tuple[ModelRole, ...] = ("listening", "speaking")


@dataclass(frozen=True)
class RemoteFile:
    name: str
    bytes: int
    sha256: str


@dataclass(frozen=True)
class Entry:
    name: str
    title: str
    role: ModelRole
    about: str
    licence: str
    bytes: int
    repository: str
    revision: str
    files: tuple[RemoteFile, ...]
    memory_gb: float | None = None
    gpu: bool = False
    starter: bool = False
    quantisation: str = "Q8_0"
    """What a checkpoint is converted to."""
    profile: dict[str, Any] = field(default_factory=dict)

    @property
    def converted(self) -> bool:
        return any(file.name.endswith(".safetensors") for file in self.files)

    @property
    def onnx(self) -> bool:
        return self.files[0].name.endswith(".onnx")

    @property
    def download_bytes(self) -> int:
        return sum(file.bytes for file in self.files)

    def urls(self, file: RemoteFile) -> list[str]:
        """The second is for a mirror that has only the latest commit."""
        return [
            f"{hub_address()}/{self.repository}/resolve/{revision}/{quote(file.name)}"
            for revision in dict.fromkeys((self.revision, "main"))
        ]

    @classmethod
    def of(cls, table: Mapping[str, Any]) -> "Entry":
        return cls(**{**table, "files": tuple(RemoteFile(**file) for file in table["files"])})


def hub_address() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


@cache
def catalogue() -> tuple[Entry, ...]:
    listed = tomllib.loads((ASSETS / "catalogue.toml").read_text(encoding="utf-8"))["model"]
    return tuple(map(Entry.of, listed))


def recommend(entries: tuple[Entry, ...], hardware: Hardware) -> Entry:
    """The largest model that leaves this device room to breathe."""
    graphics = sum(gpu.total for gpu in hardware.gpus)

    def suits(entry: Entry) -> bool:
        if entry.memory_gb is None:
            return False
        return (graphics if entry.gpu else hardware.memory) >= entry.memory_gb * 1e9

    return max(filter(suits, entries), key=lambda entry: entry.bytes)
