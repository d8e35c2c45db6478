"""Emphasis: at most two marks on words that she has already written. The text itself is never changed."""

import re

from engine.review.specifics import without_code
from engine.types import Emphasis

MOST = 2
_MARKED = {
    "alert": (
        "bold",
        r"(?:(?:do not|don['’]t|never) (?:\w+ )?)?(?:(?:call|dial|ring|contact) (?:for )?(?:\d{3}"
        r"|an ambulance|help"
        r"|(?:the |your local )?emergency (?:services|number)|poison control)|get out(?:side)?|evacuate"
        r"|seek (?:immediate |emergency )?(?:medical )?(?:help|attention|care)|start CPR|apply pressure)"
        r"|immediately|right (?:now|away)",
    ),
    "excited": (
        "bold",
        r"congratulations|well done|you did it|amazing|wonderful|fantastic|brilliant|so proud",
    ),
    "wry": ("italic", r"obviously|clearly|totally|surely|of course|truly|thrilling|delightful|perfect|such"),
}
_ALREADY = re.compile(r"\*+[^*\n]+\*+|\b_+[^_\n]+_+\b|\[[^\]\n]*\]\([^)\n]*\)|\S+://\S+")


def emphasis(reply: str, mood: str) -> tuple[Emphasis, ...]:
    if mood not in _MARKED:
        return ()
    style, words = _MARKED[mood]
    bare = without_code(reply)
    own = sum(found[0][0] in "*_" for found in _ALREADY.finditer(bare))
    bare = _ALREADY.sub(lambda found: " " * len(found[0]), bare)
    found = [Emphasis(*each.span(), style) for each in re.finditer(rf"\b(?:{words})\b", bare, re.IGNORECASE)]
    return tuple(found[: max(MOST - own, 0)])


def marked(text: str, marks: tuple[Emphasis, ...]) -> str:
    """As Markdown."""
    for mark in sorted((each for each in marks if each.end <= len(text)), key=lambda each: -each.start):
        stars = "*" if mark.style == "italic" else "**"
        text = f"{text[: mark.start]}{stars}{text[mark.start : mark.end]}{stars}{text[mark.end :]}"
    return text
