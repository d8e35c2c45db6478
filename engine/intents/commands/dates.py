"""Questions that the clock and the calendar answer."""

import re
from calendar import isleap, monthrange
from collections.abc import Callable
from datetime import date, datetime

from dateutil.relativedelta import relativedelta

from engine.intents.intent import CommandContext, Intent, Outcome, Utterance
from engine.language.calendar import MONTHS, WEEKDAYS, clock_words, date_words
from engine.language.numbers import counted, figure, listed
from engine.language.time_phrases import Parts, find_phrases
from engine.language.when import DAY_PARTS, read_parts
from engine.language.zones import zones_of
from engine.tools.dates import Dates

# A question made only of these words, a time phrase and a place can be about nothing else.
_VOCABULARY = """what what's whats which is it it's was will would be the time date day month year week number
    of current currently exact exactly today today's todays tomorrow's yesterday's now right at moment present
    local clock do does you have got know tell me give show say says read i i'd i'm need want like to wonder
    wondering am are we we're in on fall falls land going gonna here there over again check let find out get
    can could may please and full calendar actual correct happen this hour if remind precise display how late
    for information"""
_WORDS = frozenset(_VOCABULARY.split())
_ASKS = (
    r"\b(?:what|which) (?:\w+ )?(?:time|date|day|month|year|week|hour)\b.*\b(?:is|it|it's|was|be|we|we're"
    r"|falls?|land|have|got)\b"
    r"|\b(?:the|current|local|exact|today'?s|tomorrow's|yesterday's) (?:time|date)\b"
    r"|\b(?:the|current) (?:day|month|year|week number)(?: of the \w+)?(?: today| now)?$|\bclock (?:say|read)"
    r"|^(?:time|date)(?: now| today| check| in| on| of| for)?$|\bwhat(?:'s|s| is) today$|\bhow late "
    r"(?:is it|it is)"
)
_NOT_ASKS = r"\b(?:i|we) (?:have|got|need the day)\b|\bhow (?!late)|\b(?:time|date) (?:to|of (?:it|this))\b"
_NOT_NOW = r"\b(?:was|will|would|falls?|land|this)\b|is it on$"
_TELL = r"(?:(?:do you know|tell me|let me know|i (?:need|want) to know|i wonder|work out|calculate) )?"
_GAP = (
    rf"{_TELL}(?:how many (?:more )?(?P<unit>day|week|month|year|hour|minute|sleep)s|how "
    r"(?:long|much time|much longer)|days)"
    r"(?: (?:is|are|it|there|left|remain|to go|has|have|been|passed|do i have))* "
    r"(?:(?:until|till?|to|before) (?P<until>.+)|(?:since|ago was) (?P<since>.+)"
    r"|(?:between|from) (?P<first>.+?) (?:and|to|until) (?P<second>.+))"
)
_CONVERSIONS = (
    r"(?:(?:what(?:'s| is| time is)|convert) )?(?P<when>.+) (?:in|to) (?P<place>\D+)",
    r"(?:if|when) it(?:'s| is) (?P<when>.+?),? what(?: time is it|'s the time| time will it be) "
    r"(?:in )?(?P<place>.+)",
)
_PLACE = r"\b(?=(in|for|at) (.+?)(?:,? (?:right now|now|currently|today|at the moment|is it|it is))* *$)"
_NOT_A_PLACE = r"(?:an?|the|my|your|this|that|his|her|their|our|which|here|there|\d+)\b"
_HERE = ("here", "my time", "local time", "my time zone")


