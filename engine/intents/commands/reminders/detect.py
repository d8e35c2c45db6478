"""Telling a request for a reminder, an alarm or a timer from a message that only mentions one."""

import re
from dataclasses import dataclass, field

from engine.intents.commands.reminders.split import label, task, without
from engine.intents.intent import Utterance
from engine.language.time_phrases import LENGTH, Parts, combined, find_phrases
from engine.language.when import CLOCK_PARTS, DAY_PARTS, Leaning, read_parts
from engine.memory.reminders import Sort

# What may stand between the start of a clause and a command.
_COURTESY = """hey hi hello ok okay oh um luna please pls kindly just go ahead and also now so then can could
    would will you u i i'd i'll we need needs want wanna like love to let's lets help me mind make be sure
    possible is it it's for able are wondering if was gonna have must may actually yes yeah time try"""
_COURTEOUS = frozenset(_COURTESY.split())
_MAKE = (
    r"set(?:ting)?(?: ?up)?|add(?:ing)?|creat(?:e|ing)|mak(?:e|ing)|schedule|put(?: on| in)?|start(?:ing)?"
    r"|begin|run|program|turn on|activate"
)
_WANT = r"give me|get|need|want|(?<='d )like|(?<=would )like"
_TRIGGER = re.compile(
    r"\b(?:(?P<remind>remind(?:ing)? (?:me|us|myself)|(?:don'?t|do not|never) let me forget"
    r"|(?:be|get) reminded|make sure (?:that )?i (?:remember|don'?t forget))"
    # These are commands only with a time.
    r"|(?P<timed>(?:ping|alert|notify|nudge|buzz|warn|tell) me|let me know|(?:remember|don'?t forget)"
    r"(?= to ))"
    r"|(?P<wake>wake me(?: up)?|get me up|be woken(?: up)?)"
    rf"|(?P<count>(?:count ?down(?: from)?|time(?: me)?|set)(?= (?:for )?{LENGTH}(?:$| for | on )))"
    rf"|(?:(?P<make>{_MAKE}) |(?P<want>{_WANT}) )?(?:me |up )?(?P<article>an? |the |my |another |1 "
    r")?(?:new )?"
    r"(?P<kind>(?:[\w:.'-]+ ){0,4}?)(?P<noun>reminder|alarm(?: clock)?|timer|countdown|wake[ -]?up call)"
    r"(?P<plural>s)?)(?![\w'])(?P<set> (?:to be )?set(?: up)?\b)?"
)
QUOTING = (
    r"""\D:|["\n]|(?:^| )'|\b(?:translate|say|says|said|write|example|phrase|sentence|means?|rephrase"""
    r"""|story)\b"""
)
_RUN_ON = (
    r"(?:i|we|i'm|i've) (?:\S+ ){2,}(?!(?:you|u|to|will|would|can|could|should|they|that|who|which|not|never"
    r"|always|often|\S*(?:s|n't)) )\S+ "
)
_TELL_ME_NOW = (
    r",? (?:(?:to )?never|again|what|who|whom|whose|how|why|where|which|when(?! (?:i|we)\b.* to )|whether"
    r"|if|your"
    r"|the(?! \d| day))\b"
)
_OTHER_THINGS = (
    r"\b(?:app|system|bell|code|function|class|component|script|widget|e-?mail|letter|template|smoke|fire"
    r"|car|burglar|house|security|false|home|shed|recommend\w*)\b"
)
_GOES_ON = r"$|[,:.]| (?:for|to|at|in|on|that|about|of|so|called|named|and|from|now|right now|-)(?:\b| )"
# "Add a reminder to buy milk to my calendar" is about milk, unless the task itself is to file something.
_FILED_UNDER = r"(?i)(?:^| )(?:to|in|into|on) my (?:calendar|diary|reminders)$"
_FILING = r"(?i)(?:add|put|write|enter|note|copy|move|look|mark|block)\b"
_TIME_IS_UP = (
    rf" (?:when|once|after) (?:it(?:'s been| has been|'s| is) (.+)|({LENGTH}) (?:is|are|has|have) "
    r"(?:up|over|passed|gone by|elapsed))"
)


