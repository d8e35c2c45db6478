"""Emphasis: at most two marks on words that she has already written. The text itself is never changed."""

import re
from collections.abc import Sequence

from engine.review.risk import DOUBTFUL
from engine.review.specifics import without_code
from engine.types import ClaimRisk, Emphasis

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
_MARKS = {"italic": "*", "doubtful": "~~"}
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


def doubts(reply: str, claims: Sequence[ClaimRisk]) -> tuple[Emphasis, ...]:
    """Markdown has no underline, so they take the place of struck-out text, unless the reply has some."""
    links = [found.span() for found in _ALREADY.finditer(reply) if found[0][0] not in "*_"]
    return tuple(
        Emphasis(each.start, each.end, "doubtful")
        for each in claims
        if each.risk >= DOUBTFUL
        and "~~" not in reply
        and "~" not in reply[max(each.start - 1, 0) : each.end + 1]
        and not any(start < each.end and each.start < end for start, end in links)
    )


def marked(text: str, marks: tuple[Emphasis, ...]) -> str:
    """As Markdown."""
    done = len(text)
    for mark in sorted(marks, key=lambda each: -each.start):
        if mark.end > done:
            continue
        stars, done = _MARKS.get(mark.style, "**"), mark.start
        text = f"{text[: mark.start]}{stars}{text[mark.start : mark.end]}{stars}{text[mark.end :]}"
    return text
