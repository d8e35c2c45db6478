"""Commands that set a reminder, an alarm or a timer, and the questions that complete them."""

import re
from dataclasses import asdict, dataclass, field

from engine.commands.route import Doer, Heard, Outcome, Route, saying
from engine.language.calendar import MONTHS
from engine.language.time_phrases import LENGTH, Parts, Phrase, combined, find_phrases
from engine.language.when import CLOCK_PARTS, DAY_PARTS, Leaning, UnclearTimeError, read_parts, resolve
from engine.memory.reminders import Sort
from engine.tools.reminders import ReminderTools

_COURTEOUS = frozenset(
    """hey hi hello ok okay oh um luna please pls kindly just go ahead and also now so then can could would will
    you u i i'd i'll we need needs want wanna like love to let's lets help me mind make be sure possible is it
    it's for able are wondering if was gonna have must may actually yes yeah time try""".split()  # noqa: SIM905
)
_MAKE = r"(?:set(?:ting)?(?: ?up)?|add(?:ing)?|creat(?:e|ing)|mak(?:e|ing)|schedule|put(?: on| in)?|start(?:ing)?|begin|run|program|give me|get|turn on|activate|need|want|(?<='d )like|(?<=would )like)"
_TRIGGER = re.compile(
    r"\b(?:(?P<remind>remind(?:ing)? (?:me|us|myself)\b|(?:don'?t|do not|never) let me forget|(?:be|get) reminded|make sure (?:that )?i (?:remember|don'?t forget))"
    r"|(?P<timed>(?:ping|alert|notify|nudge|buzz|warn|tell) me|let me know|(?:help me )?remember(?= to )|don'?t forget(?= to ))"
    r"|(?P<wake>wake me(?: up)?|get me up|be woken(?: up)?)"
    r"|(?P<count>count ?down(?: from)?(?= (?:for )?\d+ [smh])|time me(?= for)|time(?= \d+ [smh]))"
    rf"|(?P<make>{_MAKE} )?(?:me |up )?(?P<article>an? |the |my |another |1 )?(?:new )?(?P<kind>(?:[\w:.'-]+ ){{0,4}}?)"
    r"(?P<noun>reminder|alarm(?: clock)?|timer|countdown|wake[ -]?up call)(?P<plural>s)?)(?![\w'])(?: (?:to be )?set(?: up)?\b)?"
)
_ABOUT_WORDS = re.compile(
    r"""[:"\n]|(?:^| )'|\b(?:translate|say|says|said|write|example|phrase|sentence|means?|rephrase|story)\b"""
)
_ASKING = r"(?:again\b|what|who|whom|whose|how|why|where|which|when|whether|if|your|the)\b"
_NOT_LABELS = r"\b(?:app|system|bell|code|function|class|component|script|widget|email|e-mail|letter|template|python|javascript|smoke|fire|car|burglar|house|security|false|for my (?:house|home|car|shed)|to buy$|recommend\w*)\b"
_DOUBT_BEFORE = rf"\b(?:before|after|until|till|since|past|next|last|every|between|(?:end|start|beginning|middle) of|weeks?|days?|or|{'|'.join(MONTHS).lower()}),? $"
_DOUBT_AFTER = rf",? (?:or|before|after|next|last|week|until|till|except|(?:at |on |in |of |the )*(?:\d|(?:{'|'.join(MONTHS).lower()})\b))"
_VAGUE = r"(?:(?:do|about|of) )?(?:it|that|this|something|stuff|later|me|again|soon|some ?time|things?)?(?: later)?"
_CALLED_OFF = r"no|nope|cancel(?: that| it)?|never ?mind|forget (?:it|that|about it)|don'?t(?: bother)?|stop|nothing|no thanks?"


@dataclass
class Wish:
    """A reminder as far as it is known."""

    sort: Sort = "reminder"
    text: str = ""
    parts: Parts = field(default_factory=dict)
    leaning: Leaning = "waking hours"
    asked: str = ""
    """"when" or "what", while it waits for an answer."""


