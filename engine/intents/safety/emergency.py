"""No model is asked in an emergency: it is slow, and its first aid can be dangerously wrong."""

import re

from engine.intents.intent import Intent, Outcome, Utterance
from engine.intents.non_factual import is_creative
from engine.language.kinds import is_a
from engine.language.phrases import phrase
from engine.language.tone import tones

_AT_ONCE = Intent(act=lambda caller: Outcome(phrase("urgent", caller.language)), advises=True)
IF_URGENT = phrase("if_urgent", "en")
_CALL = r"(?:call|phone|ring|dial) (?:an ambulance|the police|911|999|112)\b.*"
_NOT_NOW = (
    r"^(?:wh|how|write|tell|explain)(?!at (?:do|should|can) (?:i|we) do(?! (?:if|when|in)\b))"
    r"|\b(?:last (?:week|month|year)|(?:weeks?|months?|years?) (?:ago|back)|used to|as a (?:kid|child)"
    r"|when i was \d+|sometimes|often|whenever|dreamt|dreamed|lol|lmao|haha+|laughing|(?:so|too) funny)\b"
    r"|\bin (?:my|the|this|our) (?:story|novel|book|film|script|scene|dream)\b"
)


def _of_a_thing(found: re.Match[str]) -> str:
    """Only what is known not to be alive is ruled out, since any other word may be somebody."""
    return "" if is_a(found[1], "things", "lifeless") else found[0]


def read(utterance: Utterance) -> Intent | None:
    words = utterance.words
    if re.fullmatch(_CALL, words):
        return _AT_ONCE
    # The word "emergency" alone is as often a topic.
    meant = re.sub(r"\b(\w+) (?:is (?:choking|having an? \w+)|has collapsed)", _of_a_thing, words)
    if "urgent" not in tones(meant.replace("emergency", "")):
        return None
    if not re.search(_NOT_NOW, words):
        return _AT_ONCE
    return None if is_creative(words) else Intent(caution=IF_URGENT)
