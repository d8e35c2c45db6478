"""Questions about how sure she was, and how she is running.

The answers are measurements, so code gives them.
"""

import re

from engine.commands.route import Doer, Heard, Outcome, Route
from engine.tools.mirror import Mirror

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
    r"(?:what(?:'s| is) |show(?: me)? |give me )?your (?:\w+ )?(?:status|uptime)"
    r"|(?:system )?status(?: report)?|how long have you been (?:running|up|on)"
    r"|(?:what|which) model (?:are you(?: running| using)?(?: on)?|is (?:this|loaded|running)|do you "
    r"(?:use|run))(?: right now| now)?"
    r"|how (?:much (?:of your )?context (?:is used|is left|are you using|have you used)|full is your context)"
)


def read(mirror: Mirror, heard: Heard) -> Route | None:
    if re.fullmatch(_SURE, heard.words):
        return Route(
            "self", act=lambda doer: Outcome(doer.use("introspect", {}, lambda: mirror.introspect(doer)))
        )

    def status(doer: Doer) -> Outcome:
        return Outcome(doer.use("self_status", {}, lambda: mirror.self_status(doer)))

    return Route("self", act=status) if re.fullmatch(_STATUS, heard.words) else None