class Setting:
    def __init__(self, tools: ReminderTools) -> None:
        self._tools = tools

    def read(self, heard: Heard) -> Route | None:
        words = heard.plain.text[: heard.span[1]]
        at = 0
        while trigger := _TRIGGER.search(words, at):
            if wish := _wish(heard, words, trigger):
                return self.settle(wish, heard)
            at = trigger.start() + 1
        return None

    def complete(self, heard: Heard) -> Route | None:
        """The answer to "when?", or to "what for?" if it calls the whole thing off."""
        if "wish" not in heard.context:
            return None
        wish = Wish(**heard.context["wish"])
        if re.fullmatch(_CALLED_OFF, heard.words):
            return saying("reminder", "All right, I've set nothing.")
        words = re.sub(
            r"^(?:(?:no|sorry|i meant?|actually|maybe|make it|let's say|say|how about|remind me|do it|try)\b,? ?)+",
            "",
            heard.words,
        )
        parts = read_parts(f"{words} minutes" if wish.sort == "timer" and words.isdigit() else words)
        if parts is None:
            return None
        kept = {} if "seconds" in parts else wish.parts
        for group in (CLOCK_PARTS - {"period"}, DAY_PARTS - {"week_shift", "month_shift", "year_shift"}):
            kept = {name: kept[name] for name in kept if name not in group or not parts.keys() & group}
        wish.parts = kept | parts
        return self.settle(wish, heard)

    def name(self, heard: Heard) -> Route | None:
        """The answer to "what for?", which can be almost anything but another question."""
        wish = Wish(**heard.context.get("wish", {}))
        if (
            wish.asked != "what"
            or "?" in heard.plain.text
            or re.match(r"(?:thanks?|thank you|yes|ok|what|how|why|who|tell me)\b|$", heard.words)
        ):
            return None
        start, end = heard.span
        wish.text, parts = _body(heard, start, end, wish.parts)
        wish.parts = parts
        return self.settle(wish, heard)

    def settle(self, wish: Wish, heard: Heard) -> Route:
        """Set it, or ask for what is missing."""
        when, question = None, ""
        if wish.sort == "timer" and not wish.parts.keys() & {"seconds", "days", "half", "repeat", "clash"}:
            wish.parts, question = {}, "For how long?"
        elif not wish.parts:
            question = (
                "What time should the alarm ring?" if wish.sort == "alarm" else "When should I remind you?"
            )
        else:
            whole_days = {"seconds": 0} if wish.sort == "timer" and "days" in wish.parts else {}
            try:
                when = resolve(whole_days | wish.parts, heard.now, wish.leaning)
            except UnclearTimeError as error:
                wish.parts, question = error.kept, str(error)
        if when and when.hour_assumed and wish.sort == "alarm":
            when, question = None, "What time should the alarm ring?"
        wish.asked = "when"
        if wish.sort == "reminder" and not wish.text and (when or not wish.parts):
            wish.asked, question = "what", "What should I remind you about?"
        if question or when is None:
            return saying("reminder", question, {"wish": asdict(wish)}, when and when.at)

        def act(doer: Doer) -> Outcome:
            arguments = {"text": wish.text, "when": when.at.isoformat(timespec="seconds"), "sort": wish.sort}
            said = doer.use(
                "set_reminder", arguments, lambda: self._tools.set(doer, wish.text, when, wish.sort)
            )
            return Outcome(said, {"about": self._tools.store.add(wish.text, when, wish.sort).id})

        return Route("reminder", when.at, act)


