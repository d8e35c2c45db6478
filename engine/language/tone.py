"""The tone of a message, and what it says of her last reply. English cues only."""

import re

from engine.language.danger import DANGER
from engine.language.words import stems

_TONES = {
    "urgent": rf"\bemergency\b(?! (?:fund|contact|exit|kit|room bill))|{DANGER}",
    "sarcastic": r"(?:^|\s)/s\W*$|[(\[#]sarcas(?:m|tic)\b|\bbeing sarcastic\b",
    "excited": (
        r"\b(?:i|we) (?:just |finally )?(?:got (?:the|in|accepted|promoted|engaged)|won|passed|did it)\b.*!"
        r"|\b(?:so|really|super) (?:excited|thrilled)\b|\b(?:woo+hoo+|ya+y)\b"
        r"|\bwe['’]re (?:engaged|having a baby)"
    ),
    "worried": r"\b(?:worried|anxious|scared|stressed|sad|upset|nervous|lonely|overwhelmed)\b",
    "frustrated": r"\b(?:wrong|ugh|annoying|useless|still not|doesn['’]t work)\b",
    "playful": r"\b(?:haha+|lol|lmao)\b|[:;]-?[)D]|[\U0001f600-\U0001f60e]",
    "warm": r"\b(?:thanks?|love|lovely|great|brilliant|appreciate)\b",
}
_DENIED = re.compile(
    r"(?i)(?:\bnot|n['’]t|\bnever|\bno|\bif\b[^.,!?]*)(?: (?:an?|so|very|really|that|too))* $"
)
_CORRECTS = re.compile(
    r"(?i)\W*(?:(?:no|nope|um+|hmm+|actually|sorry|but)\W+)*(?:(?:that|this|you)(?:['’]s|['’]re| is| are) "
    r"(?:just |completely |totally )?(?:wrong|incorrect|false|mistaken|not (?:right|true|correct|what i))"
    r"|(?:wrong|incorrect|not true)\W|wrong$|you (?:got (?:that|it) wrong|made (?:that|it) up)|i (?:didn['’]t"
    r"|never) (?:say|said|ask))|\W*(?:no|nope|actually)[,.!]+ (?:it|that|he|she|they)(?:['’]s| is| was| were"
    r"| are)\b"
    r"(?! (?:fine|ok|okay|all|alright|enough|it|great|good)\b)"
)
_FILLER = """ok okay k kk yes yeah yep no nope sure fine cool nice right alright hm hmm oh ah uh um lol haha
    hi hey hello thanks thank thx bye goodbye good great morning evening night got see well luna"""
_WORDY = (
    r"\b(?:too (?:long|wordy|verbose)|(?:be|more) (?:brief|concise)|keep it (?:short|brief)|shorter|tl;?dr)\b"
)


def tones(text: str) -> list[str]:
    """The weightiest first."""
    text = text[:2000]
    return [
        tone
        for tone, cue in _TONES.items()
        if any(not _DENIED.search(text[: found.start()]) for found in re.finditer(cue, text, re.IGNORECASE))
    ]


def corrects(text: str) -> bool:
    return bool(_CORRECTS.match(text[:200]))


def finds_it_wordy(text: str) -> bool:
    return len(text) < 80 and len(substance(text)) <= 4 and bool(re.search(_WORDY, text, re.IGNORECASE))


def substance(text: str) -> frozenset[str]:
    """Its stems, without those of mere acknowledgement."""
    return stems(text[:2000]) - stems(_FILLER)
