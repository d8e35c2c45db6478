"""Parting what a reminder is for from when it is for. Each function reads a stretch of a message."""

import re

from engine.language.calendar import MONTHS
from engine.language.numbers import Plain
from engine.language.time_phrases import Parts, Phrase, combined, find_phrases
from engine.language.time_rules import TAKEN
from engine.language.when import DAY_PARTS, read_parts

_MONTH = "(?:" + "|".join(f"{month[:3]}(?:{month[3:]}|\\.)?" for month in MONTHS).lower() + ")"
# Beside a time phrase, these show that part of it was not understood.
_DOUBT_BEFORE = (
    r"\b(?:before|after|until|till|since|past|next|last|every|between|(?:end|start|beginning|middle) of"
    rf"|(?:\d+\w*|next|last) (?:\w+ )?(?:week|day)s?(?: of| from)?|or|(?:of|in|\d+) {_MONTH}),? $"
)
_DOUBT_AFTER = (
    r",? (?:(?:or|before|after|next|last|week|until|till|except)\b"
    rf"|(?:at |on |in |of |the )*(?:\d|{_MONTH}(?!\w)))"
)
_BETWEEN = r"(?<=\d)(?:st|nd|rd|th|h)|\b(?:the|of|at|on|oh?|and|ish)\b"
_LOOSE_NUMBER = r"(?<![\w$£€#])\d{1,4}(?:[-.:' ](?:oh? |oh-)?\d\d?)?(?:st|nd|rd|th|h|ish)?,? $"
_A_ZONE = r" \(?(?:[a-z]+/[a-z_]+|(?!my |local |our |the |this |every |each |to )[a-z]+(?: [a-z]+)? time\b)"
_DESCRIBES = r"\b(?:my|your|our|his|her|an?|about|of) $"
_VAGUE = (
    r"(?:(?:do|about|of) )?(?:it|that|this|something|stuff|later|me|again|soon|some ?time|things?"
    r"|(?:right )?now)?(?: later)?"
)
_RIVALS = ({"hour", "seconds"}, {"seconds", *DAY_PARTS}, {"repeat"})


def task(said: Plain, start: int, end: int, parts: Parts) -> tuple[str, Parts]:
    """A reminder's text and time.

    A time inside the task counts only where `parts` and the opening leave a gap.
    """
    words = said.text[start:end]
    phrases = find_phrases(words)
    bare = re.match(r" (?:for |at )?[^a-z]+?(?= (?:to|that|about) \D)", words)
    if bare and all(phrase.start >= bare.end() for phrase in phrases) and (hour := read_parts(bare[0])):
        phrases.insert(0, Phrase(0, bare.end(), hour))
    else:
        phrases = _with_opening(words, phrases)
    used = [each for each in phrases[:1] if re.fullmatch(r"[ ,:]*(?:again |for me )?", words[: each.start])]
    parts = combined(parts, used[0].parts) if used else parts
    opened = bool(parts)
    # "To call at 5" may say when to ring. "That the call is at 5" does not.
    to_do = re.match(r"[ ,:]*(?:for me )?to ", words[used[0].end if used else 0 :])
    for phrase in reversed(phrases[len(used) :]):
        lead = words[phrase.start : phrase.end].split()[0]
        after = words[phrase.end :].strip(" ,.")
        lone_day = (
            phrase.parts.keys() == {"weekday"}
            and lead.endswith("day")
            and not re.match(r"(?:to|about|and|that|so)\b", after)
        )
        if after and (lead in ("the", "from") or lone_day or re.search(_DESCRIBES, words[: phrase.start])):
            continue  # "the 3pm meeting", "book Friday off"
        fills_gap = not any(parts.keys() & group and phrase.parts.keys() & group for group in _RIVALS)
        if not parts or (fills_gap and to_do and lead != "for"):
            used, parts = [*used, phrase], combined(parts, phrase.parts)
        elif not opened and lead in ("at", "in", "on") and not fills_gap:
            used, parts = [], {"clash": True}  # either could be the one to ring at
            break
    if any(
        re.search(_DOUBT_BEFORE, words[: each.start]) or re.match(_DOUBT_AFTER, words[each.end :])
        for each in used
    ) or _partly_read(words, used, [each for each in phrases if each not in used], parts):
        used, parts = [], {"anchored": True}
    text = without(said, start, end, used)
    text = re.sub(r"(?i)^(?:for me )?(?:to remind me )?(?:(?:to|that|about|of|for|saying)\b ?)?", "", text)
    return "" if re.fullmatch(_VAGUE, text.lower()) else text, parts