def _wish(heard: Heard, words: str, trigger: re.Match[str]) -> Wish | None:
    """None if the trigger's words are not, here, a command."""
    before, parts = words[: trigger.start()], {}
    if _ABOUT_WORDS.search(re.sub(r"\d:\d", "", before)):
        return None
    for phrase in find_phrases(before)[-1:]:
        opens_clause = re.search(r"(?:^|[.!?;,] |\b(?:and|please|you) )$", before[: phrase.start])
        if opens_clause and _courteous(before[phrase.end :]):
            before, parts = before[: phrase.start], phrase.parts
    clause = re.split(r"[.!?;,] ?| - |\b(?:and|so|but) ", before)[-1]
    if not _courteous(clause) or (
        re.fullmatch(r"(?:you|i|we|it) ", clause) and not (trigger["make"] or "").startswith(("need", "want"))
    ):
        return None
    if trigger["noun"]:
        return _named(heard, words, trigger, parts, (0, len(before) - len(clause)))
    rest = words[trigger.end() :]
    if trigger["wake"] or trigger["count"]:
        wish = _labelled(heard, trigger.end(), len(words), parts, "alarm" if trigger["wake"] else "timer")
        if trigger["wake"] and "period" not in wish.parts:
            wish.leaning = "morning"
        return wish if wish.parts or not rest.strip() else None
    if passed := re.fullmatch(
        rf" (?:when|once|after) (?:it(?:'s| is| has been|'s been) (.+)|({LENGTH}) (?:is|are|has|have) (?:up|over|passed|gone by|elapsed))",
        rest,
    ):
        timing = read_parts(passed[1] or passed[2])
        return timing and Wish("timer" if "seconds" in timing else "alarm", "", timing, "soonest")  # type: ignore[return-value]
    if re.match(rf",? {_ASKING}", rest) and not re.match(r" (?:when (?:i|we)\b.* to |the \d|the day)", rest):
        if not any(phrase.start <= 1 for phrase in find_phrases(rest)):
            return None
    text, found = _body(heard, trigger.end(), len(words), parts)
    if trigger["timed"]:
        leads = re.match(r" to ", rest) or parts or any(phrase.start <= 1 for phrase in find_phrases(rest))
        if not (found and leads) or (text and not re.search(r"(?:^| )(?:to|about) ", rest)):
            return None
        return Wish("reminder" if text else "alarm", text, found)
    if not found and re.match(r" of ", rest):
        return None  # a request to be told now
    return _with_preamble(heard, Wish("reminder", text, found), (0, len(before) - len(clause)))


def _courteous(text: str) -> bool:
    return set(re.findall(r"[^ ,]+", text)) <= _COURTEOUS


def _named(
    heard: Heard, words: str, trigger: re.Match[str], parts: Parts, preamble: tuple[int, int]
) -> Wish | None:
    """A command that names its sort: "set a 5 minute timer", "alarm at 7", "reminder: buy milk"."""
    noun, kind, rest = trigger["noun"], trigger["kind"].strip(), words[trigger.end() :]
    sort: Sort = "reminder" if noun == "reminder" else "timer" if noun in ("timer", "countdown") else "alarm"
    timing = read_parts(kind) if kind else None
    if (
        kind
        and not timing
        and (
            (" " in kind and not find_phrases(kind, expected=True))
            or not trigger["make"]
            or re.search(r"\b(?:of|to|about|off|my|the|all|rid|an?)\b", kind)
        )
    ):
        return None
    if re.search(
        _NOT_LABELS,
        f"{kind} {' '.join(rest.split()[:3]) if sort != 'reminder' else ''.join(rest.split()[:1])}",
    ):
        return None
    if rest.strip() and not re.match(
        r"[,:.]| (?:for|to|at|in|on|that|about|of|so|called|named|and|from|-)\b", rest
    ):
        if not any(phrase.start <= 1 for phrase in find_phrases(rest, expected=True)):
            return None
    parts = combined(parts, timing or {})
    if sort == "reminder":
        text, found = _body(heard, trigger.end(), len(words), parts)
        wish = _with_preamble(
            heard,
            Wish(sort, text or ("" if timing else heard.plain.source(*trigger.span("kind")).strip()), found),
            preamble,
        )
    else:
        wish = _labelled(heard, trigger.end(), len(words), parts, sort)
        if kind and not timing:
            early = _labelled(heard, *trigger.span("kind"), wish.parts, sort)
            wish.parts, wish.text = early.parts, wish.text or early.text
        if noun.startswith("wake") or "wake" in rest or "wake" in kind:
            wish.leaning, wish.text = "morning", ""
    if trigger["make"]:
        wants = trigger["make"].startswith(("need", "want", "like", "get", "give"))
        return (
            None
            if wants
            and (trigger["plural"] or trigger["article"] in ("my ", "the ") or "clock" in noun)
            and not wish.parts
            else wish
        )
    # With no verb, it must be the whole of a short order.
    terse = not trigger["article"] and not trigger["plural"] and "?" not in heard.plain.text
    stated = re.search(r"\b(?:is|was|went|didn't|did|keeps|rang|woke)\b", rest) and sort != "reminder"
    return (
        wish
        if terse
        and not stated
        and (wish.parts or rest.startswith((":", " to ")) or "new " in trigger[0] or "set" in trigger[0])
        else None
    )


