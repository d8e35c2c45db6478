"""Commands about reminders that exist: list, cancel, snooze, dismiss and move."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta

from engine.errors import InputError
from engine.intents.commands.reminders.detect import QUOTING
from engine.intents.intent import CommandContext, Intent, Outcome, Utterance, saying
from engine.language.time_phrases import LENGTH, Parts, find_phrases
from engine.language.when import DAY_PARTS, day_of, read_parts, seconds_in
from engine.memory.reminders import Reminder
from engine.tools.reminders import ReminderTools
from engine.tools.tool import PLUGIN

_NOUN = r"\b(reminder|alarm|timer)s?\b"
_WANT = r"(?:i(?:'d| would)? (?:want|need|like) to )?"
_CANCEL = (
    rf"{_WANT}(?P<verb>skip|cancel|delete|remove|clear|drop|scrap|disable|get rid of|stop|dismiss"
    r"|silence|turn "
    r"off|switch off|shut off|end)\b(?P<which>.*)"
)
_NO_MORE = (
    r"(?:stop reminding me|(?:don'?t|do not|no need to) remind me(?= (?:to|about) ))(?P<which>.*?)"
    r"(?: any ?more)?"
)
_MOVE = rf"{_WANT}(?:move|change|reschedule|push(?: back)?|shift|switch|postpone|delay|update)\b(?P<rest>.*)"
_CORRECTION = (
    r"(?:(?:no|nope|sorry|oops|wait|actually|i meant?|i said|make (?:it|that)|(?:move|change) (?:it|that) to"
    r"|rather|say)\b[,.]? ?)+"
)
_SHIFTS = (
    rf"(?:(?:make|move|push|shift|bring) (?P<which>.+?) (?:by )?)?(?P<length>{LENGTH}) "
    r"(?P<way>earlier|sooner|later|longer|shorter)",
    r"(?:move|push|put|bring) (?P<which>.+?) (?P<way>back|forward|earlier|later) "
    rf"(?:by )?(?P<length>{LENGTH})",
    rf"(?P<way>add) (?P<length>{LENGTH})(?: (?:to|on) (?P<which>.+))?",
)
_LIST_VOCABULARY = """what what's whats which when when's is are was were my the me i i've do did does have
    has had got any all a an of on in for to about list lists show tell read give see view check display
    recite repeat name go through over back out off up there current currently upcoming active pending next
    set made make created saved left time how many much long longer more remaining running still you know need
    want like i'd would can could let hear everything anything something things items it that those again
    right now reminder reminders alarm alarms timer timers and or going coming open pull bring remind put
    added scheduled if"""
_LIST_WORDS = frozenset(_LIST_VOCABULARY.split())
_LISTING = r"\b(?:my|any|all|list|show|i have|i've|i set|you set|left|are|is (?:the|there))\b|^\w+s$"
_AGENDA = (
    r"(?:what(?:'s|s| is) (?:on|planned|coming up)|what (?:do i have|have i got)(?: on| planned)?"
    r"|(?:do i have|have i got|is there) anything(?: on| planned)?)(?: for)? (.+)"
)
_RINGS_AHEAD = 400  # of each repeat: over a year of a daily one
_ELSEWHERE = r"\b(?:smoke|fire|car|burglar|house|security|false|app|code|function|from (?:my|the|this)|how)\b"


class ManageReminders:
    def __init__(self, tools: ReminderTools) -> None:
        self._tools = tools

    def read(self, utterance: Utterance) -> Intent | None:
        words = utterance.words
        if snooze := re.fullmatch(r"snooze\b(.*)|(?:remind me|ring) again (.+)|(\d+) more minutes", words):
            return self._snooze(
                utterance,
                f"{snooze[3]} minutes" if snooze[3] else (snooze[1] or snooze[2] or "").strip(),
                sure=snooze[1] is not None,
            )
        if re.fullmatch(r"stop|done|dismiss|got it|did it|i did it", words) and (waiting := self._waiting()):
            return self._choose("dismiss", waiting, None, every=True)
        if (cancel := re.fullmatch(_CANCEL, words)) and (
            route := self._cancel(utterance, cancel["verb"], cancel["which"])
        ):
            return route
        if route := self._shift(utterance):
            return route
        if re.fullmatch(r"(?:pause|resume) (?:the |my )?(?:\w+ )?timer", words):
            return saying("reminder", "I can't pause a timer. I can cancel it, or add time to it.")
        unwanted = re.fullmatch(_NO_MORE, words)
        if unwanted and (found := self._tools.matching(unwanted["which"], self._tools.store.open())):
            return self._choose("cancel", found, None)
        return self._move(utterance)

    def _move(self, utterance: Utterance) -> Intent | None:
        rest = asked["rest"] if (asked := re.fullmatch(_MOVE, utterance.words)) else ""
        for cut in re.finditer(r" (?:to|for|until|till|by) ", rest):
            parts, which = read_parts(rest[cut.end() :]), re.sub(r"\bfrom\b", "at", rest[: cut.start()])
            if parts and (found := self._meant(which, utterance)) is not None:
                return self._choose("snooze" if cut[0] == " by " else "move", found, parts)
        return None

    def _cancel(self, utterance: Utterance, verb: str, which: str) -> Intent | None:
        which, _, spared = re.sub(r" (?:but|apart from) ", " except ", which).partition(" except ")
        if re.search(_ELSEWHERE, which) or (found := self._meant(which, utterance)) is None:
            return None
        if spared:
            kept = self._tools.matching(spared, found)
            found = [each for each in found if kept and each not in kept]
        ringing = [each for each in found if each.waiting and re.match(r"stop|dis|sil|.* off", verb)]
        # Naming one day of something that repeats means that day alone.
        days = [phrase for phrase in find_phrases(which.replace("'s", "")) if phrase.parts.keys() & DAY_PARTS]
        once = ringing or verb == "skip" or (days and any(each.repeat for each in found))
        every = bool(re.search(r"\b(?:all|every|both|reminders|alarms|timers)\b", which))
        return self._choose("dismiss" if once else "cancel", ringing or found, None, every=every)

    def _shift(self, utterance: Utterance) -> Intent | None:
        asked = next(filter(None, (re.fullmatch(pattern, utterance.words) for pattern in _SHIFTS)), None)
        if not asked or not (length := read_parts(asked["length"])):
            return None
        seconds = seconds_in(length)
        found = self._meant(asked["which"] or "it", utterance)
        if found is None or not seconds:
            return None
        return self._choose(
            "move",
            found,
            {"by": -seconds if asked["way"] in ("earlier", "sooner", "forward", "shorter") else seconds},
        )

    def follow_up(self, utterance: Utterance) -> Intent | None:
        """The answer to "which one?", or a correction to the one that she has just set."""
        if choice := utterance.context.get("choice"):
            among = self._by_id(choice["among"])
            if re.fullmatch(r"(?:all|both)(?: of them)?", utterance.words) and choice["verb"] != "move":
                return self._choose(choice["verb"], among, choice["parts"], every=True)
            if re.fullmatch(r"no|none|neither|never ?mind|cancel|forget it", utterance.words):
                return saying("reminder", "All right, I've changed nothing.")
            found = _numbered(utterance.words, among) or self._tools.matching(utterance.words, among)
            return (
                self._choose(choice["verb"], found, choice["parts"]) if len(found) == 1 < len(among) else None
            )
        if about := self._by_id([utterance.context.get("about")]):
            words = re.sub(rf"^(?:{_CORRECTION}|not [^,]+, )| instead$|,? not .*$", "", utterance.words)
            corrects, half = words != utterance.words, re.fullmatch(r"([ap])\.?m", words)
            words += " minutes" * (about[0].sort == "timer" and words.isdigit())
            parts = {"half": f"{half[1]}m"} if half else read_parts(words)
            if parts and (
                corrects
                or parts.keys() & {"half", "period"}
                or (utterance.context.get("assumed") and "hour" in parts)
            ):
                return self._choose("move", about, parts)
        return None

    def asked_for_list(self, utterance: Utterance) -> Intent | None:
        words = utterance.words
        plain_request = (
            set(re.findall(r"[\w']+", re.sub(r"\b(?:today|tomorrow|tonight|this week)\b", "", words)))
            <= _LIST_WORDS
        )
        if re.search(_NOUN, words) and (
            (
                plain_request
                and re.search(_LISTING, words)
                and not re.match(
                    r"how (?:do|can|to)|what (?:is an?|are \w+s$)|i (?:set|have|had|made|like|got)\b|my \w+ "
                    r"(?:is|was)",
                    words,
                )
            )
            or re.match(
                r"(?:(?:do|did|have) (?:i|you) (?:have|set|make|made|got)|is there) (?:an?|any|my|the) "
                r"(?:reminder|alarm|timer)|(?:when|what time) is (?:my|the) "
                r"(?:\w+ )?(?:reminder|alarm|timer)",
                words,
            )
        ):
            return self.listing(utterance)
        return None

    def agenda(self, utterance: Utterance) -> Intent | None:
        """As in "what's on tomorrow?"."""
        asked = re.fullmatch(_AGENDA, utterance.words)
        if not asked or not (days := _days(asked[1], utterance.now.date())):
            return None
        rings = self._tools.store.timetable(_RINGS_AHEAD)
        ids = {each.id for at, each in rings if days[0] <= at.date() <= days[1]}
        if not (due := [each for each in self._tools.store.open() if each.id in ids]):
            return Intent(
                unknown="You have no reminders set for then, and I can't see your calendar.",
                unless=(PLUGIN, "search_notes"),
            )

        def act(command: CommandContext) -> Outcome:
            lines = command.use("list_reminders", {}, lambda: self._tools.lines(due))
            return Outcome(lines, {"listed": [each.id for each in due[:20]]})

        return Intent("reminder", act=act)

    def listing(self, utterance: Utterance) -> Intent:
        sorts = set(re.findall(_NOUN, utterance.words))
        sort = sorts.pop() if len(sorts) == 1 and sorts != {"reminder"} else None

        def act(command: CommandContext) -> Outcome:
            found = [each for each in self._tools.store.open() if sort in (None, each.sort)]
            sought = " ".join(
                word for word in re.findall(r"[\w':]+", utterance.words) if word not in _LIST_WORDS
            )
            found = (self._tools.matching(sought, found) if sought else []) or found
            lines = command.use("list_reminders", {}, lambda: self._tools.lines(found))
            context = {
                "listed": [each.id for each in found[:20]],
                "about": found[0].id if len(found) == 1 else None,
            }
            return Outcome(lines or f"You have no {sort or 'reminder'}s set.", context)

        return Intent("reminder", act=act)

    def _snooze(self, utterance: Utterance, rest: str, *, sure: bool) -> Intent | None:
        cuts = [0, *(space.end() for space in re.finditer(" ", rest))]
        cut = next(
            (cut for cut in cuts if read_parts(re.sub(r"^(?:until|till) ", "", rest[cut:]))), len(rest)
        )
        parts, which = read_parts(re.sub(r"^(?:until|till) ", "", rest[cut:])), rest[:cut].strip()
        if rest[cut:].removeprefix("for ").isdigit():
            parts = read_parts(f"{rest[cut:]} minutes")
        waiting = self._waiting()
        if which in ("", "it", "that"):
            found = waiting or self._by_id([utterance.context.get("about")])
            if not found:
                return (
                    saying("reminder", "Nothing is ringing, so there is nothing to snooze.") if sure else None
                )
            return self._choose("snooze", found, parts)
        found = self._tools.matching(which, waiting) or self._tools.matching(which, self._tools.store.open())
        return self._choose("snooze", found, parts) if sure and (found or re.search(_NOUN, which)) else None

    def _meant(self, which: str, utterance: Utterance) -> list[Reminder] | None:
        """None if the words are not about a reminder at all."""
        which, listed = which.strip(), self._by_id(utterance.context.get("listed", ()))
        if which in ("it", "that", "this", "that 1"):
            return self._by_id([utterance.context.get("about")]) or self._waiting() or None
        if listed and (
            found := listed
            if which in ("all", "them", "them all", "all of them", "both")
            else _numbered(which, listed)
        ):
            return found
        if not (noun := re.search(_NOUN, which)) or re.search(QUOTING, which[: noun.start()]):
            return None
        found = self._tools.matching(
            re.sub(r"\b(?:all|every|both|1$)\b", "", which), self._tools.store.open()
        )
        about = [each for each in found if each.id == utterance.context.get("about")]
        return about if about and re.fullmatch(r"(?:that|this|the) \w+[^s]", which) else found

    def _choose(
        self, verb: str, found: Sequence[Reminder], parts: Parts | None, *, every: bool = False
    ) -> Intent:
        tools = self._tools
        if not found:
            lines = tools.lines(others := tools.store.open())
            if not lines:
                return saying("reminder", f"You have nothing set, so there is nothing to {verb}.")
            return saying(
                "reminder",
                f"I can't find that one. You have:\n{lines}",
                {"listed": [each.id for each in others[:20]]},
            )
        if len(found) > 1 and not every:
            choice = {"verb": verb, "among": [each.id for each in found], "parts": parts}
            return saying("reminder", f"Which one should I {verb}?\n{tools.lines(found)}", {"choice": choice})

        def change(command: CommandContext) -> str:
            if verb == "cancel":
                return tools.cancel(command, found)
            if parts and "by" in parts:
                return tools.shift(command, found[0], parts["by"])
            if verb == "move":
                return tools.move(command, found[0], parts or {})
            return "\n".join(
                tools.dismiss(command, each) if verb == "dismiss" else tools.snooze(command, each, parts)
                for each in found
            )

        def act(command: CommandContext) -> Outcome:
            arguments = {"which": ", ".join(each.id for each in found), "action": verb}
            return Outcome(
                command.use("change_reminder", arguments, lambda: change(command)), {"about": found[0].id}
            )

        return Intent("reminder", act=act)

    def _waiting(self) -> list[Reminder]:
        return [each for each in self._tools.store.open() if each.waiting]

    def _by_id(self, ids: Sequence[str | None]) -> list[Reminder]:
        still = {each.id: each for each in self._tools.store.open()} if any(ids) else {}
        found = [still[id_] for id_ in ids if id_ in still]
        return found if len(found) == len(ids) else []  # otherwise a number would point at another


def _numbered(words: str, among: Sequence[Reminder]) -> list[Reminder]:
    place = re.fullmatch(
        r"(?:the |number |no\.? |#|reminder )?(?:(\d\d?)(?:st|nd|rd|th)?|last)"
        r"(?: 1| reminder| alarm| timer)?",
        words,
    )
    if not place or not among or not 1 <= int(place[1] or 1) <= len(among):
        return []
    return [among[int(place[1] or 0) - 1]]


def _days(words: str, today: date) -> tuple[date, date] | None:
    """The first and the last of those that a phrase names."""
    parts = read_parts(words) or {}
    if parts.keys() == {"week_shift"}:
        monday = today + timedelta(7 * parts["week_shift"] - today.weekday())
        return monday, monday + timedelta(6)
    if parts.keys() & DAY_PARTS and not parts.keys() & {"repeat", "clash", "unclear", "bare"}:
        with suppress(InputError, ValueError, OverflowError):
            first = day_of(parts, today)
            return first, first + timedelta("weekend" in words)
    return None
