"""What a model alone can neither know nor do. It would make something up, so code owns up."""

import re

from engine.intents.intent import Intent, Utterance
from engine.language.kinds import is_a
from engine.tools.tool import PLUGIN

_NOW = r"(?:today|tonight|tomorrow|now|outside|this (?:morning|afternoon|evening|week|weekend))"
_ON_EARTH = r"(?: (?:in|for|at) (?!\w+ in )\w+(?: \w+)??)?(?: right)?"
_LIVE = (
    r"(?:what(?:'s|s| is| will)|how(?:'s| is)|check|tell me|give me) the (?:weather|forecast|news|traffic)"
    rf"(?: be)?(?: forecast)?(?: like| doing)?{_ON_EARTH}(?: {_NOW})?"
    r"|(?:is it|will it)(?: going to| gonna)?(?: be)? (?:rain|snow|sunny|cold|hot|windy)\w*"
    rf"{_ON_EARTH} {_NOW}"
    r"|(?:any |what(?:'s|s| is| are) )?(?:the |today's )?(?:latest )?(?:news|headlines)(?: today)?"
    rf"|weather{_ON_EARTH}(?: {_NOW})?|who won the (?:\w+ )?(?:match|game|race) (?:today|yesterday"
    r"|last night)"
    rf"|(?:what|how much)\b.*\b(?:(?:share|stock) price|exchange rate|trading at)\b.*\b{_NOW}"
)
_LIST = r"(?:add|put) .{1,80} (?:to|on) (?:my|the|our) (?:[\w-]+ ){0,2}(?:list|calendar)"
_DEVICE = (
    r"(?:the|my) (?:\w+ ){0,2}(?:lights?|lamps?|tv|television|radio|music|volume|heating|thermostat|fan|oven"
    r"|air conditioning|ac|wi-?fi|bluetooth|torch|flashlight)"
)
_ERRAND = (
    rf"(?:turn|switch) (?:(?:on|off|up|down) {_DEVICE}|{_DEVICE} (?:on|off|up|down))"
    r"|play (?:me )?(?:some |my |the )?(?:\w+ )?(?:music|songs?|playlist|podcast|radio)(?: (?:by|that"
    r"|from) .+)?"
    r"|(?:order|book) (?:me )?an? (?:\w+ )?(?:taxi|cab|uber|table|flight|pizza|room|hotel|appointment)\b.*"
)
_CALL = (
    r"(?:(?:call|phone|ring|text|email)|send (?:an? )?(?:text|e-?mail|message) to) (?:my )?(\w+)"
    r"(?: now| (?:saying|to say|and (?:say|tell|ask)) .+)?"
)
_OWNING_UP = {
    _LIVE: Intent(
        unknown="I can't see that from here. Say “search the web for” and what you want, and I'll look it "
        "up.",
        unless=(PLUGIN, "web_search"),
    ),
    _LIST: Intent(
        unknown="I keep no lists or calendar. I can remind you of it, or remember it: say “remind me to” or "
        "“remember that”.",
        unless=(PLUGIN, "edit_file"),
    ),
    _ERRAND: Intent(
        unknown="I can't do that: I have no hold on other apps or devices. I can remind you to, if you like.",
        unless=(PLUGIN,),
    ),
}
_NO_CALLS = "I can't call or message anyone. In an emergency, ring your local emergency number yourself."


def read(utterance: Utterance) -> Intent | None:
    words = utterance.words
    if (called := re.fullmatch(_CALL, words)) and (is_a(called[1], "people") or words.startswith("send ")):
        return Intent(unknown=_NO_CALLS, unless=(PLUGIN,))
    route = next((route for asks, route in _OWNING_UP.items() if re.fullmatch(asks, words)), None)
    return None if " or " in words else route