def _labelled(heard: Heard, start: int, end: int, parts: Parts, sort: Sort) -> Wish:
    """For an alarm or a timer, every time phrase counts and what is left over is its label."""
    words = heard.plain.text[start:end]
    purpose = re.search(r" (?:to|so|called|named|labell?ed) (?!\d|go off|ring|wake|noon|midnight)", words)
    phrases = find_phrases(words[: purpose.start()] if purpose else words, expected=True)
    phrases += [each for each in find_phrases(words) if purpose and each.start > purpose.start()]
    for phrase in phrases:
        parts = combined(parts, phrase.parts)
    label = re.sub(
        r"(?i)^(?:(?:to go off|to ring|to wake me(?: up)?|to remind me|for me|called|named|labell?ed|for|to|so|that|the|my|and|of|at|in)\b ?)+",
        "",
        _without(heard, start, end, phrases),
    )
    return Wish(sort, label.strip("\"“”' "), parts, "soonest")


def _body(heard: Heard, start: int, end: int, parts: Parts) -> tuple[str, Parts]:
    """What a reminder is for, and when. A time inside what it is for counts only if nothing else gives one."""
    words = heard.plain.text[start:end]
    phrases = find_phrases(words)
    head = re.match(r" (?:for |at )?[^a-z]+?(?= (?:to|that|about) \D)", words)
    if head and not any(phrase.start < head.end() for phrase in phrases) and (bare := read_parts(head[0])):
        phrases.insert(0, Phrase(0, head.end(), bare))
    used = [
        phrase for phrase in phrases[:1] if re.fullmatch(r"[ ,:]*(?:again |for me )?", words[: phrase.start])
    ]
    parts = combined(parts, used[0].parts) if used else parts
    a_task = re.match(r"[ ,:]*(?:for me )?to ", words[used[0].end if used else 0 :])
    for phrase in reversed(phrases[len(used) :]):
        lead, last = words[phrase.start : phrase.end].split()[0], not words[phrase.end :].strip(" ,.")
        if (lead in ("the", "from") and not last) or (
            re.search(r"\b(?:my|your|our|his|her|an?|about|of) $", words[: phrase.start]) and not last
        ):
            continue  # it describes something: "the 3pm meeting"
        adds = not any(
            parts.keys() & group and phrase.parts.keys() & group
            for group in ({"hour", "seconds"}, {"seconds", *DAY_PARTS}, {"repeat"})
        )
        if not parts or (adds and a_task and lead != "for"):
            used, parts = [*used, phrase], combined(parts, phrase.parts)
    for phrase in used:
        if re.search(_DOUBT_BEFORE, words[: phrase.start]) or re.match(_DOUBT_AFTER, words[phrase.end :]):
            parts = {"anchored": True}
            used = []
    text = re.sub(
        r"(?i)^(?:for me )?(?:to remind me )?(?:(?:to|that|about|of|for|saying)\b ?)?",
        "",
        _without(heard, start, end, used),
    )
    return "" if re.fullmatch(_VAGUE, text.lower()) else text, parts


def _with_preamble(heard: Heard, wish: Wish, preamble: tuple[int, int]) -> Wish:
    """In "I have the dentist at 3, remind me", what came before is what it is for."""
    if not wish.text and not _courteous(re.sub(r"[.!?;]", "", heard.plain.text[preamble[0] : preamble[1]])):
        text, parts = _body(heard, heard.span[0], preamble[1], {})
        if wish.parts.get("anchored") or not wish.parts:
            wish.parts = parts | wish.parts
        else:
            text = _without(heard, heard.span[0], preamble[1], [])
        wish.text = re.sub(r"[ ,]+(?:and|so|but)$", "", text)
    return wish


def _without(heard: Heard, start: int, end: int, phrases: list[Phrase]) -> str:
    """The user's own words between two places, less the phrases."""
    cuts = [
        start,
        *(
            start + at
            for phrase in sorted(phrases, key=lambda each: each.start)
            for at in (phrase.start, phrase.end)
        ),
        end,
    ]
    kept = " ".join(heard.plain.source(a, b) for a, b in zip(cuts[::2], cuts[1::2], strict=True))
    return re.sub(r" +(?=[,.])", "", " ".join(kept.split())).strip(" ,.:;-")
