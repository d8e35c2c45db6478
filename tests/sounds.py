"""Sounds that hold no speech."""

import numpy as np

from engine.voice.sound import RATE


def without_speech(seed, seconds=4):
    """By name: silence, noises of several colours, hum, knocks and music."""
    random, time = np.random.default_rng(seed), np.arange(seconds * RATE) / RATE

    def noise(slope):
        spectrum = np.fft.rfft(random.standard_normal(len(time)))
        return np.fft.irfft(spectrum / np.arange(1, len(spectrum) + 1) ** slope)

    def tune(voices, wobble):
        notes = 110 * 2 ** (random.integers(0, 30, (voices, seconds * 4)).repeat(RATE // 4, axis=1) / 12)
        phase = 2 * np.pi * np.cumsum(notes * (1 + wobble * np.sin(36 * time)), axis=1) / RATE
        return sum(np.sin(each * phase).sum(axis=0) / each for each in range(1, 8))

    sounds = {
        "silence": time * 0,
        "white": noise(0),
        "pink": noise(0.5),
        "brown": noise(1),
        "gusts": noise(0.5) * (1 + np.sin(random.uniform(5, 25) * time)),
        "hum": np.sin(2 * np.pi * 50 * time) + 0.4 * np.sin(2 * np.pi * 150 * time) + noise(0) / 50,
        "knocks": noise(0.3) * np.exp(-40 * (time % random.uniform(0.2, 0.7))),
        "siren": np.sin(2 * np.pi * (700 * time + 60 * np.sin(random.uniform(2, 6) * time))),
        "strings": tune(1, 0.015),
        "piano": tune(3, 0) * np.exp(-6 * (time % 0.25)),
    }
    loudness = 10 ** random.uniform(-2, -0.2)
    return {name: np.float32(each * loudness / (np.abs(each).max() or 1)) for name, each in sounds.items()}
