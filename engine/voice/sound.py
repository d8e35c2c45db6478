"""Sound as she works with it: one channel of floats, 16,000 a second."""

import io
import wave

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]
RATE = 16_000
LONGEST = 300
"""Seconds in one recording."""


def from_pcm(data: bytes) -> Samples:
    return np.frombuffer(data[: len(data) // 2 * 2], "<i2").astype(np.float32) / np.float32(32768)


def to_pcm(samples: Samples) -> bytes:
    return (np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes()


def resampled(samples: Samples, rate: int) -> Samples:
    if rate == RATE or not (length := round(len(samples) * RATE / rate)):
        return samples if rate == RATE else samples[:0]
    return np.asarray(np.fft.irfft(np.fft.rfft(samples), length) * length / len(samples), np.float32)


def frames(samples: Samples, length: int, hop: int) -> Samples:
    return np.lib.stride_tricks.sliding_window_view(samples, length)[::hop]


def as_wav(samples: Samples, rate: int) -> bytes:
    with wave.open(saved := io.BytesIO(), "wb") as out:
        out.setparams((1, 2, rate, 0, "NONE", ""))
        out.writeframes(to_pcm(samples))
    return saved.getvalue()
