"""The way in to hearing and speaking."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, replace

import numpy as np

from engine.behaviour import Behaviour
from engine.errors import InputError, LunaError
from engine.models.library import Library
from engine.settings import Settings
from engine.sync.desktop import Desktop
from engine.types import Token
from engine.voice.detector import speech_in
from engine.voice.models import InUse
from engine.voice.piper import Piper
from engine.voice.sound import LONGEST, RATE, Samples, resampled, to_pcm
from engine.voice.tone import KNOWN_AFTER, Manner, Usual, manner_of
from engine.voice.whisper import WINDOW, Transcript, Whisper

DOUBTFUL = 0.5
"""A word that she heard with a lower probability is marked."""
_USUAL = "usual_voice"
_PATIENCE = 120  # seconds


@dataclass(frozen=True)
class Heard:
    words: tuple[Token, ...] = ()
    language: str = ""
    manner: Manner | None = None

    @property
    def text(self) -> str:
        return "".join(each.text for each in self.words).strip()


class VoiceModels:
    """A guest shares them."""

    def __init__(self, library: Library) -> None:
        self.whisper, self.piper = InUse(library, "listening", Whisper), InUse(library, "speaking", Piper)

    def close(self) -> None:
        self.whisper.close()
        self.piper.close()

    def transcribe(self, speech: Samples, ends: Sequence[int] = ()) -> Transcript:
        """A long one is cut at `ends`, where there were pauses."""
        words, language = list[Token](), ""
        with self.whisper() as whisper:
            for window in _windows(len(speech), ends):
                heard = whisper.transcribe(speech[window], language)
                words, language = [*words, *heard.words], language or heard.language
        return Transcript(tuple(words), language)


@dataclass(frozen=True)
class Voice:
    _models: VoiceModels
    _desktop: Desktop
    _behaviour: Behaviour
    _settings: Settings | None
    """A guest has none, and so neither has a usual voice nor changes the user's."""

    @property
    def can_hear(self) -> bool:
        return self._models.whisper.installed or self._desktop.thinking != "device"

    def prepare(self, *, hearing: bool = False, speaking: bool = False) -> None:
        """Load now what will soon be wanted."""
        for model, wanted in ((self._models.whisper, hearing), (self._models.piper, speaking)):
            if wanted and model.installed:
                with model():
                    pass

    def hear(self, samples: Samples, rate: int = RATE) -> Heard:
        """One channel, from -1 to 1. Silence, noise and music give no words."""
        if len(samples) > LONGEST * rate:
            raise InputError(f"That is {len(samples) / rate:,.0f} seconds long, and the limit is {LONGEST}.")
        samples = resampled(np.nan_to_num(np.asarray(samples, np.float32), posinf=0, neginf=0), rate)
        louder = samples * np.float32(0.5 / max(float(np.abs(samples).max(initial=0)), 0.01))
        if not (spans := speech_in(louder)):
            return Heard()
        speech, ends = (
            np.concatenate([louder[each] for each in spans]),
            np.cumsum([len(louder[each]) for each in spans]),
        )
        heard = self._on_desktop(speech, ends.tolist()) or self._models.transcribe(speech, ends.tolist())
        toned = heard.words and self._behaviour.on("voice_tone")
        manner = manner_of(np.concatenate([samples[each] for each in spans])) if toned else None
        return Heard(heard.words, heard.language, manner)

    @property
    def usual(self) -> Usual:
        saved = self._settings.get(_USUAL, {}) if self._settings else {}
        with suppress(TypeError, ValueError):
            *manner, count = saved.get("manner", [])
            return Usual(Manner(*map(float, manner)), int(count))
        return Usual()

    def reading(self, heard: Heard) -> float | None:
        """How stirred the user sounds, once she knows their usual voice. This one counts towards that."""
        if not (heard.manner and self._settings):
            return None
        usual = (before := self.usual).with_one_more(heard.manner)
        self._settings.set(_USUAL, {"manner": [*astuple(usual.manner), usual.count]})
        return before.arousal(heard.manner) if before.count >= KNOWN_AFTER else None

    def forget_usual(self) -> None:
        if self._settings and self.usual.count:
            self._settings.set(_USUAL, {})

    def speaks(self, language: str) -> bool:
        """In her own voice."""
        return language == "en" and self._models.piper.installed

    def say(self, sentence: str) -> tuple[Samples, int]:
        """In her own voice, with the samples in a second."""
        with self._models.piper() as piper:
            return piper.say(sentence), piper.rate

    def _on_desktop(self, speech: Samples, ends: Sequence[int]) -> Transcript | None:
        """In Auto, this device's own model stands in for a desktop that is away, or has none."""
        if (where := self._desktop.thinking) == "device":
            return None
        here = where == "auto" and self._models.whisper.installed
        try:
            if not (found := self._desktop.glance() if here else self._desktop.reach()):
                return None
            heard = Transcript()
            for window in _windows(len(speech), ends):
                more = json.loads(found[0].call("voice/hear", to_pcm(speech[window]), patience=_PATIENCE))
                words = (*heard.words, *(Token(str(text), float(p)) for text, p in more["words"]))
                heard = replace(heard, words=words, language=heard.language or str(more["language"]))
            return heard
        except LunaError:
            if self._models.whisper.installed:
                return None
            raise


def _windows(length: int, ends: Sequence[int]) -> Iterator[slice]:
    start = 0
    while start < length:
        limit = min(start + WINDOW, length)
        end = (
            limit if limit == length else max((each for each in ends if start < each <= limit), default=limit)
        )
        yield slice(start, end)
        start = end
