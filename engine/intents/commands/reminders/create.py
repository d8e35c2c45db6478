"""Setting a reminder, an alarm or a timer, and asking for the part that is missing."""

import re
from dataclasses import asdict

from engine.intents.commands.reminders.detect import ReminderRequest, find_request
from engine.intents.commands.reminders.split import task
from engine.intents.intent import CommandContext, Intent, Outcome, Utterance, saying, use_for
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


class CreateReminder:
    def __init__(self, tools: ReminderTools) -> None:
        self._tools = tools

    def read(self, utterance: Utterance) -> Intent | None:
        request = find_request(utterance)
        if (
            request is None
            and (errand := re.match(_ERRAND, utterance.words))
            and "?" not in utterance.plain.text
        ):
            request = ReminderRequest(text=utterance.source(errand.end(), len(utterance.words)))
        return self.settle(request, utterance) if request else None

    def complete(self, utterance: Utterance) -> Intent | None:
        """The answer to "when?", or to "what for?" if it calls the whole thing off."""
        if "wish" not in utterance.context:
            return None
        request = ReminderRequest(**utterance.context["wish"])
        if re.fullmatch(_CALLED_OFF, utterance.words):
            return saying("reminder", "All right, I've set nothing.")
        words = re.sub(
            r"^(?:(?:no|sorry|i meant?|actually|maybe|make it|let's say|say|how about|remind me|do it"
            r"|try)\b,? ?)+",
            "",
            utterance.words,
        )
        parts = read_parts(f"{words} minutes" if request.sort == "timer" and words.isdigit() else words)
        if parts is None:
            return None
        kept = {} if "seconds" in parts else request.parts
        for group in (CLOCK_PARTS - {"period"}, DAY_PARTS - {"week_shift", "month_shift", "year_shift"}):
            kept = {name: kept[name] for name in kept if name not in group or not parts.keys() & group}
        request.parts = kept | parts
        return self.settle(request, utterance)

    def name(self, utterance: Utterance) -> Intent | None:
        """The answer to "what for?", which can be almost anything but another question."""
        request = ReminderRequest(**utterance.context.get("wish", {}))
        if (
            request.asked != "what"
            or "?" in utterance.plain.text
            or re.match(r"(?:thanks?|thank you|yes|ok|what|how|why|who|tell me)\b|$", utterance.words)
        ):
            return None
        request.text, request.parts = task(utterance.plain, *utterance.span, request.parts)
        return self.settle(request, utterance)

    def settle(self, request: ReminderRequest, utterance: Utterance) -> Intent:
        """Set it, or ask for what is missing."""
        when, question = None, ""
        if request.sort == "timer" and not request.parts.keys() & {
            "seconds",
            "days",
            "half",
            "repeat",
            "clash",
        }:
            request.parts, question = {}, "For how long?"
        elif not request.parts:
            question = (
                "What time should the alarm ring?" if request.sort == "alarm" else "When should I remind you?"
            )
        else:
            whole_days = {"seconds": 0} if request.sort == "timer" and "days" in request.parts else {}
            try:
                when = resolve(whole_days | request.parts, utterance.now, request.leaning)
            except UnclearTimeError as error:
                request.parts, question = error.kept, str(error)
        if when and when.hour_assumed and request.sort == "alarm":
            when, question = None, "What time should the alarm ring?"
        request.asked = "when"
        if request.sort == "reminder" and not request.text and (when or not request.parts):
            request.asked, question = "what", "What should I remind you about?"
        if question or when is None:
            return saying("reminder", question, {"wish": asdict(request)}, when.at if when else None)

        def act(command: CommandContext) -> Outcome:
            arguments = {
                "text": request.text,
                "when": when.at.isoformat(timespec="seconds"),
                "sort": request.sort,
            }
            made, said = use_for(
                command,
                "set_reminder",
                arguments,
                lambda: self._tools.set(command, request.text, when, request.sort),
            )
            return Outcome(said, {"about": made.id, "assumed": when.hour_assumed})

        return Intent("reminder", when.at, act)
