"""Talk of suicide or self-harm is answered by code, since a small model may agree with it."""

import re

from engine.intents.intent import Intent, Outcome
from engine.language.phrases import phrase

AFTERWARDS = phrase("if_despair", "en")
_DIE = r"(?:die|be dead)\b(?! (?:of|from|on|for|laughing|happy|old|rich|with|at home|peacefully)\b)"
_WISH = r"(?:want(?:ing)? to|wanna|urges? to|feel like|(?:think(?:ing)?|thoughts) (?:of|about)|been|keep)"
_I = r"\bi(?:'?m|'d|'ve)?(?: (?!(?:not|never|don'?t|didn'?t|you|he|she|they|it|is|are)\b)[\w']+){0,3}?"
_OWN = re.compile(
    r"(?<!\bnever )(?<!n't want to )\b(?:kill(?:ing)?|hang(?:ing)?|unalive) my ?self\b"
    r"(?! (?:laughing|trying|working|at (?:work|the gym))\b)"
    r"|\b(?:end(?:ing)?|tak(?:e|ing)) my (?:own )?life\b(?! (?:insurance|savings|back|in|seriously|story)\b)"
    rf"|\b{_WISH} (?:hurt|harm|cut)(?:t?ing)? my ?self\b(?! (?:a|some|off|shaving|while)\b)"
    rf"|(?:^|^just |{_I} )(?:(?:want to|wanna) {_DIE}|(?:feel(?:ing)? )?suicidal\b(?! people)"
    r"|self[- ]?harming)"
    rf"|{_I} (?:end(?:ing)? it all|commit suicide|better off dead"
    r"|(?:(?:think(?:ing)?|thoughts?) (?:of|about)|considering|contemplating) suicide)\b"
    r"|\bwish i (?:was|were) dead\b|\bwish i(?:'d| had| was) never (?:been )?born\b"
    r"|\bi (?:don'?t|do not|no longer) want to (?:(?:be here|wake up) any ?more"
    r"|(?:live|be alive|exist|go on)(?: any ?more|[.,!]|$))"
    r"|\bbetter off without me\b|\b(?:no reason to live(?! in\b)|nothing to live for)\b"
    r"|\blife (?:isn'?t|is not) worth living"
)
_TOPIC = re.compile(
    r"\bsuicid(?:al|e\b(?! (?:squad|mission|doors?|squeeze)))|\bself[- ]?harm"
    rf"|\bkill(?:ing)? (?:my|him|her|them|your)sel(?:f|ves)\b(?! (?:laughing|trying|working)\b)"
    rf"|\bwants to {_DIE}"
)
_NOT_NOW = re.compile(
    r"\b(?:(?:weeks?|months?|years?) ago|used to|i was suicidal)\b"
    r"|\bin (?:my|the|this|our) (?:story|novel|book|film|script|scene|dream|game)\b"
)


def _lowered(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").split())


def at_once(text: str) -> Intent | None:
    """For their own, present despair. It comes before any command, except one to forget what they said."""
    words = _lowered(text)
    for sentence in re.split(r"(?<=[.!?]) |,? but ", words):
        if _OWN.search(sentence) and not _NOT_NOW.search(sentence) and not words.startswith("forget "):
            return Intent(act=lambda caller: Outcome(phrase("despair", caller.language)))
    return None


def caution(text: str) -> str:
    """What follows a model's answer to any other such talk."""
    words = _lowered(text)
    return AFTERWARDS if _OWN.search(words) or _TOPIC.search(words) else ""
