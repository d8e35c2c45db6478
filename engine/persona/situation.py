"""A few live lines on the time and the device. A reading that cannot be had is left out."""

import re
from bisect import bisect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from engine.behaviour import Behaviour
from engine.clock import Clock
from engine.language.calendar import clock_words, date_words, moment_words
from engine.language.words import shortened
from engine.memory.reminders import Reminders

FRESH = timedelta(seconds=90)
"""For this long the readings stand, the time too, so that those read while the user typed are those sent."""
_LONGEST = 80


@dataclass(frozen=True)
class Sensed:
    battery: int | None = None
    charging: bool = False
    temperature: float | None = None
    """The processor's, in Celsius."""
    load: float | None = None
    """From 0 to 1."""
    plugins: tuple[str, ...] = ()
    window: str | None = None
    playing: str | None = None


@dataclass(frozen=True)
class Reading:
    line: str
    cue: str
    """What a message about it says."""

    def bears_on(self, text: str) -> bool:
        return bool(re.search(rf"\b(?:{self.cue})\b", text[:2000], re.IGNORECASE))


def device_readings(sensed: Sensed, *, symbolic: bool) -> Iterator[Reading]:
    if sensed.battery is not None:
        energy = ("nearly spent", "tiring", "rested")[bisect((20, 50), sensed.battery)]
        yield Reading(
            f"Energy: {energy}" + ", and being fed" * sensed.charging
            if symbolic
            else f"Battery charge: {sensed.battery}%" + ", plugged in" * sensed.charging,
            r"(?:my|the|your|much) battery|battery (?:level|charge)|(?:am i|are you|is it) (?:charging"
            r"|plugged)",
        )
    if sensed.temperature is not None:
        warmth = ("cool", "warm", "feverish")[bisect((55, 80), sensed.temperature)]
        yield Reading(
            f"Body: {warmth}" if symbolic else f"Processor temperature: {sensed.temperature:.0f} °C",
            r"(?:cpu|processor|phone|laptop|computer|device|your)\b.*\b(?:hot|temperature)|overheating",
        )
    if sensed.load is not None:
        mind = ("calm", "occupied", "crowded")[bisect((0.3, 0.7), sensed.load)]
        yield Reading(
            f"Mind: {mind}" if symbolic else f"Processor load: {sensed.load:.0%}",
            r"(?:cpu|processor|system) (?:load|usage)|(?:my|this) (?:phone|laptop|computer)\b.*\b(?:slow"
            r"|busy)",
        )
    for label, value, cue in (
        ("Running plugins", ", ".join(sensed.plugins), "plugins?"),
        (
            "Focused window",
            sensed.window,
            "(?:which|what|this) (?:window|app)|am i (?:looking at|working on)",
        ),
        ("Now playing", sensed.playing, "(?:is|['’]s) playing|am i listening|this (?:song|track)"),
    ):
        if value:
            yield Reading(f"{label}: “{shortened(value, _LONGEST)}”", cue)


def time_reading(now: datetime, *, symbolic: bool) -> Reading:
    part = ("night", "morning", "afternoon", "evening", "night")[bisect((5, 12, 18, 22), now.hour)]
    return Reading(
        f"Hour: {part}" if symbolic else f"Time now: {date_words(now.date())}, {clock_words(now)}",
        r"is it (?:too )?(?:late|early)|time of day|what (?:season|year) is it",
    )


class Situation:
    def __init__(self, clock: Clock, reminders: Reminders, behaviour: Behaviour) -> None:
        self.sense: Callable[[bool], Sensed] = lambda _: Sensed()
        """The app hands this down. Its argument is whether it may look at the window and the player."""
        self._clock = clock
        self._reminders = reminders
        self._behaviour = behaviour
        self._last: tuple[datetime, bool, Sensed] | None = None

    def refresh(self) -> None:
        self._last = None

    def readings(self) -> list[Reading]:
        """The time is last, because it is the first to change."""
        now, watching = self._clock(), self._behaviour.on("watching")
        symbolic, last = self._behaviour.get("wording") == "symbolic", self._last
        if not last or last[1] != watching or abs(now - last[0]) > FRESH:
            last = self._last = now, watching, self.sense(watching)
        now, found = last[0], list(device_readings(last[2], symbolic=symbolic))
        if coming := [each for each in self._reminders.open() if not each.waiting]:
            soonest = min(coming, key=lambda each: each.at)
            line = f"Next reminder: “{shortened(soonest.text, _LONGEST)}”, {moment_words(soonest.at, now)}"
            found.append(Reading(line, "coming up|my (?:schedule|plans)|do i have (?:time|anything)"))
        return [*found, time_reading(now, symbolic=symbolic)]
