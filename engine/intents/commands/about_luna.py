"""Questions about how sure she was, how she is running, what she can do and what she keeps private.

A model could only guess at the answers, so code gives them.
"""

import re

from engine.intents.intent import CommandContext, Intent, Outcome, Utterance, saying
from engine.tools.introspection import Introspection

_ABOUT = (
    r"(?: (?:about|of|in|on|with) (?:that|this|it|your (?:last |previous )?(?:answer|reply)|what you "
    r"(?:just )?said)(?: 1| answer| reply)?| (?:that's|it's|that is) (?:right|true|correct)| there| "
    r"just now)?"
)
_SURE = (
    r"(?:(?:tell me |honestly,? |really,? |wait,? )?how (?:sure|confident|certain) (?:are|were) you"
    r"|(?:wait,? )?(?:are |were |r )?(?:you|u) (?:really |quite |absolutely |100% )?(?:sure|certain"
    r"|confident|positive)|(?:are|were) you (?:just )?guessing"
    rf"|what(?:'s| is| was) your confidence(?: level)?){_ABOUT}|(?:did you|are you) "
    r"(?:just )?(?:make|making) (?:that|this|it) up|(?:was|is) that (?:just )?a guess|did you "
    r"(?:just )?guess(?: that)?"
)
_STATUS = (
    r"(?:what(?:'s| is) |show(?: me)? |give me )?your (?:current |system )?(?:status|uptime)"
    r"|are you (?:chat ?gpt|gpt[- ]?\d*|claude|gemini|llama|siri|alexa)"
    r"|(?:system )?status(?: report)?|how long have you been (?:running|up|on)"
    r"|(?:what|which) model (?:are you(?: running| using)?(?: on)?|is (?:this|loaded|running)|do you "
    r"(?:use|run))(?: right now| now)?"
    r"|how (?:much (?:of your )?context (?:is used|is left|are you using|have you used)|full is your context)"
)
_HELP = (
    r"help|what (?:else )?(?:can|do) (?:you|u) do|what (?:can|could) you help (?:me )?with"
    r"|how can you help(?: me)?|what (?:can|should) i (?:ask|say to) you"
    r"|what are you (?:capable of|able to do|good for)|how do i use (?:you|this app)"
    r"|(?:what are|list|show me) your (?:commands|features|abilities|capabilities|skills)"
)
_MINE = (
    r"(?:(?:my|our|these) (?:personal )?(?:data|info\w*|chats?|conversations?|messages?)"
    r"|what i (?:say|tell you))"
)
_PRIVACY = (
    rf"(?:do|will|does) (?:you|this app|luna) (?:send|share|sell|upload|collect|store|track) {_MINE}\b.*"
    rf"|(?:is|are) (?:{_MINE}|this (?:chat|conversation)) (?:kept |really )?"
    r"(?:private|safe|secure|encrypted|(?:sent|shared|uploaded)\b.*)|is this private"
    rf"|where (?:is|are|do you (?:keep|store|send)|does|do) {_MINE}(?: stored| kept| saved| go| sent)?"
    rf"|(?:who|can anyone)(?: else)?(?: can)? (?:see|read) {_MINE}"
    r"|are you (?:private|spying on me|connected to the internet)"
    r"|do you (?:work offline|need (?:the )?internet)"
)
CAN_DO = """We can talk about anything, and I'll show you when I'm guessing. These work with any model:
• Memory: “remember that I'm vegetarian”, “what do you know about me?”
• Reminders: “remind me to call Sam on Friday at 6”, “set a 10 minute timer”
• Projects: “start a project called Shed”, “the next step is to buy timber”
• Your notes, once you add a folder: “what do my notes say about the lease?”
• Dates and sums: “how many days until Easter?”, “15% of 80”, “5 miles in km”
• The web, if you allow it: “search the web for tide times”"""
_KEPT = (
    "What you say is kept on this device, and I work offline. There is no account and no telemetry. It "
    "leaves "
    "only for a device that you pair, a sync folder, model server or plugin that you add, or a web search "
    "that "
    "you allow. I don't encrypt my files, so turn on your device's disk encryption."
)


def read(introspection: Introspection, utterance: Utterance) -> Intent | None:
    if re.fullmatch(_HELP, utterance.words):
        return saying("self", CAN_DO)
    if re.fullmatch(_PRIVACY, utterance.words):
        return saying("self", _KEPT)
    if re.fullmatch(_SURE, utterance.words):
        return Intent(
            "self",
            act=lambda command: Outcome(
                command.use("introspect", {}, lambda: introspection.introspect(command))
            ),
        )

    def status(command: CommandContext) -> Outcome:
        return Outcome(command.use("self_status", {}, lambda: introspection.self_status(command)))

    return Intent("self", act=status) if re.fullmatch(_STATUS, utterance.words) else None