class DateQuestions:
    def __init__(self, dates: Dates) -> None:
        self._dates = dates

    def read(self, utterance: Utterance) -> Intent | None:
        if (
            (place := re.fullmatch(r"(?:(?:what|how) about )?(?:in )?(?!time )(.+)", utterance.words))
            and "clock" in utterance.context
            and zones_of(place[1])
        ):
            return self._told(utterance, "time", "", _named(utterance.source(*place.span(1))))
        return (
            _of_the_calendar(utterance)
            or self._gap(utterance)
            or self._converted(utterance)
            or self._which_day(utterance)
            or self._now(utterance)
        )

    def _gap(self, utterance: Utterance) -> Intent | None:
        """As in "how many days until Christmas?"."""
        asked = re.fullmatch(_GAP, utterance.words)
        if not asked or not all(_one_time(each) for each in asked.groups()[1:] if each):
            return None
        when, until = asked["since"] or asked["first"] or "", asked["until"] or asked["second"] or ""
        return _answer(
            {"when": when, "until": until}, lambda: self._gap_words(when, until, asked["unit"] or "day")
        )

    def countdown(self, utterance: Utterance) -> tuple[str, Callable[[date], str]] | None:
        """For "how long until my birthday?": what is named, and the answer given its date."""
        if not (asked := re.fullmatch(_GAP, utterance.words)) or not asked["until"]:
            return None
        return asked["until"], lambda day: self._gap_words("", day.isoformat(), asked["unit"] or "day")

    def _gap_words(self, when: str, until: str, unit: str) -> str:
        dates = self._dates
        timed, end = dates.timed(until) or dates.timed(when), dates.moment(until)
        start = dates.moment(when, past=not until or dates.moment(when) > end)
        if until and end < start and not _one_time(until).keys() & {"seconds", *DAY_PARTS}:
            end = dates.moment(f"tomorrow at {until}")
        gap = dates.gap(start, end, timed=timed, unit=unit)
        if size := {"hour": 3600, "minute": 60}.get(unit):
            ends = [
                at.replace(hour=0, minute=0, second=0) if said and not timed else at
                for at, said in ((start, when), (end, until))
            ]
            gap = f"{figure(round(abs(ends[1].timestamp() - ends[0].timestamp()) / size, 1))} {unit}s"
        first, last = (date_words(at) + f" at {clock_words(at)}" * timed for at in (start, end))
        if when and until:
            return f"From {first} to {last} is {gap}."
        if gap == "0 days":
            return f"That is today, {first}."
        named = last if until else first
        return f"{gap} to go until {named}." if (end > start) == bool(until) else f"{named} was {gap} ago."

    def _converted(self, utterance: Utterance) -> Intent | None:
        """As in "what is 3pm in London in Tokyo?"."""
        asked = next(
            filter(None, (re.fullmatch(pattern, utterance.words) for pattern in reversed(_CONVERSIONS))), None
        )
        if not asked or not (asked["place"] in _HERE or zones_of(asked["place"])):
            return None
        when = re.sub(r" in ([a-z ]+)$", r" \1 time", re.sub(f" (?:{'|'.join(_HERE)})$", "", asked["when"]))
        if not re.search(r"\d:\d|[\d ][ap]\.?m|noon|midnight", when) or "hour" not in _one_time(when):
            return None
        place = "" if asked["place"] in _HERE else _named(utterance.source(*asked.span("place")))
        return _answer({"when": when, "place": place}, lambda: f"That is {_there(self._at(when, place))}.")

    def _which_day(self, utterance: Utterance) -> Intent | None:
        """As in "when is Easter?", "what is 90 days from now?" and "is it Friday?"."""
        if re.fullmatch(
            rf"is (?:it|today) (?:an? )?(?:{'|'.join(WEEKDAYS).lower()}|the \d+\w\w)(?: today| or \w+day)?",
            utterance.words,
        ):
            return self._told(utterance, "date", "", "")
        asked = re.fullmatch(rf"{_TELL}(when|what)(?:'s| is| was| will be) (?!on )(.+)", utterance.words)
        parts = _one_time(asked[2]) if asked else {}
        worked_out = parts.keys() & {"days", "months", "seconds", "nth", "week_shift", "ahead"}
        if asked and (worked_out or ("holiday" in parts and asked[1] == "when")):
            return self._told(utterance, "time" if "seconds" in parts else "date", asked[2], "")
        return None

    def _now(self, utterance: Utterance) -> Intent | None:
        """The time or the date, perhaps on another day or in another place."""
        words, when = utterance.words, ""
        for phrase in find_phrases(words)[-1:]:
            said = words[phrase.start : phrase.end]
            if not said.endswith("today") or "days" in phrase.parts or "months" in phrase.parts:
                when, words = said, words.replace(said, " " * len(said))
        words, place = _without_place(utterance, words)
        words = " ".join(words.replace(",", " ").split())
        when = when or next((day for day in ("tomorrow", "yesterday") if f"{day}'s" in words), "")
        if not set(words.split()) <= _WORDS or not re.search(_ASKS, words) or re.search(_NOT_ASKS, words):
            return None
        asked = re.findall(r"\b(time|clock|hour|late|date|day|week|month|year)\b", words) or ["date"]
        about = (
            "time"
            if {"time", "clock", "hour", "late"} & set(asked)
            else "date"
            if "date" in asked
            else asked[0]
        )
        if when and (not _one_time(when) or (about == "time") != ("seconds" in _one_time(when))):
            return None  # "what time is it on Friday?" asks about something planned
        if not when and re.search(
            _NOT_NOW, re.sub(r"would (?:like|you)|will you|this moment|is this$|was wonder", "", words)
        ):
            return None  # and "what day was it?" about something already mentioned
        return self._told(utterance, about, when, place)

    def _told(self, utterance: Utterance, about: str, when: str, place: str) -> Intent:
        def words() -> str:
            places = self._at(when, place, past=" was " in utterance.words)
            at = places[0][1]
            tense = (
                "It's"
                if not when
                else "That was"
                if at.date() < utterance.now.date() or (about == "time" and at < utterance.now)
                else "That is"
            )
            if about == "time" or len(places) > 1:
                return f"{tense} {_there(places)}."
            named = {
                "year": str(at.year),
                "month": f"{MONTHS[at.month - 1]} {at.year}",
                "week": f"week {at.isocalendar().week}",
            }
            return f"{tense} {named.get(about, date_words(at))}{f' in {place}' * bool(place)}."

        return _answer(
            {"when": when, "place": place}, words, {"clock": True} if about == "time" and not when else {}
        )

    def _at(self, when: str, place: str, *, past: bool = False) -> list[tuple[str, datetime]]:
        at = self._dates.moment(when, past=past)
        return self._dates.elsewhere(at, place) if place else [("", at)]


