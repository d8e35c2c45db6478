"""What a model alone can neither know nor do. A small one would make something up, so code owns up."""

import re

from engine.commands.route import Heard, Route

_NOW = r"(?:today|tonight|tomorrow|now|outside|this (?:morning|afternoon|evening|week|weekend)|currently)"
_LIVE = (
    r"(?:what(?:'s|s| is| will)|how(?:'s| is)|check|tell me|give me) the (?:weather|forecast|news|traffic)"
    r"(?: be)?(?: forecast)?(?: like| doing)?(?: (?:in|for|on|at) (?!mars|venus"
    rf"|the moon)[\w ]{{1,30}}?)?(?: right)?(?: {_NOW})?"
    rf"|(?:is it|will it)(?: going to| gonna)?(?: be)? (?:rain|snow|sunny|cold|hot|windy)\w*\b.*\b{_NOW}"
    r"|(?:any |what(?:'s|s| is| are) )?(?:the |today's )?(?:latest )?(?:news|headlines)(?: today)?"
    rf"|weather(?: in [\w ]{{1,30}}| {_NOW})?|who won\b.*\b(?:today|yesterday|last night)"
    rf"|(?:what|how much)\b.*\b(?:price|exchange rate|trading at)\b.*\b{_NOW}"
)
_LIST = r"(?:add|put) .{1,80} (?:to|on) (?:my|the|our) (?:[\w-]+ ){0,2}(?:list|calendar)"
_ERRAND = (
    r"(?:turn|switch) (?:on|off|up|down) (?:the|my) .{1,30}|(?:turn|switch) (?:the|my) .{1,30} (?:on|off|up"
    r"|down)"
    r"|play (?:me )?(?:some |my |the )?(?:\w+ )?(?:music|songs?|playlist|podcast|radio)\b.*"
    r"|(?:call|phone|ring|text) (?:my \w+|mum|mom|dad)\b.*|send (?:an? )?(?:text|e-?mail|message) to .+"
    r"|(?:order|book|buy) me .+|(?:order|book) an? (?:\w+ )?(?:taxi|cab|uber|table|flight|pizza|room)\b.*"
)
_OWNING_UP = {
    _LIVE: "I can't see that from here. Say “search the web for” and what you want, and I'll look it up.",
    _LIST: "I keep no lists or calendar. I can remind you of it, or remember it: say “remind me to” or "
    "“remember that”.",
    _ERRAND: "I can't do that: I have no hold on other apps or devices. I can remind you to, if you like.",
}


def read(heard: Heard) -> Route | None:
    """A capable model still gets the message, since it may have a tool for it."""
    return next(
        (Route(unknown=words) for asks, words in _OWNING_UP.items() if re.fullmatch(asks, heard.words)), None
    )