def _partly_read(words: str, used: list[Phrase], unused: list[Phrase], parts: Parts) -> bool:
    """Whether what was left over, right beside the time, could give it an hour, a day or a zone."""
    for each in used:
        before, after = words[: each.start], words[each.end :]
        if number := re.search(_LOOSE_NUMBER, before):
            a_day = re.search("st|nd|rd|th", number[0]) and not parts.keys() & DAY_PARTS - {"weekday"}
            a_clock = re.search(r"\d\D+\d" + r"|\d{3}" * (parts.get("half") not in ("am", "pm")), number[0])
            if a_day or a_clock or not parts.keys() & {"hour", "seconds"}:
                return True
            if not re.search(r"[a-z]", before[: number.start()]):  # no task comes before it
                return True
        if "hour" in parts and "zone" not in parts and re.match(_A_ZONE, after):
            return True
        for other in unused:
            gap = words[min(each.end, other.end) : max(each.start, other.start)]
            if re.search(r"\d", gap) and not re.search(r"[a-z]", re.sub(_BETWEEN, "", gap)):
                return True
    return False


def _with_opening(words: str, phrases: list[Phrase]) -> list[Phrase]:
    """In "for 3 on Friday to pay", the number is an hour, since all of that stretch reads as a time."""
    opening = re.match(r" for .+?(?= (?:to|that|about) \D|[:,] |$)", words)
    if not opening or any(each.start < opening.end() < each.end for each in phrases):
        return phrases
    parts = read_parts(opening[0]) or {}
    if not parts.keys() & {"hour", "seconds"}:
        return phrases
    return [Phrase(0, opening.end(), parts), *(each for each in phrases if each.start >= opening.end())]


def label(said: Plain, start: int, end: int, parts: Parts) -> tuple[str, Parts]:
    """An alarm's or a timer's: every time phrase counts, and what is left over is its name."""
    words = said.text[start:end]
    purpose = re.search(r" (?:to|so|called|named|labell?ed) (?!\d|go off|ring|wake|noon|midnight)", words)
    phrases = find_phrases(words[: purpose.start()] if purpose else words, expected=True)
    phrases += [each for each in find_phrases(words) if purpose and each.start > purpose.start()]
    for phrase in phrases:
        parts = combined(parts, phrase.parts)
    rest = words
    for phrase in phrases:
        rest = rest[: phrase.start] + TAKEN * (phrase.end - phrase.start) + rest[phrase.end :]
    if "seconds" not in parts and (
        re.search(rf"{TAKEN}['.-]? ?\d|\d['.-]? ?{TAKEN}", rest) or _partly_read(rest, phrases, [], parts)
    ):
        return "", {"anchored": True}
    leads = (
        r"to go off|to ring|to wake me(?: up)?|to remind me|for me|called|named|labell?ed|for|to|so|that|the"
        r"|my|and|of|at|in|on|(?:right )?now"
    )
    return re.sub(rf"(?i)^(?:(?:{leads})\b ?)+", "", without(said, start, end, phrases)).strip(
        "\"“”' "
    ), parts


def without(said: Plain, start: int, end: int, phrases: list[Phrase]) -> str:
    """The user's own words, less the phrases."""
    cuts = [start, *sorted(start + at for phrase in phrases for at in (phrase.start, phrase.end)), end]
    kept = " ".join(said.source(a, b) for a, b in zip(cuts[::2], cuts[1::2], strict=True))
    return re.sub(r" +(?=[,.])", "", " ".join(kept.split())).strip(" ,.:;-")
