"""Her own voice: one of Piper's."""

import json
from pathlib import Path

import numpy as np

from engine.inference.onnx_runtime import session
from engine.voice.pronounce import Pronouncer
from engine.voice.sound import Samples

_LOUDEST = 0.85
_PAUSE = 0.15  # seconds


class Piper:
    def __init__(self, folder: Path, threads: int) -> None:
        model = next(folder.glob("*.onnx"))
        self._model, self._pronounce = session(model, threads), Pronouncer()
        config = json.loads(model.with_suffix(".onnx.json").read_bytes())
        self.rate: int = config["audio"]["sample_rate"]
        self._ids: dict[str, list[int]] = config["phoneme_id_map"]
        self._scales = np.array(
            [config["inference"][each] for each in ("noise_scale", "length_scale", "noise_w")], np.float32
        )

    def say(self, sentence: str) -> Samples:
        """Empty if it has no words."""
        if not (sounds := [each for each in self._pronounce(sentence) if each in self._ids]):
            return np.zeros(0, np.float32)
        ids = [
            number for each in ("^", *sounds) for number in (*self._ids[each], *self._ids["_"])
        ] + self._ids["$"]
        given = {"input": np.array([ids], np.int64), "input_lengths": np.array([len(ids)], np.int64)}
        samples = self._model.run(None, given | {"scales": self._scales})[0].ravel()
        return np.pad(samples * _LOUDEST / max(np.abs(samples).max(), 0.01), (0, int(_PAUSE * self.rate)))
