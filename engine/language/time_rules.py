"""The ways of naming a time in English, a rule for each.

A rule gives plain JSON, so that half a command can wait in the store for its other half.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from engine.language.calendar import HOLIDAYS, MONTHS, WEEKDAYS
from engine.language.lengths import LENGTH, UNIT, length_parts
from engine.language.zones import zones_of

Parts = dict[str, Any]
Reader = Callable[[re.Match[str]], Parts | None]
TAKEN = "§"
"""Stands in for text that an earlier rule has read."""

_FULL_DAY = "(?:" + "|".join(WEEKDAYS).lower() + ")"
_DAY = rf"(?:{_FULL_DAY}|mon|tues?|weds?|thur?s?|fri|sat|sun)\b\.?"
_MONTH = "(?:" + "|".join(MONTHS).lower() + r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)(?![a-z])\.?"
_NTH = r"(\d\d?)(?:st|nd|rd|th)?(?![\d:a-z])(?! ?[ap]\.?m\b)"
_PLACE = r"(?:1st|2nd|3rd|4th|5th|last|(?:2nd|next)(?:[ -]to)?[ -]last|penultimate)"
_YEAR = r"(?:(?:,? (?:of |in )?|[-/,])((?:19|2\d)\d\d)\b(?!:))?"
_HALF = r" ?([ap])\.? ?m\b\.?"
_PERIOD = "(morning|afternoon|evening|night)"
_ENDS = (
    rf"(?= ?(?:$|{TAKEN}|[,;!?)]|\.(?!\d))| (?:to|that|about|of|and|so|on|in|please|for|or|i|called|named"
    rf"|sharp|until|every|today|tonight|tomorrow|this|next|{_FULL_DAY})\b)"
)

_RULES: list[tuple[str, Reader, bool]] = []


@cache
def rules() -> list[tuple[re.Pattern[str], Reader, bool]]:
    """They are slow to compile, so that waits until they are needed."""
    edges = r"(?<![\w$£€#/:])(?<!\d[.,])(?:{})(?![\w%/]|'s\b)"
    return [(re.compile(edges.format(pattern)), read, expected) for pattern, read, expected in _RULES]


def _rule(pattern: str, *, expected: bool = False) -> Callable[[Reader], Reader]:
    """Rules run in the order written. An `expected` one runs only where a time is sure to be meant."""

    def add(read: Reader) -> Reader:
        _RULES.append((pattern, read, expected))
        return read

    return add


def _weekday(name: str) -> int:
    return [day[:3].lower() for day in WEEKDAYS].index(name[:3])


def _month(name: str) -> int:
    return [month[:3].lower() for month in MONTHS].index(name[:3]) + 1


def _given(**parts: Any) -> Parts:
    return {
        name: int(value) if isinstance(value, str) and value.isdigit() else value
        for name, value in parts.items()
        if value is not None
    }


@_rule(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:t(\d\d):(\d\d)(?::(\d\d)(?:\.\d+)?)?(z|[+-]\d\d:?\d\d)?)?")
def _iso(m: re.Match[str]) -> Parts:
    clock = _given(hour=m[4], minute=m[5], second=m[6], half=m[4] and "exact", zone=m[7])
    return _given(year=m[1], month=m[2], day=m[3]) | clock


@_rule(
    r"(?:\d\d?(?:st|nd|rd|th)(?:(?:[ -](?:to|from(?: the)?))?[ -]last)?|next[ -]to[ -]last|last) "
    rf"(?:{_DAY}|week|weekend|week ?day|(?:working|business) day|(?<=last )day) (?:of|in) "
    rf"(?:(?:the|this|next|every|each) (?:month|quarter|year)|{_MONTH})"
)
def _counted_otherwise(m: re.Match[str]) -> Parts | None:
    """She cannot work these out, and must not take their number for a day of the month."""
    if re.match(rf"(?:{_PLACE} {_DAY}|last day) (?!.* (?:quarter|year)$)", m[0]):
        return None
    says_when = re.search(r"(?:^|\b(?:me|on|in|by|every|each) )(?:the )?$", m.string[: m.start()])
    return {"unclear": m[0]} if says_when else None


@_rule(
    r"(?P<each>every |each )?"
    rf"(?:(?P<nth>{_PLACE}) (?P<day>{_DAY})"
    r"|last day|end) (?:of|in) "
    r"(?:(?P<which>the|this|next|every|each) (?P<gap>other |2nd |3rd |\d\d? )?months?"
    rf"|(?P<month>{_MONTH}){_YEAR})"
)
def _within_month(m: re.Match[str]) -> Parts:
    which: Parts = {"last_day": True}
    if nth := m["nth"]:
        place = -1 if nth == "last" else int(nth[0]) if len(nth) == 3 else -2
        which = {"nth": place, "weekday": _weekday(m["day"])}
    if m["which"] in ("every", "each") or (m["each"] and m["which"] == "the"):
        gap = re.sub(r"\D", "", (m["gap"] or "1").replace("other", "2"))
        return which | {"repeat": "month", "every": int(gap)}
    if m["each"] or m["gap"]:
        return {"unclear": m[0]}
    return which | _given(
        month=m["month"] and _month(m["month"]),
        year=m.groups()[-1],
        month_shift=1 if m["which"] == "next" else None,
    )


_DAYS = rf"(?:{_FULL_DAY}s?|{_DAY})"
_AND = r"(?:,? (?:and|or|&) |, ?|/| )"


@_rule(
    rf"(?:except|but not|apart from|other than)(?: for| on| at| the)* (weekends?|{_DAYS}(?:{_AND}{_DAYS})*)"
)
def _except(m: re.Match[str]) -> Parts:
    return {"except": [_weekday(name) for name in re.findall(_DAYS, m[1])] or [5, 6]}


@_rule(rf"(?:every )?({_DAY})(?: ?- ?| (?:to|through) )({_DAY})")
def _day_range(m: re.Match[str]) -> Parts:
    first, last = _weekday(m[1]), _weekday(m[2])
    return {
        "repeat": "week",
        "weekdays": sorted((first + step) % 7 for step in range((last - first) % 7 + 1)),
    }


@_rule(r"for the next (\d{1,3} (?:day|week|month)s)")
def _for_days(m: re.Match[str]) -> Parts:
    return {"until": length_parts(m[1]) | {"bare": True}}


@_rule(
    rf"(?:every|each) (other |2nd )?({_DAYS}(?:{_AND}{_DAYS})*)"
    rf"|({_FULL_DAY}s(?:{_AND}{_FULL_DAY}s?)*)"
)
def _on_weekdays(m: re.Match[str]) -> Parts:
    days = [_weekday(name) for name in re.findall(_DAYS, m[2] or m[3])]
    return {"repeat": "week", "weekdays": sorted(set(days))} | ({"every": 2} if m[1] else {})


@_rule(
    rf"(?:every|each) (week ?day|work ?day|weekend)(?: {_PERIOD})?|(weekday|workday|weekend)(?:s| {_PERIOD}s)"
)
def _on_working_days(m: re.Match[str]) -> Parts:
    days = [5, 6] if "weekend" in (m[1], m[3]) else [0, 1, 2, 3, 4]
    return _given(repeat="week", weekdays=days, period=m[2] or m[4])


@_rule(rf"(?:every|each) (other )?{_PERIOD}|(nightly)")
def _each_period(m: re.Match[str]) -> Parts:
    return _given(repeat="day", every=m[1] and 2, period=m[2] or "night")


@_rule(rf"(?:every|each|once (?:a|an|every)) ?(other |single |(?:\d{{1,4}}|half(?: an)?)[ -]?)?({UNIT})")
def _each_unit(m: re.Match[str]) -> Parts:
    count, unit = (m[1] or "single").strip(" -"), m[2]
    if count.startswith("half"):
        return {"repeat": "minute", "every": 30} if unit[0] == "h" else {"unclear": m[0]}
    names = {"s": "second", "m": "minute", "h": "hour", "d": "day", "w": "week", "f": "week", "y": "year"}
    every = int({"other": 2, "single": 1}.get(count, count)) * (2 if unit[0] == "f" else 1)
    return {"repeat": "month" if unit[:2] == "mo" else names[unit[0]], "every": every}


@_rule(
    r"(hourly|daily|weekly|fortnightly|monthly|yearly|annually)"
    rf"(?:{_ENDS}|(?= (?:at|from|starting|until|reminder|alarm)\b))"
)
def _regularly(m: re.Match[str]) -> Parts:
    unit = {"h": "hour", "d": "day", "w": "week", "f": "week", "m": "month"}.get(m[1][0], "year")
    return {"repeat": unit} | ({"every": 2} if m[1][0] == "f" else {})


@_rule(
    rf"(?:twice|\d+ times) (?:a|per|every) {UNIT}|twice daily|in a (?:few|couple more) {UNIT}|in a "
    r"(?:little )?(?:bit|while)"
)
def _vague(m: re.Match[str]) -> Parts:
    return {"unclear": m[0]}


def _clock(hour: str, minute: str | None, half: str | None, second: str | None = None) -> Parts:
    exact = not half and (int(hour) > 12 or hour.startswith("0"))
    return _given(
        hour=hour, minute=minute or 0, second=second, half=f"{half}m" if half else "exact" if exact else None
    )


@_rule(
    r"(?:(half|(?:a )?quarter)|(\d\d?)( min(?:ute)?s?)?) (past|after|to|before|till?) (\d\d?|noon|midnight)"
    rf"(?: o'? ?clock)?(?:{_HALF}|{_ENDS})"
)
def _past_the_hour(m: re.Match[str]) -> Parts | None:
    if m[2] and not m[3] and m[4] != "past" and (int(m[2]) % 5 or m.string[: m.start()].endswith("from ")):
        return None  # a range, as in "3 to 4"
    minutes = int(m[2]) if m[2] else 30 if m[1] == "half" else 15
    named = {"noon": _clock("12", None, "p"), "midnight": _clock("12", None, "a") | {"period": "night"}}
    return (named.get(m[5]) or _clock(m[5], None, m[6])) | {
        "lead": minutes * (1 if m[4] in ("past", "after") else -1)
    }


@_rule(
    rf"(?:in|within|after) (?:about |around |exactly |another |the next )?({LENGTH})"
    rf"(?:'?s?'? time| from now)?|({LENGTH}) (?:from now|later|hence)"
)
def _from_now(m: re.Match[str]) -> Parts:
    return length_parts(m[1] or m[2])


@_rule(r"(?:in |within )?(\d{1,3}) (?:business|working|work) days?(?: from (?:now|today)| later)?")
def _working_days(m: re.Match[str]) -> Parts:
    return _given(working_days=m[1])


@_rule(
    rf"(?:({LENGTH})|(?:the )?(day|week|morning|afternoon|evening|night)) "
    r"(ago|(?:before(?:hand)?|earlier|in advance)$|(?:before|after|from)(?= (?!the [a-z]|my [a-z]|you |i )))"
)
def _from_then(m: re.Match[str]) -> Parts:
    length = length_parts(
        m[1] or ("1 week" if m[2] == "week" else "1 day"), 1 if m[3] in ("after", "from") else -1
    )
    return length | _given(anchored=m[3] != "ago" or None, period=None if m[2] in ("day", "week") else m[2])


@_rule(rf"(\d{{4}}),?[ /-]({_MONTH})[ /-](\d\d?)(?:st|nd|rd|th)?(?! ?[ap]\.?m\b|:)")
def _year_first(m: re.Match[str]) -> Parts | None:
    return _given(year=m[1], month=_month(m[2]), day=m[3]) if m[1].startswith("20") else None


@_rule(r"(\w+)([-/.])(\w+)\2(\w+)")
def _any_order(m: re.Match[str]) -> Parts | None:
    """With the month in words and the year in full, the order cannot matter."""
    kinds = {"day": r"\d\d?", "month": _MONTH, "year": r"\d{4}"}
    found = {name: word for name, kind in kinds.items() for word in m.groups() if re.fullmatch(kind, word)}
    return _given(**found | {"month": _month(found["month"])}) if len(found) == 3 else None


@_rule(rf"({_MONTH})(?:, |[ /-])?(?:the )?{_NTH}{_YEAR}")
def _month_first(m: re.Match[str]) -> Parts | None:
    if re.search(r"(?<![\d:.])\d\d?(?:st|nd|rd|th)? (?:of )?$", m.string[: m.start()]) and not re.search(
        r"\bat \d\d? $", m.string[: m.start()]
    ):
        return None  # "5 March 10 am"
    return _given(month=_month(m[1]), day=m[2], year=m[3])


@_rule(rf"(\d\d?)(?:st|nd|rd|th)?[ /-]?(?:day )?(?:of )?({_MONTH}){_YEAR}")
def _day_first(m: re.Match[str]) -> Parts:
    return _given(day=m[1], month=_month(m[2]), year=m[3])


@_rule(
    r"(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)|(?:next )?(\d\d?)/(\d\d?)"
    rf"(?:{_ENDS}|(?= (?:at|@|from|around|by|\d)))"
)
def _numeric_date(m: re.Match[str]) -> Parts:
    year = m[4] and int(m[4]) + 2000 * (len(m[4]) == 2)
    return _given(pair=[int(m[1] or m[5]), int(m[3] or m[6])], year=year)


@_rule(rf"(?:between )?(\d\d?)(?::(\d\d))?(?:{_HALF})?(?: ?- ?| (?:to|and|till?) )(\d\d?)(?::\d\d)?{_HALF}")
def _range(m: re.Match[str]) -> Parts | None:
    if " and " in m[0] and not m[0].startswith("between"):
        return _clock(m[1], m[2], m[3] or m[5]) | {"clash": True}
    if int(m[4]) > 12:  # no hour, so these are the minutes of "six-thirty pm"
        return {"unclear": m[0]} if m[2] or m[3] or " to " in m[0] else _clock(m[1], m[4], m[5])
    crosses_noon = int(m[1]) % 12 > int(m[4]) % 12
    half = m[3] or ({"a": "p", "p": "a"}[m[5]] if crosses_noon else m[5])
    return _clock(m[1], m[2], half) | {"range": True}


@_rule(r"(?:between|from) (\d\d?)(?::(\d\d))? (?:and|to|till?) \d\d?(?::\d\d)?" + _ENDS)
def _bare_range(m: re.Match[str]) -> Parts:
    return _clock(m[1], m[2], None) | {"range": True}


@_rule(rf"(\d\d?)(?:(?:[:. ]|(?=\d\d ?[ap])| oh? (?=\d\b))(\d\d?)(?::(\d\d))?)?(?: o'? ?clock)?{_HALF}")
def _with_half(m: re.Match[str]) -> Parts:
    return _clock(m[1], m[2], m[4], m[3])


@_rule(rf"(?<=at )(\d\d?)([ap]){_ENDS}")
def _with_letter(m: re.Match[str]) -> Parts:
    return _clock(m[1], None, m[2])


@_rule(r"(\d\d?)[:h](\d\d)(?::(\d\d))?(?:([ap])|ish| ?h(?:ou)?rs| ?h)?|(\d\d?)(?: ?o'? ?clock|[ -]?ish)")
def _with_minutes(m: re.Match[str]) -> Parts:
    return _clock(m[1] or m[5], m[2], m[4], m[3])


_BARE_HOUR = r"(?:half (\d\d?)|(\d\d?)(?:(?:[. ]| oh? (?=\d\b)|(?=\d\d\b))(\d\d?))?)"


@_rule(rf"{_BARE_HOUR}(?=,? (?:tonight|(?:in the|at|this|tomorrow|(?:on )?{_DAY}) {_PERIOD}))")
def _bare_hour(m: re.Match[str]) -> Parts | None:
    hour, minute = m[1] or m[2], "30" if m[1] else m[3]
    return _clock(hour, minute, None) if int(hour) <= 24 and int(minute or 0) < 60 else None


@_rule(rf"end of(?= (?:today|tomorrow|(?:this |next )?{_FULL_DAY}))")
def _last_minute(_: re.Match[str]) -> Parts:
    return _clock("23", "59", None)


@_rule(r"(?:12 )?(noon|mid[ -]?day|mid[ -]?night)(?:ish)?|(lunch ?time)")
def _noon(m: re.Match[str]) -> Parts:
    return _clock("12", None, "a") | {"period": "night"} if "night" in m[0] else _clock("12", None, "p")


@_rule(
    rf"(?:next )?({'|'.join(HOLIDAYS)}){_YEAR}(?:{_ENDS}|(?= (?:at|this|next|last|is|falls?|morning|evening"
    r"|night|\d)))"
)
def _holiday(m: re.Match[str]) -> Parts:
    return _given(holiday=m[1], year=m[2])


@_rule(
    r"(today|tonight|tonite|tomm?orr?ow|tmrw?|(?:the )?(?:next|following) day|yesterday|last night)"
    rf"(?: {_PERIOD})?"
)
def _near_day(m: re.Match[str]) -> Parts:
    ahead = -1 if m[1][0] in "yl" else 0 if m[1][:3] in ("tod", "ton") else 1
    return _given(ahead=ahead, period=m[2] or ("night" if re.search("night|nite", m[1]) else None))


@_rule(
    rf"(?:(this coming|coming|upcoming|this|next|last|following) )?({_DAY}|weekend)"
    rf"( after next)?(?: {_PERIOD}(?! live))?"
)
def _named_day(m: re.Match[str]) -> Parts | None:
    before, after = m.string[: m.start()], m.string[m.end() :]
    # "sat", "sun" and "wed" are words too.
    if m[2].rstrip(".") in ("sat", "sun", "wed") and not (
        m[1]
        or m[4]
        or re.search(r"\b(on|for|until|me) $", before)
        or re.match(rf",? (at )?({TAKEN}|\d)", after)
    ):
        return None
    shift = 2 if m[3] else {"next": 1, "following": 1, "last": -1}.get(m[1] or "")
    return _given(weekday=5 if m[2] == "weekend" else _weekday(m[2]), week_shift=shift, period=m[4])


@_rule(r"(this|next|last|the following) (week|month|year)|(?:the )?(week|month|year) after next")
def _other_span(m: re.Match[str]) -> Parts:
    return {f"{m[2] or m[3]}_shift": 2 if m[3] else {"this": 0, "last": -1}.get(m[1], 1)}


@_rule(rf"(?:(this)|in the|at|early|late) {_PERIOD}|(?<={TAKEN} ){_PERIOD}")
def _period(m: re.Match[str]) -> Parts:
    return _given(period=m[2] or m[3], ahead=m[1] and 0)


@_rule(
    rf"(?:(?<=the )|(?<=on )|(?<={TAKEN} )|(?<={TAKEN}, )|(?=\w+ of {TAKEN}))(\d\d?)(?:st|nd|rd|th)"
    rf"(?: day)?(?: of the month)?(?:{_ENDS}|(?= (?:at|@|around|by|from|\d)))"
)
def _day_of_month(m: re.Match[str]) -> Parts:
    return _given(day=m[1])


_rule(r"^(\d\d?)(?:st|nd|rd|th)(?= at |$)", expected=True)(_day_of_month)
_rule(rf"(?<=\bon )(\d\d?)(?= ?$| at | to | {TAKEN})")(_day_of_month)
_rule(rf"(?:(?<=\bat )|(?<=@ )|(?<=@)|(?<=\bby )|(?<=around )|(?<={TAKEN} )){_BARE_HOUR}{_ENDS}")(_bare_hour)
_rule(rf"{_BARE_HOUR}(?= {TAKEN})", expected=True)(_bare_hour)
_rule(r"(\d\d?) ?h(?:ou)?rs? (\d\d?)" + _ENDS, expected=True)(
    lambda m: length_parts(f"{m[1]}h {m[2]}m") | {"bare": True}
)
_rule(rf"({LENGTH})", expected=True)(lambda m: length_parts(m[1]) | {"bare": True})
_rule(rf"{_BARE_HOUR}{_ENDS}", expected=True)(_bare_hour)


@_rule(
    rf"(?<={TAKEN} )\(?(?:((?:utc|gmt)(?: ?[+-]\d\d?(?::\d\d)?)?|[ecmp][sd]?t|ces?t|bst|ist|jst|kst|ae[sd]t"
    r"|eastern|pacific|[a-z]+(?:/[a-z_-]+){1,2})(?: time)?|([a-z]+(?: [a-z]+)?) time)\)?"
)
def _zone(m: re.Match[str]) -> Parts | None:
    return {"zone": m[1] or m[2]} if zones_of(m[1] or m[2]) else None
