"""The note on a stretch of chat, for a model that is too small to write one.

Code picks the user's own sentences, so it holds nothing that was not said.
"""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from engine.language.numbers import counted, listed
from engine.language.tone import corrects, finds_it_wordy, substance
from engine.language.words import sentences, shortened
from engine.memory.summaries import notable
from engine.memory.unread import COMMANDS, LONGEST
from engine.types import Message

LAPSE = timedelta(minutes=30)
_LINE, _MOST_OF_EACH, _ACTIVITY = 140, 2, 3
_SOON = (
    r"(?:tomorrow|tonight|this (?:afternoon|evening|weekend)|next (?:week|month|\w+day)"
    r"|(?:on|by|this) (?:mon|tues|wednes|thurs|fri|satur|sun)day)"
)
_OPEN = re.compile(
    r"(?i)\b(?:i|we)(?:['’]ve| have|['’]m| am|['’]re| are)?(?: still| also| really| just)* (?:(?:need|have"
    r"|got"
    r"|have yet) to (?!know|say|admit|ask you|understand)|(?:haven['’]t|have not|not) (?:yet )?(?:decided"
    r"|heard"
    r"|finished|chosen|told)|can['’]t decide|waiting (?:to hear|for|on)|not sure (?:yet|whether))"
    r"|\bi['’]ll (?:let you know|think about|sleep on|find out)"
    rf"|\b(?:i|we|my|our)\b(?!.*\b(?:was|were|had|went|did|got|last|usually|every)\b).*\b{_SOON}\b"
)
_NOT_THEIR_OWN = re.compile(
    r"(?i)```|\b(?:pretend|imagine|suppose|role-?play|what if|translate|rewrite|proofread|said|says|wrote)\b"
)
_CLOSED = re.compile(r"(?i)\b(?:done|sorted|finished|decided|booked|cancell?ed|solved|fixed|never mind)\b")


@dataclass(frozen=True)
class Note:
    text: str
    loose_end: str
    quoted: tuple[Message, ...]


TRIVIAL = Note("", "", ())


def stretches(thread: Sequence[Message], now: datetime) -> Iterator[list[Message]]:
    """Those that have lapsed."""
    start, times = 0, [*(datetime.fromisoformat(each.time) for each in thread), now]
    for end in range(1, len(times)):
        if times[end] - times[end - 1] >= LAPSE:
            yield list(thread[start:end])
            start = end


def talk_in(stretch: Sequence[Message], hidden: Container[str]) -> list[Message]:
    """Without commands, and what the user thought of her replies."""
    left_out = {
        each.parent or ""
        for each in stretch
        if each.kind == "skill" or (each.by_code and each.kind in COMMANDS)
    }
    return [
        each
        for each in stretch
        if each.text
        and not (each.is_among(hidden) or each.is_among(left_out))
        and not (each.role == "user" and _is_feedback(each.text))
    ]


def note(stretch: Sequence[Message], hidden: Container[str], own_tools: Container[str]) -> Note | None:
    """None if nothing in it is worth keeping. A tool that is not her own is a plugin's."""
    talk = talk_in(stretch, hidden)
    stretch = [each for each in stretch if each.text and not each.is_among(hidden)]
    by_id = {each.id: each for each in stretch}
    loose = _loose_ends([each for each in talk if each.role == "user"])[-1:]
    groups: dict[str, list[tuple[Message, str]]] = {"Talked about": [], "Decided": [], "Left open": loose}
    for heading, id_, start, end in notable(talk):
        line = by_id[id_], by_id[id_].text[start:end]
        own = heading != "Decided" or line[0].role != "user" or is_their_own(line[0].text)
        about_her = len(substance(line[1])) <= 2 and re.search(r"(?i)\byour?\b", line[1])
        if line not in loose and substance(line[1]) and not about_her:
            groups["Decided" if heading == "Decided" and own else "Talked about"].append(line)
    groups = {heading: lines[:1] + lines[1:][1 - _MOST_OF_EACH :] for heading, lines in groups.items()}
    parts = [
        f"{heading}: " + " ".join(f"“{shortened(text, _LINE)}”" for _, text in lines)
        for heading, lines in groups.items()
        if lines
    ]
    quoted = [message for lines in groups.values() for message, _ in lines]
    steps = [
        (each, use)
        for each in stretch
        if not each.by_code
        for use in each.tools
        if use.status == "done" and use.name not in own_tools
    ]
    if len(steps) >= _ACTIVITY:
        names = [name.replace("_", " ") for name, _ in Counter(use.name for _, use in steps).most_common(3)]
        parts.append(
            f"Activity: {counted(len(steps), 'step')} with {listed(names)}. It ended with: "
            f"“{shortened(steps[-1][1].result, _LINE)}”"
        )
        quoted.append(steps[-1][0])
    loose_end = shortened(loose[0][1], _LINE) if loose else ""
    return (
        Note(" ".join(parts), loose_end, tuple({each.id: each for each in quoted}.values()))
        if parts
        else None
    )


def settles(text: str, loose_end: str) -> bool:
    return bool(_CLOSED.search(text) and not _OPEN.search(text) and substance(text) & substance(loose_end))


def is_their_own(text: str) -> bool:
    """Not pasted, quoted or made up."""
    return len(text) <= LONGEST and not _NOT_THEIR_OWN.search(text)


def _is_feedback(text: str) -> bool:
    return corrects(text) or finds_it_wordy(text)


def _loose_ends(theirs: Sequence[Message]) -> list[tuple[Message, str]]:
    found: list[tuple[Message, str]] = []
    for message in theirs:
        for start, end in sentences(message.text) if is_their_own(message.text) else ():
            text = message.text[start:end]
            found = [each for each in found if not settles(text, each[1])]
            if _OPEN.search(text) and not text.endswith("?") and len(substance(text)) > 1:
                found.append((message, text))
    return found
