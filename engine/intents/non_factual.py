"""Messages whose replies make no claims about the world, and so are never hedged."""

import re

from engine.language.words import terms

_CHATTY, _MOST_TERMS = 80, 4  # characters, and telling words
# Here "you" only addresses her, or stands for anybody.
_ADDRESS = (
    r"(?i)\b(?:(?:can|could|would|will|should) (?:you|u)|(?:you|u) "
    r"(?:know|remember|think|recommend|suggest|say|tell|mean|able|happen|aware)|(?:how|where|when"
    r"|what \w+(?: of \w+)?) do "
    r"you(?! (?:like|have|feel|live|prefer|enjoy))|(?:if|when|until|before|after) you|thank you)\b"
)
_CREATIVE = re.compile(
    r"(?i)\b(?:write|compose|make up|invent|create|draft|tell|give|sing|continue|come up with|think of"
    r"|brainstorm|suggest)\b[^.?!\n]{0,50}"
    r"\b(?:poems?|story|stories|tale|haiku|limerick|sonnet|song|lyrics|jokes?|riddle|rap|fable|scene"
    r"|dialogue|script|slogans?|names?(?! of)|characters?|toast|letter|e-?mail|message|verse)\b"
    r"|\b(?:imagine|pretend|role-?play|once upon a time|let's play)\b"
)


def is_creative(message: str) -> bool:
    return bool(_CREATIVE.search(message))


def is_about_her(message: str) -> bool:
    """A few words that speak of her and name nothing else: small talk that no example may be near."""
    if len(message) >= _CHATTY or len(terms(message)) > _MOST_TERMS:
        return False
    rest = re.sub(_ADDRESS, "", message)
    # In "how many bones are in your hand", she is not the one with the hand.
    spoken_of = re.search(
        r"(?i)\b(?:you|yourself|yours|u)\b|(?<!\bin )(?<!\bof )(?<!\bfor )(?<!\bto )\byour\b", rest
    )
    return bool(spoken_of) and not re.search(r"\d|(?<=[a-z,] )(?!I\b|Luna|AI)[A-Z]", message)
