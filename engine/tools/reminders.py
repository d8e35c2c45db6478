"""Setting and changing reminders on the user's behalf: each change is said back, and can be undone."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from difflib import SequenceMatcher
from typing import Annotated, Any, Literal

from engine.clock import Clock, after_seconds
from engine.errors import InputError
from engine.language.calendar import clock_words, date_words, day_words, length_words, moment_words
from engine.language.detect import TRANSLATED
from engine.language.numbers import plain
from engine.language.phrases import choices, phrase
from engine.language.time_phrases import Parts, find_phrases
from engine.language.when import (
    DAY_PARTS,
    UnclearTimeError,
    When,
    day_of,
    read_parts,
    read_when,
    resolve,
    seconds_in,
)
from engine.language.words import shortened
from engine.language.zones import zones_of
from engine.memory.reminders import SNOOZE, Reminder, Reminders, Sort, for_sort
from engine.tools.tool import ASK, Caller

_MOST_LISTED = 20
_OWN_WORDS = 200  # characters
_SMALL_WORDS = frozenset("just only next the a an my me to for about of that this one at on i set in".split())  # noqa: SIM905


class ReminderTools:
    def __init__(self, reminders: Reminders, clock: Clock) -> None:
        self.store = reminders
        self._clock = clock

    def set_reminder(
        self,
        caller: Caller,
        text: Annotated[str, "what it is for"],
        when: Annotated[
            str, "in English, such as 'tomorrow at 9am', 'in 20 minutes' or 'every Monday at 18:00'"
        ],
        sort: Sort = "reminder",
    ) -> str:
        """Set a reminder, alarm or timer that the user asked for. Tell them the time that it returns."""
        if sort == "reminder" and not text.strip():  # the user's own words are better than no reminder
            text = shortened(caller.question.text, _OWN_WORDS)
        try:
            return self.set(caller, text, read_when(when, self._clock()), sort)[1]
        except UnclearTimeError as error:
            question = phrase(error.key, caller.language) if caller.language in TRANSLATED else error
            raise InputError(f"Nothing was set. {ASK}{question}") from error

    def list_reminders(self, caller: Caller) -> str:
        """The user's reminders, alarms and timers."""
        language = caller.language
        lines = self.lines(self.store.open(), language)
        return (
            f"{phrase('reminders_listed', language)}\n{lines}" if lines else phrase("no_reminders", language)
        )

    def change_reminder(
        self,
        caller: Caller,
        which: Annotated[str, "words from the reminder, or its time"],
        action: Literal["cancel", "snooze", "move"],
        when: Annotated[
            str, "the new time, such as 'Friday at 5pm' or '1 hour later', or a snooze's length"
        ] = "",
    ) -> str:
        """Cancel, snooze or move a reminder, alarm or timer."""
        language, among = caller.language, self.store.open()
        found = self.matching(which, among)
        if len(found) != 1:
            question = phrase("ask_which_reminder" if among else "no_reminders", language)
            raise InputError(f"Nothing was changed. {ASK}{question}\n{self.lines(found or among, language)}")
        parts = read_parts(when)
        if action == "cancel":
            return self.cancel(caller, found)
        if parts is None and (when or action == "move"):
            raise InputError(f"Nothing was changed. {ASK}{phrase('ask_when', language)}")
        # Any new time for one that rings once is a move, whatever the model calls it.
        moves = action == "move" or (parts and "hour" in parts and not (found[0].repeat or found[0].waiting))
        by_a_length = when.endswith(("earlier", "later")) and not found[0].waiting
        try:
            if parts and by_a_length and parts.keys() <= {"anchored", "seconds", "days"}:
                return self.shift(caller, found[0], seconds_in(parts))
            if parts and moves:
                return self.move(caller, found[0], parts)
            return self.snooze(caller, found[0], parts)
        except UnclearTimeError as error:
            question = phrase(error.key, language) if language in TRANSLATED else str(error)
            raise InputError(f"Nothing was changed. {ASK}{question}") from error

    def set(self, caller: Caller, text: str, when: When, sort: Sort) -> tuple[Reminder, str]:
        before, language = {each.id for each in self.store.open()}, caller.language
        made = self.store.worded(self.store.add(text, when, sort), language)
        said = self._when_words(made, when, language)
        if made.id in before:
            return made, for_sort("already_set", sort, language, when=said)
        card = f"{for_sort('card_set', sort, language)} {_dated(made, language)}"
        caller.did(card, "reminder", {made.id: {"closed": "cancelled"}}, [made.id])
        assumed = f" {_assumed(when, language)}" * when.hour_assumed
        if sort == "reminder":
            return made, phrase("reminder_set", language, when=said, text=made.text) + assumed
        label = f" ({made.text})" * made.labelled
        return made, for_sort("will_ring", sort, language, label=label, when=said) + assumed

    def cancel(self, caller: Caller, reminders: Sequence[Reminder]) -> str:
        language = caller.language
        cancelled = phrase("reminder_cancelled", language)
        if len(reminders) == 1:
            self._change(caller, reminders[0], "cancelled", self.store.cancel)
            return f"{cancelled} {self.line(reminders[0], language)}."
        undo = {self.store.cancel(each.id).id: {"closed": None} for each in reminders}
        caller.did(phrase("card_many_cancelled", language, count=len(undo)), "reminder", undo)
        return f"{cancelled}\n{self.lines(reminders, language)}"

    def undo(self, states: Mapping[str, Mapping[str, Any]]) -> None:
        for reminder, state in states.items():
            self.store.restore(reminder, state)

    def dismiss(self, caller: Caller, reminder: Reminder) -> str:
        after, language = self._change(caller, reminder, "done", self.store.dismiss), caller.language
        again = phrase("next_rings", language, when=moment_words(after.at, self._clock(), language))
        repeats = after.status == "pending"
        key = "reminder_skipped" if repeats and not reminder.waiting else "reminder_done"
        return phrase(key, language, text=after.text) + f" {again}" * repeats

    def snooze(self, caller: Caller, reminder: Reminder, parts: Parts | None) -> str:
        now = self._clock()
        seconds = resolve(parts, now).at.timestamp() - now.timestamp() if parts else SNOOZE
        if parts and not parts.get("bare"):  # a time to ring at, and not a length
            seconds -= max(reminder.at.timestamp() - now.timestamp(), 0)
        after = self._change(caller, reminder, "snoozed", lambda id_: self.store.snooze(id_, seconds))
        said = moment_words(after.at, now, caller.language)
        return phrase("reminder_snoozed", caller.language, text=after.text, when=said)

    def move(self, caller: Caller, reminder: Reminder, parts: Parts) -> str:
        """What the new time leaves unsaid, such as the day, stays as it was."""
        now, at, kept = self._clock(), reminder.at, self.store.state(reminder.id)["repeat"]
        parts = dict(parts)
        if "seconds" not in parts:
            if not parts.keys() & {"hour", "period"}:
                parts = {
                    "hour": at.hour % 12 if "half" in parts else at.hour,
                    "minute": at.minute,
                    "half": "exact",
                } | parts
            elif "hour" in parts and not parts.keys() & {"half", "period"}:  # the nearer of am and pm
                parts["half"] = (
                    "am"
                    if abs(parts["hour"] % 12 - at.hour) <= abs(parts["hour"] % 12 + 12 - at.hour)
                    else "pm"
                )
            if kept and not parts.keys() & {"repeat", *DAY_PARTS}:
                same = {
                    name: kept[name]
                    for name in ("every", "weekdays", "day", "month", "nth")
                    if kept.get(name)
                }
                parts |= (
                    same
                    | {"repeat": kept["unit"]}
                    | ({"weekday": kept["weekdays"][0]} if kept.get("nth") else {})
                )
                parts |= {"until": read_parts(kept["until"][:10])} if kept.get("until") else {}
            elif at.date() > now.date() and not parts.keys() & {"repeat", *DAY_PARTS}:
                parts |= {"year": at.year, "month": at.month, "day": at.day}
        when = resolve(parts, now)
        after = self._change(caller, reminder, "moved", lambda id_: self.store.change(id_, when=when))
        said = self._when_words(after, when, caller.language)
        return phrase("reminder_moved", caller.language, text=after.text, when=said)

    def shift(self, caller: Caller, reminder: Reminder, seconds: float) -> str:
        at = after_seconds(reminder.at, seconds, self._clock())
        zone = (self.store.state(reminder.id)["repeat"] or {}).get("zone")
        at = at.astimezone(zones_of(zone)[0]) if zone else at
        parts = {"hour": at.hour, "minute": at.minute, "second": at.second, "half": "exact"}
        parts |= {"zone": zone} if zone else {}
        day = {} if reminder.repeat else {"year": at.year, "month": at.month, "day": at.day}
        return self.move(caller, reminder, parts | day)

    def line(self, reminder: Reminder, language: str = "en") -> str:
        reminder = self.store.worded(reminder, language)
        return f"{reminder.text}, {reminder.when(self._clock(), language).removeprefix('on ')}"

    def lines(self, reminders: Sequence[Reminder], language: str = "en") -> str:
        now, lines = self._clock(), []
        for number, each in enumerate(reminders[:_MOST_LISTED], 1):
            left = phrase(
                "time_left", language, length=length_words(each.at.timestamp() - now.timestamp(), language)
            )
            note = (
                phrase(f"reminder_{each.status}", language) if each.waiting else left * (each.sort == "timer")
            )
            lines.append(f"{number}. {self.line(each, language)}" + f" ({note})" * bool(note))
        more = len(reminders) - _MOST_LISTED
        return "\n".join(lines + [phrase("more_reminders", language, count=more)] * (more > 0))

    def matching(self, description: str, among: Sequence[Reminder]) -> list[Reminder]:
        """Those that fit a loose description best: by its time if it names one, then by its words."""
        words, found = re.sub(r"'s\b", "", plain(description).text), list(among)
        for timing in reversed(find_phrases(words) or [*find_phrases(words, expected=True)]):
            if timed := [each for each in found if self._fits(each, timing.parts)]:
                found, words = timed, words[: timing.start] + words[timing.end :]
        if sort := re.search(r"\b(reminder|alarm|timer)s?\b", words):
            found = [each for each in found if each.sort == sort[1]]
            words = words.replace(sort[0], "")
        if not (wanted := set(re.findall(r"\w+", words)) - _SMALL_WORDS):
            return found
        scores = [sum(_alike(word, each.text) for word in wanted) for each in found]
        best = max(scores, default=0)
        return [
            each
            for each, score in zip(found, scores, strict=True)
            if score == best and 2 * best > len(wanted)
        ]

    def _fits(self, reminder: Reminder, parts: Parts) -> bool:
        at = reminder.at
        if parts.get("bare") and reminder.sort == "timer":
            return bool(self.store.state(reminder.id)["seconds"] == parts.get("seconds"))
        try:
            on_day = not parts.keys() & DAY_PARTS or day_of(parts, self._clock().date()) == at.date()
        except (InputError, ValueError, OverflowError):
            return False
        half = {"morning": "am"}.get(parts["period"], "pm") if "period" in parts else parts.get("half")
        clock = "hour" not in parts or (parts["hour"] % 12, parts.get("minute", 0)) == (
            at.hour % 12,
            at.minute,
        )
        in_half = {"am": at.hour < 12, "pm": at.hour >= 12, "exact": at.hour == parts.get("hour")}.get(
            half or "", True
        )
        return (
            on_day
            and clock
            and in_half
            and "seconds" not in parts
            and ("repeat" not in parts or bool(reminder.repeat))
        )

    def _when_words(self, reminder: Reminder, when: When, language: str) -> str:
        now: datetime = self._clock()
        ahead, first = when.at.timestamp() - now.timestamp(), moment_words(when.at, now, language)
        if reminder.repeat:
            return phrase("starting", language, repeat=reminder.repeat, first=first.removeprefix("on "))
        if ahead < 3 * 3600 or reminder.sort == "timer":
            seconds = ahead if ahead < 600 or reminder.sort == "timer" else round(ahead / 60) * 60
            first = first.removeprefix(f"{day_words(now.date(), now.date(), language)} ")
            return phrase("in_a_while", language, length=length_words(seconds, language), first=first)
        return first

    def _change(
        self, caller: Caller, reminder: Reminder, done: str, change: Callable[[str], Reminder]
    ) -> Reminder:
        before, language = self.store.state(reminder.id), caller.language
        after = self.store.worded(change(reminder.id), language)
        shown = _dated(after, language, repeats=done != "snoozed")
        card = f"{for_sort(f'card_{done}', reminder.sort, language)} {shown}"
        caller.did(card, "reminder", {reminder.id: before}, [reminder.id])
        return after


def _assumed(when: When, language: str) -> str:
    periods = dict(zip(choices("periods", "en"), choices("periods", language), strict=True))
    key = "hour_for_period" if when.period else "hour_chosen"
    return phrase(key, language, period=periods.get(when.period, when.period), time=clock_words(when.at))


def _dated(reminder: Reminder, language: str, *, repeats: bool = True) -> str:
    """For the record, where "today" would go stale."""
    once = phrase("day_at", language, day=date_words(reminder.at, language), time=clock_words(reminder.at))
    return f"{reminder.text}, {reminder.repeat if repeats and reminder.repeat else once}"


def _alike(word: str, text: str) -> bool:
    return any(
        other == word
        or (
            min(len(other), len(word)) > 3
            and (other[:4] == word[:4] and SequenceMatcher(None, word, other).ratio() > 0.7)
        )
        for other in re.findall(r"\w+", plain(text).text)
    )