@dataclass
class ReminderRequest:
    """A reminder as far as it is known."""

    sort: Sort = "reminder"
    text: str = ""
    parts: Parts = field(default_factory=dict)
    leaning: Leaning = "waking hours"
    asked: str = ""
    """What she last asked for: "when" or "what"."""


def find_request(utterance: Utterance) -> ReminderRequest | None:
    words, at = utterance.plain.text[: utterance.span[1]], 0
    while trigger := _TRIGGER.search(words, at):
        if request := _request(utterance, trigger):
            return request
        at = trigger.start() + 1
    return None


def _request(utterance: Utterance, trigger: re.Match[str]) -> ReminderRequest | None:
    before, parts = trigger.string[: trigger.start()], {}
    if re.search(QUOTING, before):
        return None
    for phrase in find_phrases(before)[-1:]:  # "Tomorrow at 5, remind me"
        opens_clause = re.search(r"(?:^|[.!?;,] |\b(?:and|please|you) )$", before[: phrase.start])
        if opens_clause and _courteous(before[phrase.end :]):
            before, parts = before[: phrase.start], phrase.parts
    clause = re.split(r"[.!?;,] ?| - |\b(?:and|so|but) ", before)[-1]
    if trigger[0] == "remind me" and not _courteous(clause) and re.fullmatch(_RUN_ON, clause):
        clause = ""  # dictation has no full stops
    if not _courteous(clause) or (clause in ("you ", "i ", "we ", "it ") and not trigger["want"]):
        return None
    if trigger["noun"]:
        request = _by_its_name(utterance, trigger, parts)
    elif trigger["wake"] or trigger["count"]:
        request = _by_its_use(utterance, trigger, parts)
    else:
        request = _to_be_told(utterance, trigger, parts)
    if request and request.sort != "timer" and not request.text:
        _from_preamble(utterance, request, len(before) - len(clause), ping=bool(trigger["timed"]))
    return request


def _by_its_name(utterance: Utterance, trigger: re.Match[str], parts: Parts) -> ReminderRequest | None:
    """As in "set a 5 minute timer", "alarm at 7" and "reminder: buy milk"."""
    noun, kind, rest = trigger["noun"], trigger["kind"].strip(), trigger.string[trigger.end() :]
    sort: Sort = "reminder" if noun == "reminder" else "timer" if noun in ("timer", "countdown") else "alarm"
    timing, verb = read_parts(kind) if kind else None, trigger["make"] or trigger["want"]
    if trigger["plural"] and kind.isdigit():  # it counts them, and is no hour
        timing = {"clash": True}
    adjective = (" " not in kind or find_phrases(kind, expected=True)) and not re.search(
        r"\b(?:of|to|about|off|my|the|all|an?)\b", kind
    )
    neighbours = " ".join([kind, *rest.split()[: 1 if sort == "reminder" else 3]])
    if (kind and not timing and not (verb and adjective)) or re.search(_OTHER_THINGS, neighbours):
        return None
    if not re.match(_GOES_ON, rest) and not _opens_with_time(rest, expected=True):
        return None
    request = ReminderRequest(
        sort, parts=combined(parts, timing or {}), leaning="waking hours" if sort == "reminder" else "soonest"
    )
    split = task if sort == "reminder" else label
    request.text, request.parts = split(utterance.plain, trigger.end(), trigger.endpos, request.parts)
    if trigger["make"] and not re.match(_FILING, request.text):
        request.text = re.sub(_FILED_UNDER, "", request.text)
    if kind and not timing:
        named, request.parts = label(utterance.plain, *trigger.span("kind"), request.parts)
        request.text = request.text or named
    if sort == "alarm" and re.search(r"\bwake|\bget up", trigger.string):
        request.leaning, request.text = "morning", ""
    if trigger["plural"] and not request.parts and not rest:
        return None  # "can you set reminders?"
    if trigger["want"]:  # one can want an alarm clock without wanting it set
        a_thing = trigger["plural"] or trigger["article"] in ("my ", "the ") or "clock" in noun
        return request if request.parts or trigger["set"] or not a_thing else None
    terse = not trigger["article"] and not trigger["plural"] and "?" not in utterance.plain.text
    a_story = sort != "reminder" and re.search(r"\b(?:is|was|went|didn't|did|keeps|rang|woke)\b", rest)
    an_order = request.parts or rest.startswith((":", " to ")) or trigger[0].startswith("new ")
    return request if verb or (terse and an_order and not a_story) else None


