"""Finding the words that name a time. `when.py` decides what moment they mean."""

import re
from dataclasses import dataclass

from engine.language.lengths import LENGTH, length_parts
from engine.language.time_rules import TAKEN, Parts, rules

__all__ = ["LENGTH", "Parts", "Phrase", "combined", "find_phrases"]
_FILLER = r"(?:at|on|in|the|of|for|by|around|about|starting|beginning|from|exactly|sharp|this|early|@|-|,)"
_LEAD = r"(?:\b(?:starting|beginning|from|at|on|for|by|around|the|this|coming)\b ?|@ ?){0,3}$"


@dataclass(frozen=True)
class Phrase:
    start: int
    end: int
    parts: Parts


def combined(first: Parts, second: Parts) -> Parts:
    """Both, marked as a clash if they disagree."""
    differ = any(first[name] != second[name] for name in first.keys() & second.keys())
    return first | second | ({"clash": True} if differ else {})


def find_phrases(text: str, *, expected: bool = False) -> list[Phrase]:
    """The time phrases in `Plain` text, in order, each with the small words that lead into it.

    Where a time is `expected`, a bare "7" is an hour and a bare "ten minutes" counts from now.
    """
    found, left = [], text.replace(TAKEN, "?")
    for pattern, read, only_if_expected in rules():
        for match in pattern.finditer(left) if expected or not only_if_expected else ():
            if (parts := read(match)) is not None:
                found.append(Phrase(*match.span(), parts))
                left = left[: match.start()] + TAKEN * len(match[0]) + left[match.end() :]
    phrases: list[Phrase] = []
    for phrase in sorted(found, key=lambda phrase: phrase.start):
        gap = text[phrases[-1].end if phrases else 0 : phrase.start]
        if phrases and (parts := _joined(phrases[-1].parts, gap, phrase.parts)):
            phrases[-1] = Phrase(phrases[-1].start, phrase.end, parts)
        else:
            lead = re.search(_LEAD, gap[-40:])
            phrases.append(Phrase(phrase.start - len(lead[0] if lead else ""), phrase.end, phrase.parts))
    last = phrases[-1] if phrases and "repeat" in phrases[-1].parts else None
    if last and (lasting := re.match(rf",? for (?:the next )?({LENGTH})", text[last.end :])):
        until = length_parts(lasting[1]) | {"bare": True}
        phrases[-1] = Phrase(last.start, last.end + lasting.end(), last.parts | {"until": until})
    return phrases


def _joined(first: Parts, gap: str, second: Parts) -> Parts | None:
    """Two neighbours as one phrase, if the words between them allow it."""
    if re.fullmatch(r",? not( on| at)? ", gap):
        return first
    if re.fullmatch(r",?(?: (?:no|wait|sorry|i mean|actually|or rather|make that),?)+( on| at| in)? ", gap):
        return first | second
    if first.get("anchored") and gap in (" my ", " our "):
        return combined(first, second)
    if "except" in second and gap.strip() in ("", ","):
        return first | second
    if "until" in first and "hour" not in second and re.fullmatch(",? (the |of )?", gap):
        return first | {"until": first["until"] | second}
    if "repeat" in first and (second.get("bare") or re.fullmatch(r",? (until|till?|through) (the )?", gap)):
        return first | {"until": second}
    if re.fullmatch(rf"(?: ?{_FILLER})* ?", gap):
        return combined(first, second)
    if re.fullmatch(rf",? (and|or)(?: {_FILLER})* ", gap):
        return combined(first, second) | {"clash": True}
    return None
