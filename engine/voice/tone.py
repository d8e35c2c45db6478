"""How stirred a voice is, from its pitch, loudness and pace against the speaker's usual ones."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from engine.voice.sound import RATE, Samples, frames

KNOWN_AFTER = 3
"""Recordings, after which a speaker has a usual voice."""
_REMEMBERED = 30
_FRAME, _HOP = 640, 160  # samples
_SHORTEST, _LONGEST = RATE // 500, RATE // 65  # periods of a voice
_VOICED = 0.5  # of a frame's likeness to itself, one period on
_OCTAVE = 0.03  # which favours the shorter of two periods that fit alike
# What counts as a clear rise in each, and its share of the reading.
_STEPS, _SHARES = np.array([3.0, 6.0, 0.3]), np.array([0.45, 0.4, 0.15])


@dataclass(frozen=True)
class Manner:
    pitch: float
    """Semitones above 100 Hz."""
    loudness: float
    """Decibels below full scale."""
    pace: float
    """The logarithm of syllables a second."""


_ANYONE = Manner(8, -26, math.log(4))


@dataclass(frozen=True)
class Usual:
    manner: Manner = _ANYONE
    count: int = 0

    @classmethod
    def of(cls, manners: Sequence[Manner]) -> "Usual":
        if len(manners) < 2:
            return cls()
        return cls(Manner(*np.mean(list(map(astuple, manners)), axis=0).tolist()), len(manners))

    def with_one_more(self, manner: Manner) -> "Usual":
        count, before = min(self.count + 1, _REMEMBERED), np.array(astuple(self.manner))
        return Usual(Manner(*(before + (astuple(manner) - before) / count).round(3).tolist()), count)

    def arousal(self, manner: Manner) -> float:
        """From 0 to 1, where 0.5 is as usual. Against a stranger's voice it says a third as much."""
        rises = np.clip((np.array(astuple(manner)) - astuple(self.manner)) / _STEPS, -4, 4)
        return round(1 / (1 + math.exp(-1.5 * float(rises @ _SHARES) / (1 if self.count else 3))), 3)


def manner_of(speech: Samples) -> Manner | None:
    """None if too little of it has a pitch, as in a whisper."""
    if len(speech) < 10 * _FRAME:
        return None
    window = np.hanning(_FRAME).astype(np.float32)
    cut = frames(speech - speech.mean(), _FRAME, _HOP) * window
    likeness, periods = _likeness(cut), np.arange(_SHORTEST, _LONGEST)
    level = 10 * np.log10(np.maximum(likeness[:, 0], 1e-12) / np.square(window).sum())
    fit = likeness[:, periods] / np.maximum(likeness[:, :1], 1e-12)
    fit /= (own := _likeness(window))[periods] / own[0]
    best = (fit - _OCTAVE * np.log2(periods)).argmax(axis=1)
    voiced = (fit.max(axis=1) >= _VOICED) & (level >= level.max() - 25)
    if voiced.sum() < 10:
        return None
    smooth = np.convolve(np.pad(level, 2, "edge"), np.ones(5) / 5, "valid")
    peaks = voiced & (smooth >= frames(np.pad(smooth, 6, "edge"), 13, 1).max(axis=1))
    seconds = (level >= level.max() - 35).sum() * _HOP / RATE
    pitch = 12 * np.log2(RATE / np.median(periods[best[voiced]]) / 100)
    return Manner(float(pitch), float(level[voiced].mean()), math.log(max(peaks.sum(), 1) / seconds))


def _likeness(signal: Samples) -> Samples:
    """Its autocorrelation."""
    return np.asarray(np.fft.irfft(np.abs(np.fft.rfft(signal, 2 * _FRAME)) ** 2)[..., :_FRAME], np.float32)