def _one_time(words: str) -> Parts:
    """The parts of words that name one date or time. Empty otherwise."""
    parts = read_parts(words) or {}
    return {} if parts.keys() & {"repeat", "clash", "unclear", "bare"} or words.isdigit() else parts


def _without_place(utterance: Utterance, words: str) -> tuple[str, str]:
    """A place that is not known is still one after "what time is it in", so that she can say so."""
    options = list(re.finditer(_PLACE, words))
    known = [where for where in options if zones_of(where[2])]
    if not known and re.search(r"\btime (?:is it|it is)|current time|how late", words):
        known = [where for where in options[-1:] if where[1] == "in" and not re.match(_NOT_A_PLACE, where[2])]
    if known:
        return words[: known[0].start()] + words[known[0].end(2) :], _named(
            utterance.source(*known[0].span(2))
        )
    short = re.search(r"(?:^|\b(?:the|is|what's) )((?:[a-z]+ )??[a-z]+) time\b", words)  # "Tokyo time"
    if short and zones_of(short[1]):
        return words.replace(short[1], "current"), _named(utterance.source(*short.span(1)))
    return words, ""


def _named(place: str) -> str:
    if not place.islower():
        return place
    return place.upper() if len(place) <= 3 else place.title().replace("The ", "the ")


def _there(places: list[tuple[str, datetime]]) -> str:
    same_day = len({at.date() for _, at in places}) == 1
    each = [
        clock_words(at) + f" in {name}" * bool(name) + f" ({date_words(at, year=False)})" * (not same_day)
        for name, at in places
    ]
    return listed(each) + f", on {date_words(places[0][1])}" * same_day


def _of_the_calendar(utterance: Utterance) -> Intent | None:
    """The lengths of months and years."""
    today, months = utterance.now.date(), [name.lower() for name in MONTHS]
    if asked := re.fullmatch(
        r"(?:is|was|will) (\d{4}|it|this(?: year)?) (?:be )?a leap year", utterance.words
    ):
        year = int(asked[1]) if asked[1].isdigit() else today.year
        said = f"Yes, {year} is a leap year." if isleap(year) else f"No, {year} is not a leap year."
    elif asked := re.fullmatch(
        r"how many days (?:are )?(?:there )?(?:left|remain) (?:in|of) (?:the|this) (year|month)",
        utterance.words,
    ):
        last = today + relativedelta(month=12 if asked[1] == "year" else None, day=31)
        said = f"{counted((last - today).days, 'day')} after today."
    elif asked := re.fullmatch(
        rf"how many days (?:are )?(?:there )?in ({'|'.join(months)}|this month)(?: ([12]\d{{3}}))?",
        utterance.words,
    ):
        year = int(asked[2] or today.year)
        month = months.index(asked[1]) + 1 if asked[1] in months else today.month
        said = f"{MONTHS[month - 1]} {year} has {monthrange(year, month)[1]} days."
    else:
        return None
    return _answer({}, lambda: said)


def _answer(arguments: dict[str, str], words: Callable[[], str], context: Parts | None = None) -> Intent:
    def act(command: CommandContext) -> Outcome:
        given = {name: value for name, value in arguments.items() if value}
        return Outcome(command.use("get_datetime", given, words), context or {})

    return Intent("datetime", act=act)
