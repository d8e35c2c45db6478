"""Concept vectors, kept as llama.cpp control-vector files."""

import io
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import gguf
import numpy as np

from engine.errors import InputError, ModelError
from engine.files import disk_errors, replacing
from engine.lab.material import asking, material
from engine.lab.rig import Floats, Injection, Rig
from engine.models.header import read_header

MOST_CONCEPTS, LONGEST_CONCEPT = 50, 30
_ARCHITECTURE = "controlvector"


def checked_concepts(typed: Iterable[str]) -> tuple[str, ...]:
    """With none, the lab's own."""
    concepts = tuple(dict.fromkeys(" ".join(each.lower().split()) for each in typed))
    for concept in concepts:
        if not (0 < len(concept) <= LONGEST_CONCEPT and concept.isprintable()):
            raise InputError(
                f"A concept is a word or two, of up to {LONGEST_CONCEPT} characters, not {concept[:40]!r}."
            )
    if len(concepts) > MOST_CONCEPTS:
        raise InputError(f"A run can have {MOST_CONCEPTS} concepts, not {len(concepts)}.")
    return concepts or tuple(material("concepts")["concepts"])


class Vectors:
    """One model's. Each is built when it is first wanted, and again if its file is damaged."""

    def __init__(self, rig: Rig, folder: Path) -> None:
        self._rig = rig
        self._folder = folder
        self._shape = rig.layers - 1, rig.width
        self._held: dict[str, Floats] = {}

    def path(self, concept: str) -> Path:
        # The prefix keeps clear of names that Windows reserves, such as "con".
        name = "".join(each if each.isalnum() else quote(each, safe="") for each in concept)
        return self._folder / f"concept-{name}.gguf"

    def get(self, concept: str) -> Floats:
        """A row for each block but the last. Row 0 is zero, because llama.cpp cannot steer that block."""
        if concept not in self._held:
            if (vector := self._load(self.path(concept))) is None:
                vector = self._state(concept) - self._baseline()
                vector[0] = 0
                self._save(self.path(concept), concept, vector)
            self._held[concept] = vector
        return self._held[concept]

    def injection(self, concept: str, layer: int, strength: float) -> Injection:
        return Injection(layer, np.float32(strength) * self.get(concept)[layer])

    def _state(self, word: str) -> Floats:
        opening = self._rig.opening(asking("")[:1])
        prompts = (
            self._rig.tokens(asking(each["user"].format(word=word)), each["start"].format(word=word))
            for each in material("concepts")["asking"]
        )
        return np.asarray(
            np.mean([self._rig.read(prompt, opening).states[:, -1] for prompt in prompts], axis=0)
        )

    def _baseline(self) -> Floats:
        path = self._folder / "baseline.npy"
        with suppress(OSError, ValueError, EOFError):
            if (kept := np.load(path)).shape == self._shape:
                return np.asarray(kept)
        baseline = np.mean([self._state(word) for word in material("concepts")["baseline"]], axis=0)
        np.save(data := io.BytesIO(), baseline)
        with disk_errors("save a concept vector"), replacing(path) as scratch:
            scratch.write_bytes(data.getvalue())
        return np.asarray(baseline)

    def _save(self, path: Path, concept: str, vector: Floats) -> None:
        with disk_errors("save a concept vector"), replacing(path) as scratch:
            writer = gguf.GGUFWriter(scratch, _ARCHITECTURE)
            try:
                writer.add_name(concept)
                writer.add_string(f"{_ARCHITECTURE}.model_hint", self._rig.header.architecture)
                writer.add_uint32(f"{_ARCHITECTURE}.layer_count", len(vector) - 1)
                for layer in range(1, len(vector)):
                    writer.add_tensor(f"direction.{layer}", vector[layer])
                writer.write_header_to_file()
                writer.write_kv_data_to_file()
                writer.write_tensors_to_file()
            finally:
                writer.close()

    def _load(self, path: Path) -> Floats | None:
        with suppress(ModelError, OSError, ValueError, KeyError, IndexError):
            read_header(path)
            rows = {tensor.name: tensor.data for tensor in gguf.GGUFReader(path).tensors}
            vector = np.zeros(self._shape, np.float32)
            vector[1:] = [rows[f"direction.{layer}"] for layer in range(1, len(vector))]
            return vector if np.isfinite(vector).all() else None
        return None
