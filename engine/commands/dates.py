"""Questions that the clock and the calendar answer."""

import re
from collections.abc import Callable
from datetime import datetime

from engine.commands.route import Doer, Heard, Outcome, Route
from engine.language.calendar import MONTHS, clock_words, date_words
from engine.language.numbers import listed
from engine.language.time_phrases import find_phrases
from engine.language.when import read_parts
from engine.language.zones import zones_of
from engine.tools.dates import Dates

# A question made only of these words, a time phrase and a place can be about nothing else.
_WORDS = frozenset(
    """what what's whats which is it it's was will would be the time date day month year week number of current
    currently exact exactly today today's todays tomorrow's yesterday's now right at moment present local clock do
    does you have got know tell me give show say says read i i'd i'm need want like to wonder wondering am are we
    we're in on fall falls land going gonna here there over again check let find out get can could may please and
    full calendar actual correct happen this hour if remind precise display""".split()  # noqa: SIM905
)
_ASKS = (
    r"\b(?:what|which) (?:\w+ )?(?:time|date|day|month|year|week|hour)\b.*\b(?:is|it|it's|was|be|we|we're|falls?|land|have|got)\b"
    r"|\b(?:the|current|local|exact|today'?s|tomorrow's|yesterday's) (?:time|date)\b"
    r"|\b(?:the|current) (?:day|month|year|week number)(?: of the \w+)?(?: today| now)?$|\bclock (?:say|read)"
    r"|^(?:time|date)(?: now| today| check)?$|^what(?:'s|s| is) today$|^date (?:in|on|of|for)?$"
)
_TELL = r"(?:(?:do you know|tell me|let me know|i (?:need|want) to know|i wonder|work out|calculate) )?"
_SPAN = rf"{_TELL}(?:how (?:many (?:more )?(?P<unit>day|week|month|year|hour|minute|sleep)s|long|much (?:time|longer))|days)(?: (?:is|are|it|there|left|remain|to go|has|have|been|passed|do i have))*"
_NOT_A_PLACE = r"(?:an?|my|your|this|that|his|her|their|our|which|\d+)\b"


