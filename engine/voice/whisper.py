"""Whisper, with the probability of each word."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from engine.inference.onnx_runtime import session
from engine.inference.splitter import Characters
from engine.types import Token
from engine.voice.sound import RATE, Samples, frames

WINDOW = 30 * RATE
"""The samples that it takes at a time."""
_FRAME, _HOP, _BANDS = 400, 160, 80
_TOKENS_A_SECOND, _MOST_TOKENS = 16, 440
_NO_SPEECH, _GIBBERISH = 0.6, 0.3  # its own odds that nothing was said, and the least mean odds of its words
_LOOP = 4  # repeats


@dataclass(frozen=True)
class Transcript:
    words: tuple[Token, ...] = ()
    """Each has the lowest probability among its pieces, and the space before it."""
    language: str = ""


class Whisper:
    def __init__(self, folder: Path, threads: int) -> None:
        self._encoder = session(folder / "encoder_model_quantized.onnx", threads)
        self._decoder = session(folder / "decoder_model_merged_quantized.onnx", threads)
        self._config = json.loads((folder / "generation_config.json").read_bytes())
        self._pieces = {
            token: text for text, token in json.loads((folder / "vocab.json").read_bytes()).items()
        }
        self._end: int = self._config["eos_token_id"]
        self._past = [each for each in self._decoder.get_inputs() if each.name.startswith("past")]

    def transcribe(self, samples: Samples, language: str = "") -> Transcript:
        """Of at most one window. With no `language`, it finds which."""
        config, (heard,) = self._config, self._encoder.run(None, {"input_features": _spectrogram(samples)})
        state = {each.name: np.zeros((1, each.shape[1], 0, each.shape[3]), np.float32) for each in self._past}
        state |= {"encoder_hidden_states": heard, "use_cache_branch": np.array([False])}
        first = _softmax(self._step(state, config["decoder_start_token_id"]))
        languages = {name[2:-2]: token for name, token in config["lang_to_id"].items()}
        language = language or max(languages, key=lambda each: first[languages[each]])
        for token in (languages[language], config["task_to_id"]["transcribe"]):
            self._step(state, token)
        most = min(_TOKENS_A_SECOND * (len(samples) // RATE + 1), _MOST_TOKENS)
        words = tuple(_words(self._write(state, most)))
        sure = np.exp(np.mean([np.log(each.p) for each in words])) if words else 0
        silent = first[config["no_timestamps_token_id"] - 1] >= _NO_SPEECH and sure < 1 - _GIBBERISH
        return Transcript() if silent or sure < _GIBBERISH else Transcript(words, language)

    def _write(self, state: dict[str, Any], most: int) -> Iterator[Token]:
        token, written, characters = self._config["no_timestamps_token_id"], list[int](), Characters()
        while len(written) < most and not _loops(written):
            logits = self._step(state, token)[: self._end + 1]
            banned = self._config["suppress_tokens"] + self._config["begin_suppress_tokens"] * (not written)
            logits[[each for each in banned if each <= self._end]] = -np.inf
            if (token := int(logits.argmax())) == self._end:
                return
            written.append(token)
            data = bytes(_byte_of()[each] for each in self._pieces[token])
            if whole := characters.feed(data, float(_softmax(logits)[token]), ()):
                yield whole

    def _step(self, state: dict[str, Any], token: int) -> Samples:
        logits, *present = self._decoder.run(None, state | {"input_ids": np.array([[token]], np.int64)})
        for each, value in zip(self._past, present, strict=True):
            if ".decoder." in each.name or not state["use_cache_branch"][0]:
                state[each.name] = value
        state["use_cache_branch"] = np.array([True])
        return np.asarray(logits[0, -1])


def _softmax(logits: Samples) -> Samples:
    weights = np.exp(logits - logits.max())
    return np.asarray(weights / weights.sum())


def _loops(written: list[int]) -> bool:
    return any(written[-size:] * _LOOP == written[-size * _LOOP :] for size in range(2, 12)) and bool(written)


def _words(pieces: Iterator[Token]) -> list[Token]:
    """Doubt about a comma is no doubt about a word."""
    words: list[Token] = []
    for piece in pieces:
        if not words or piece.text[0].isspace() or piece.text[0] >= "\u3040":
            words.append(piece)
        else:
            p = min(words[-1].p, piece.p) if re.search(r"\w", piece.text) else words[-1].p
            words[-1] = Token(words[-1].text + piece.text, p)
    return words


@cache
def _byte_of() -> dict[str, int]:
    """The vocabulary writes each byte that cannot be printed as a character from U+0100 on."""
    printed = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [each for each in range(256) if each not in printed]
    return {chr(each): each for each in printed} | {chr(256 + at): each for at, each in enumerate(others)}


def _spectrogram(samples: Samples) -> Samples:
    padded = np.pad(np.pad(samples, (0, WINDOW - len(samples))), _FRAME // 2, "reflect")
    power = np.abs(np.fft.rfft(frames(padded, _FRAME, _HOP)[:-1] * np.hanning(_FRAME + 1)[:-1])) ** 2
    levels = np.log10(np.maximum(np.einsum("bf,tf->bt", _mel_bands(), power), 1e-10))
    return np.asarray((np.maximum(levels, levels.max() - 8) + 4)[None] / 4, np.float32)


@cache
def _mel_bands() -> Samples:
    """Slaney's: even up to 1,000 Hz, and logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / step, _BANDS + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step))
    pitches = np.fft.rfftfreq(_FRAME, 1 / RATE)
    return np.array(
        [
            np.interp(pitches, each := edges[at : at + 3], [0, 2 / (each[2] - each[0]), 0])
            for at in range(_BANDS)
        ]
    )
