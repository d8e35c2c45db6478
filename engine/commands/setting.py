"""Setting a reminder, an alarm or a timer, and asking for the part that is missing."""

import re
from dataclasses import asdict

from engine.commands.route import Doer, Heard, Outcome, Route, saying, use_for
from engine.commands.subjects import task
from engine.commands.wishes import Wish, find_wish
from engine.language.when import CLOCK_PARTS, DAY_PARTS, UnclearTimeError, read_parts, resolve
from engine.tools.reminders import ReminderTools

_CALLED_OFF = (
    r"no|nope|cancel(?: that| it)?|never ?mind|forget (?:it|that|about it)|don'?t(?: bother)?|stop|nothing"
    r"|no thanks?"
)
# With no time. Left to a model, it would promise to, and nothing would be set.
_ERRAND = (
    r"remember to (?!(?:be|always|never|not|use|answer|reply|respond|speak|talk|keep|say|include|mention|stay"
    r"|add|write|explain|cite|call me)\b)"
)


class Setting:
    def __init__(self, tools: ReminderTools) -> None:
        self._tools = tools

    def read(self, heard: Heard) -> Route | None:
        wish = find_wish(heard)
        if wish is None and (errand := re.match(_ERRAND, heard.words)) and "?" not in heard.plain.text:
            wish = Wish(text=heard.source(errand.end(), len(heard.words)))
        return self.settle(wish, heard) if wish else None

    def complete(self, heard: Heard) -> Route | None:
        """The answer to "when?", or to "what for?" if it calls the whole thing off."""
        if "wish" not in heard.context:
            return None
        wish = Wish(**heard.context["wish"])
        if re.fullmatch(_CALLED_OFF, heard.words):
            return saying("reminder", "All right, I've set nothing.")
        words = re.sub(
            r"^(?:(?:no|sorry|i meant?|actually|maybe|make it|let's say|say|how about|remind me|do it"
            r"|try)\b,? ?)+",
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
        wish.text, wish.parts = task(heard.plain, *heard.span, wish.parts)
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
            return saying("reminder", question, {"wish": asdict(wish)}, when.at if when else None)

        def act(doer: Doer) -> Outcome:
            arguments = {"text": wish.text, "when": when.at.isoformat(timespec="seconds"), "sort": wish.sort}
            made, said = use_for(
                doer, "set_reminder", arguments, lambda: self._tools.set(doer, wish.text, when, wish.sort)
            )
            return Outcome(said, {"about": made.id, "assumed": when.hour_assumed})

        return Route("reminder", when.at, act)