class DateQuestions:
    def __init__(self, dates: Dates) -> None:
        self._dates = dates

    def read(self, heard: Heard) -> Route | None:
        return self._gap(heard) or self._converted(heard) or self._which_day(heard) or self._now(heard)

    def _gap(self, heard: Heard) -> Route | None:
        asked = re.fullmatch(
            rf"{_SPAN} (?:(?:until|till?|to|before) (?P<until>.+)|(?:since|ago was) (?P<since>.+)|(?:between|from) (?P<first>.+?) (?:and|to|until) (?P<second>.+))",
            heard.words,
        )
        if not asked or not all(_datelike(each) for each in asked.groups()[1:] if each):
            return None
        dates, now, unit = self._dates, heard.now, asked["unit"] or "day"
        when, until = asked["since"] or asked["first"] or "", asked["until"] or asked["second"] or ""

        def words() -> str:
            end = dates.moment(until)
            start = dates.moment(when, past=not until or dates.moment(when) > end)
            timed = dates.timed(until) or dates.timed(when)
            if (
                until
                and not when
                and timed
                and end < now
                and read_parts(until).keys() <= {"hour", "minute", "half"}
            ):  # type: ignore[union-attr]
                end = dates.moment(f"tomorrow at {until}")
            if unit in ("hour", "minute") and not timed:
                start, end = (
                    at.replace(hour=0, minute=0, second=0) if said else at
                    for at, said in ((start, when), (end, until))
                )
            gap = dates.gap(start, end, timed=timed, unit=unit)
            if unit in ("hour", "minute"):
                gap = f"{round(abs(end.timestamp() - start.timestamp()) / (3600 if unit == 'hour' else 60), 1):,g} {unit}s"
            first, last = (date_words(at) + f" at {clock_words(at)}" * timed for at in (start, end))
            if when and until:
                return f"From {first} to {last} is {gap}."
            if gap == "0 days":
                return f"That is today, {first}."
            other, named = (end, last) if until else (start, first)
            return f"{gap} to go until {named}." if other > now else f"{named} was {gap} ago."

        return _answer({"when": when, "until": until}, words)

    def _converted(self, heard: Heard) -> Route | None:
        asked = re.fullmatch(
            r"(?:(?:what(?:'s| is| time is)|convert) )?(?P<when>.+?) (?:in|to) (?P<place>[^\d]+)", heard.words
        ) or re.fullmatch(
            r"(?:if|when) it(?:'s| is) (?P<when>.+?),? what(?: time is it|'s the time| time will it be) (?:in )?(?P<place>.+)",
            heard.words,
        )
        if not asked:
            return None
        when = re.sub(
            r" in ([a-z ]+)$", r" \1 time", re.sub(r" (?:here|my time|local time)$", "", asked["when"])
        )
        here = asked["place"] in ("here", "my time", "local time", "my time zone")
        parts = read_parts(when) or {}
        if (
            not ("half" in parts or ":" in when)
            or "hour" not in parts
            or not (here or zones_of(asked["place"]))
        ):
            return None
        place = _named(heard.source(*asked.span("place")))

        def words() -> str:
            at = self._dates.moment(when)
            return f"That is {_there([('', at)] if here else self._dates.elsewhere(at, place))}."

        return _answer({"when": when, "place": "" if here else place}, words)

    def _which_day(self, heard: Heard) -> Route | None:
        asked = re.fullmatch(rf"{_TELL}(?:when|what)(?:'s| is| was| will be) (.+)", heard.words)
        parts = (asked and _datelike(asked[1]) and read_parts(asked[1])) or {}
        if (
            asked
            and parts.keys() & {"holiday", "days", "months", "seconds", "nth", "week_shift", "ahead"}
            and not parts.get("bare")
        ):
            if "holiday" not in parts or "when" in heard.words:
                return self._told(heard, "time" if "seconds" in parts else "date", asked[1], "")
        return None

    def _now(self, heard: Heard) -> Route | None:
        words, place, when = heard.words, "", ""
        for phrase in find_phrases(words)[-1:]:
            if words[phrase.start : phrase.end] != "today" and not phrase.parts.keys() & {
                "hour",
                "period",
                "repeat",
                "clash",
            }:
                when = words[phrase.start : phrase.end]
                words = words[: phrase.start] + " " * len(when) + words[phrase.end :]
        where = re.search(
            r"\b(?:in|for|at) (?!the moment|present)(.+?)(?:,? (?:right now|now|currently|today|at the moment|is it|it is))* *$",
            words,
        )
        if where and (
            zones_of(where[1])
            or (
                where[0].startswith("in")
                and re.search(r"\btime (?:is it|it is)|current time", words)
                and not re.match(_NOT_A_PLACE, where[1])
            )
        ):
            place, words = (
                _named(heard.source(*where.span(1))),
                words[: where.start()] + words[where.end(1) :],
            )
        elif (
            short := re.search(r"(?:^|(?<=the )|(?<=is )|(?<='s ))(?!the )([a-z ]+) time\b", words)
        ) and zones_of(short[1]):
            place, words = _named(heard.source(*short.span(1))), words.replace(short[1], "current")
        words = " ".join(words.replace(",", " ").split())
        when = when or next((day for day in ("tomorrow", "yesterday") if f"{day}'s" in words), "")
        if (
            not set(words.split()) <= _WORDS
            or not re.search(_ASKS, words)
            or re.search(r"\b(?:i|we) (?:have|got|need the day)\b|(?<!do )(?<!you )\bhave the day", words)
        ):
            return None
        about = next(
            (
                name
                for name in ("time", "clock", "hour", "date", "day", "week", "month", "year")
                if re.search(rf"\b{name}\b", words)
            ),
            "date",
        )
        about = "time" if about in ("clock", "hour") else about
        if about == "time" and when and not self._dates.timed(when):
            return None  # "what time is it on Friday?" asks about something planned
        if (
            not when
            and re.search(r"\b(?:was|will|would|falls?|land|this)\b|is it on$", words)
            and "today" not in words
        ):
            return None  # about something that was said before
        return self._told(heard, about, when, place)

    def _told(self, heard: Heard, about: str, when: str, place: str) -> Route:
        def words() -> str:
            at = self._dates.moment(when, past=" was " in heard.words)
            places = self._dates.elsewhere(at, place) if place else [("", at)]
            tense = (
                "It's"
                if not when
                else "That was"
                if at < heard.now
                else "That will be"
                if at > heard.now
                else "That is"
            )
            if about == "time" or len(places) > 1:
                return f"{tense} {_there(places)}."
            at, where = places[0][1], f" in {place}" * bool(place)
            value = {
                "year": str(at.year),
                "month": f"{MONTHS[at.month - 1]} {at.year}",
                "week": f"week {at.isocalendar().week}",
            }
            return f"{tense} {value.get(about, date_words(at))}{where}."

        return _answer({"when": when, "place": place}, words)


def _datelike(words: str) -> bool:
    parts = read_parts(words)
    return bool(parts and not parts.keys() & {"repeat", "clash", "unclear", "bare"} and not words.isdigit())


def _named(place: str) -> str:
    if place.islower():
        place = place.upper() if len(place) <= 3 else place.title().replace("The ", "the ")
    return place


def _there(places: list[tuple[str, datetime]]) -> str:
    same_day = len({at.date() for _, at in places}) == 1
    each = [
        clock_words(at) + f" in {name}" * bool(name) + f" ({date_words(at, year=False)})" * (not same_day)
        for name, at in places
    ]
    return listed(each) + f", on {date_words(places[0][1])}" * same_day


def _answer(arguments: dict[str, str], words: Callable[[], str]) -> Route:
    def act(doer: Doer) -> Outcome:
        return Outcome(
            doer.use("get_datetime", {name: value for name, value in arguments.items() if value}, words)
        )

    return Route("datetime", act=act)
