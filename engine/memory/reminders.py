"""Reminders, alarms and timers.

A row says when it is for, and up to when the user has dealt with it. What is due follows from that and the
clock, so nothing has to run for a reminder to fall due. That it has rung is this device's own note.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Literal, get_args

from peewee import fn

from engine.clock import Clock, after_seconds, iso, microseconds
from engine.errors import InputError
from engine.language.calendar import length_words, moment_words
from engine.language.phrases import choices, phrase
from engine.language.repeats import Repeat
from engine.language.when import When, read_when
from engine.memory.conversations import plain_text
from engine.records import record
from engine.store.change import fold, id_of, new_id
from engine.store.store import Store
from engine.store.tables import ReminderRow

Sort = Literal["reminder", "alarm", "timer"]
Status = Literal["pending", "ringing", "missed", "done", "cancelled"]
MAX_TEXT = 500
MAX_OPEN = 500
SNOOZE = 600
_LATE = 60  # seconds, after which a first ring counts as missed
_SKEW = 600  # seconds by which two devices' clocks may differ
_ANSWER = ("snoozed", "dismissed")


@dataclass(frozen=True)
class Reminder:
    id: str
    text: str
    """What it is for. An alarm or a timer with no label has its own name here."""
    due: str
    """Local ISO time: when it next rings, or when it fell due if it is ringing, missed or over."""
    sort: Sort = "reminder"
    status: Status = "pending"
    repeat: str | None = None
    """In words."""
    labelled: bool = True
    devices: tuple[str, ...] = ()
    """The names of those that are known to have it, at this time. Empty until this device syncs."""

    @property
    def at(self) -> datetime:
        return datetime.fromisoformat(self.due)

    @property
    def waiting(self) -> bool:
        """It has fallen due, and the user has not yet dealt with it."""
        return self.status in ("ringing", "missed")

    def when(self, now: datetime, language: str = "en") -> str:
        return self.repeat or moment_words(self.at, now, language)


def _timing(when: When) -> dict[str, Any]:
    repeat = asdict(when.repeat) if when.repeat else None
    return {"start": iso(when.at), "repeat": repeat, "snoozed": None, "dismissed": None, "closed": None}


def _words(row: Any, language: str) -> dict[str, Any]:
    if row.text:
        text = row.text
    elif row.seconds:
        text = phrase("timer_for", language, length=length_words(row.seconds, language))
    else:
        text = for_sort("unlabelled", row.sort, language)
    return {"text": text, "repeat": record(Repeat, row.repeat).words(language) if row.repeat else None}


def for_sort(key: str, sort: str, language: str, /, **values: object) -> str:
    """Of a phrase that has a form for each sort. One from a newer Luna counts as a reminder."""
    forms = choices(key, language, **values)
    return dict(zip(get_args(Sort), forms, strict=True)).get(sort, forms[0])


class Reminders:
    def __init__(self, store: Store, clock: Clock, on_erase: Callable[[], None]) -> None:
        self._on_erase = on_erase
        self._store = store
        self._clock = clock

    def add(self, text: str, when: str | datetime | When, sort: Sort = "reminder") -> Reminder:
        """`when` may be in words. Adding what is already there returns that one."""
        now, timing = self._clock(), self._read(when, sort)
        text = self._checked(text, sort)
        seconds = round(timing.at.timestamp() - now.timestamp()) if sort == "timer" else None
        fields = {"text": text, "sort": sort, "seconds": seconds, **_timing(timing)}
        with self._store.transaction():
            rows = self._open_rows()
            for row in rows:
                repeat = row.repeat and record(Repeat, row.repeat).words()
                same = (row.text.lower(), row.sort, repeat) == (
                    text.lower(),
                    sort,
                    timing.repeat and timing.repeat.words(),
                )
                if same and (found := self._reminder(row, now)).due == fields["start"]:
                    return found
            if len(rows) >= MAX_OPEN:
                raise InputError(
                    f"There are already {MAX_OPEN} reminders, which is the limit. Cancel some first."
                )
            return self._write(new_id(), {**fields, "created": iso(now)})

    def open(self) -> list[Reminder]:
        """Those that are waiting or still to come, soonest first."""
        now = self._clock()
        found = (self._reminder(row, now) for row in self._open_rows())
        return sorted((each for each in found if each.status != "done"), key=lambda each: each.at)

    def timetable(self, most_of_one: int) -> list[tuple[datetime, Reminder]]:
        """The rings to come if nothing is changed, soonest first."""
        now, rings = self._clock(), []
        for row in self._open_rows():
            found, times = self._reminder(row, now), set[datetime]()
            after = max(now, after_seconds(datetime.fromisoformat(row.dismissed or iso(now)), 0, now))
            while row.repeat and len(times) < most_of_one:
                if not (
                    coming := record(Repeat, row.repeat).around(datetime.fromisoformat(row.start), after)[1]
                ):
                    break
                times.add(after := coming)
            times |= {datetime.fromisoformat(row.snoozed)} if row.snoozed else set()
            times |= {found.at} if found.status == "pending" else set()
            rings += [(at, found) for at in times if at > now]
        return sorted(rings, key=lambda ring: ring[0].timestamp())

    def past(self, limit: int = 50) -> list[Reminder]:
        """Those that are done or cancelled, latest first."""
        query = ReminderRow.select().where(~self._is_open()).order_by(ReminderRow.closed_at.desc())
        now = self._clock()
        return [self._reminder(row, now) for row in self._store.read(query.limit(limit))]

    def get(self, reminder: str) -> Reminder:
        """By its id, or by enough of the start of it."""
        return self._reminder(self._row(reminder), self._clock())

    def change(
        self, reminder: str, *, text: str | None = None, when: str | datetime | When | None = None
    ) -> Reminder:
        row = self._row(reminder)
        fields = {} if when is None else _timing(self._read(when, row.sort)) | {"seconds": None}
        fields |= {} if text is None else {"text": self._checked(text, row.sort)}
        return self._write(row.id, fields) if fields else self.get(row.id)

    def set_again(self, reminder: str, *, text: str | None = None, when: When | None = None) -> Reminder:
        """One that is over. With no `when` it keeps its time, and a timer starts afresh."""
        now, row = self._clock(), self._row(reminder)
        start = datetime.fromisoformat(row.start)
        repeat = record(Repeat, row.repeat) if row.repeat else None
        if when is None and row.seconds:
            timing = _timing(When(after_seconds(now, row.seconds, now)))
            return self._write(self.change(row.id, text=text).id, timing)
        if when is None:
            if not (at := repeat.around(start, now)[1] if repeat else start) or at <= now:
                raise InputError("Its time has passed. Say when it should ring.")
            when = When(at, repeat)
        return self.change(row.id, text=text, when=when)

    def snooze(self, reminder: str, seconds: float = SNOOZE) -> Reminder:
        """Put off one ring: from now if it is due, else from when it would have rung.

        Repeats keep their time.
        """
        if not 1 <= seconds <= 366 * 86400:
            raise InputError("A snooze can last from a second to a year.")
        now, found = self._clock(), self._still_open(reminder)
        later = after_seconds(max(now, found.at), seconds, now)
        return self._write(found.id, {"snoozed": iso(later), "dismissed": iso(max(now, found.at))})

    def dismiss(self, reminder: str) -> Reminder:
        """Mark it done. One that repeats moves on to its next time."""
        now, found = self._clock(), self._still_open(reminder)
        with self._store.transaction():
            after = self._write(found.id, {"snoozed": None, "dismissed": iso(max(now, found.at))})
            return self._close(found.id, "done") if after.status == "done" else after

    def cancel(self, reminder: str) -> Reminder:
        return self._close(self._still_open(reminder).id, "cancelled")

    def erase(self, reminder: str) -> None:
        """Remove its text from the disk. This cannot be undone."""
        row = self._row(reminder).id
        self._store.set_local(f"rung:{row}", None)
        self._store.erase("reminder", row)
        self._on_erase()

    def state(self, reminder: str) -> dict[str, Any]:
        """The fields that `restore` puts back."""
        row = self._row(reminder)
        return {
            name: getattr(row, name)
            for name in ("text", "seconds", "start", "repeat", "snoozed", "dismissed", "closed")
        }

    def worded(self, reminder: Reminder, language: str) -> Reminder:
        """With its repeat, and its name if it has no label, in that language."""
        return replace(reminder, **_words(self._row(reminder.id), language))

    def restore(self, reminder: str, state: Mapping[str, Any]) -> Reminder:
        return self._write(self._row(reminder).id, {**state, "closed_at": round(self._clock().timestamp())})

    def ring(self) -> list[Reminder]:
        """Those that have fallen due since they last rang here. Each is returned once, to one process."""
        fresh = [each for each in self.open() if each.waiting and self._rung(each.id, each.at) is None]
        rung, now = [], self._clock().timestamp()
        for each in fresh:
            with self._store.transaction():
                if self._rung(each.id, each.at) is None:
                    self._store.set_local(f"rung:{each.id}", [each.at.timestamp(), each.status, now])
                    rung.append(each)
        return rung

    def acknowledge(self, device: str, name: str) -> None:
        """Tell the other devices, at the next sync, which open reminders this one has."""
        for row in self._open_rows():
            receipt, fields = id_of(row.id, device), {"reminder": row.id, "name": name, "start": row.start}
            # The name is not compared, or two copies of one data folder would correct each other for ever.
            if fold(self._store.changes(receipt)).get("start") != row.start:
                with suppress(InputError):  # it was erased just now
                    self._store.write("receipt", receipt, fields, derived_from=[row.id])

    def _rung(self, reminder: str, due: datetime) -> Status | None:
        """It does not count if it rang while the clock was ahead."""
        when, status, *rang = self._store.local(f"rung:{reminder}") or (None, None)
        early = any(at > self._clock().timestamp() + _LATE for at in rang)
        return status if when == due.timestamp() and not early else None

    def _as_of_now(self, row: Any) -> Any:
        """Without what was done while a clock was ahead, which would silence it."""
        limit = (now := self._clock()) + timedelta(seconds=_SKEW)
        if row.closed == "done" and (row.closed_at or 0) > limit.timestamp():
            row.closed = None
        times = {
            name: datetime.fromisoformat(at) for name in ("start", *_ANSWER) if (at := getattr(row, name))
        }
        late = {name for name, at in times.items() if at > limit and (row.repeat or name != "start")}
        changes = self._store.changes(row.id) if late else []
        sound = fold(each for each in changes if each.fields.get("at", each.stamp) <= microseconds(limit))
        if late - {"start"}:
            row.snoozed, row.dismissed = map(sound.get, _ANSWER)
        if "start" in late and sound.get("start") != row.start and times["start"] > now + timedelta(days=1):
            row.start = iso(record(Repeat, row.repeat).wound_back(times["start"], now))
        return row

    def _is_open(self) -> Any:
        ahead = fn.coalesce(ReminderRow.closed_at, 0) > self._clock().timestamp() + _SKEW
        return ReminderRow.closed.is_null() | ((ReminderRow.closed == "done") & ahead)

    def _reminder(self, row: Any, now: datetime) -> Reminder:
        start, snoozed, dismissed = (
            text and after_seconds(datetime.fromisoformat(text), 0, now)
            for text in (row.start, row.snoozed, row.dismissed)
        )
        repeat = record(Repeat, row.repeat) if row.repeat else None
        times = [start]
        if repeat:
            first = datetime.fromisoformat(row.start)
            upto = datetime.fromtimestamp(row.closed_at, now.tzinfo) if row.closed and row.closed_at else now
            times = [at for at in repeat.around(first, max(upto, dismissed or upto)) if at]
        live = [at for at in times if not dismissed or at.timestamp() > dismissed.timestamp()]
        live = sorted(live + [snoozed] * bool(snoozed), key=datetime.timestamp)
        gone = [at for at in live if at.timestamp() <= now.timestamp()]
        due = gone[-1] if gone else live[0] if live else times[-1] if times else start
        status: Status = row.closed or ("pending" if live else "done")
        if gone and not row.closed:
            status = self._rung(row.id, due) or (
                "missed" if now.timestamp() - due.timestamp() > _LATE else "ringing"
            )
        return Reminder(
            row.id,
            due=iso(due),
            sort=row.sort,
            status=status,
            labelled=bool(row.text),
            devices=self._devices(row),
            **_words(row, "en"),
        )

    def _devices(self, row: Any) -> tuple[str, ...]:
        query = "SELECT name FROM receipt WHERE reminder = ? AND start = ? ORDER BY name"
        return tuple(name for (name,) in self._store.sql(query, row.id, row.start))

    def _read(self, when: str | datetime | When, sort: Sort) -> When:
        if isinstance(when, When):
            return when
        words = when if isinstance(when, str) else when.isoformat()
        return read_when(words, self._clock(), "soonest" if sort == "alarm" else "waking hours")

    @staticmethod
    def _checked(text: str, sort: Sort) -> str:
        text = " ".join(plain_text(text).split())
        if len(text) > MAX_TEXT or (sort == "reminder" and not text):
            raise InputError(f"A reminder needs 1 to {MAX_TEXT} characters to say what it is for.")
        return text

    def _open_rows(self) -> list[Any]:
        query = ReminderRow.select().where(self._is_open() & ReminderRow.created.is_null(False))
        return list(map(self._as_of_now, self._store.read(query)))

    def _row(self, reminder: str) -> Any:
        rows = self._store.read(ReminderRow.select().where(ReminderRow.id.startswith(reminder)).limit(2))
        if len(rows) != 1 or not reminder:
            raise InputError(
                f"There is {'more than one' if rows else 'no'} reminder with the id {reminder!r}."
            )
        return self._as_of_now(rows[0])

    def _still_open(self, reminder: str) -> Reminder:
        if (found := self.get(reminder)).status in ("done", "cancelled"):
            raise InputError(f"“{found.text}” is already {found.status}.")
        return found

    def _close(self, reminder: str, how: Status) -> Reminder:
        return self.restore(reminder, {"closed": how})

    def _write(self, reminder: str, fields: Mapping[str, Any]) -> Reminder:
        # A change's own stamp follows the one before it, however far ahead that was.
        self._store.write("reminder", reminder, {**fields, "at": microseconds(self._clock())})
        return self.get(reminder)