def _by_its_use(utterance: Utterance, trigger: re.Match[str], parts: Parts) -> ReminderRequest | None:
    """As in "wake me at 7" and "count down 90 seconds"."""
    text, parts = label(utterance.plain, trigger.end(), trigger.endpos, parts)
    if not parts and trigger.end() < trigger.endpos:
        return None
    return (
        ReminderRequest("alarm", text, parts, "morning")
        if trigger["wake"]
        else ReminderRequest("timer", text, parts)
    )


def _to_be_told(utterance: Utterance, trigger: re.Match[str], parts: Parts) -> ReminderRequest | None:
    """As in "remind me to stretch" and "ping me in an hour"."""
    rest = trigger.string[trigger.end() :]
    if (up := re.fullmatch(_TIME_IS_UP, rest)) and (timing := read_parts(up[1] or up[2])):
        return ReminderRequest("timer" if "seconds" in timing else "alarm", "", timing, "soonest")
    timed_first = bool(parts) or _opens_with_time(rest)
    if "forget" not in trigger[0] and re.match(_TELL_ME_NOW, rest) and not timed_first:
        return None
    text, parts = task(utterance.plain, trigger.end(), trigger.endpos, parts)
    if trigger["remind"]:
        return ReminderRequest("reminder", text, parts) if parts or not rest.startswith(" of ") else None
    if (
        not parts
        or not (timed_first or rest.startswith(" to "))
        or (text and not re.search(r" (?:to|about) ", rest))
    ):
        return None
    return ReminderRequest("reminder" if text else "alarm", text, parts)


def _from_preamble(utterance: Utterance, request: ReminderRequest, end: int, *, ping: bool) -> None:
    """In "I have the dentist on Friday, remind me at 3", what came before gives its purpose and its day."""
    start = utterance.span[0]
    if start >= end or _courteous(preamble := utterance.plain.text[start:end]):
        return
    if request.sort == "reminder" or ping:
        if request.parts:
            text = without(utterance.plain, start, end, [])
        else:
            text, request.parts = task(utterance.plain, start, end, {})
        request.sort, request.text = "reminder", re.sub(r"[ ,]+(?:and|so|but)$", "", text)
    for phrase in find_phrases(preamble)[-1:] if request.parts else ():
        request.parts = _with_its_day(request.parts, phrase.parts)


def _with_its_day(asked: Parts, event: Parts) -> Parts:
    """A time that names no day falls on the day of what it is for."""
    weekly = asked.get("repeat") == "week" and event.keys() & {"weekday", "weekdays"}
    if asked.keys() & {*DAY_PARTS, "weekdays", "seconds"} or ("repeat" in asked and not weekly):
        return asked
    past = any(event.get(name, 0) < 0 for name in ("week_shift", "month_shift", "year_shift"))
    if past or event.get("ahead", 1) <= 0:  # "long day today, wake me at 7"
        return asked
    replaced = {"seconds", *(CLOCK_PARTS if asked.keys() & CLOCK_PARTS else ())}
    return {name: value for name, value in event.items() if name not in replaced} | asked


def _courteous(text: str) -> bool:
    return set(re.findall(r"[^ ,.!?;]+", text)) <= _COURTEOUS


def _opens_with_time(text: str, *, expected: bool = False) -> bool:
    return any(phrase.start <= 2 for phrase in find_phrases(text, expected=expected))
