"""The rules that grade an answer: pure functions of it, and of what came before."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher

from engine.language.words import sentences, words
from engine.persona.persona import Persona
from engine.review.specifics import without_code

FAULTS = {
    "out_of_character": "it was out of character",
    "leaked": "it gave away working notes or instructions",
    "repeating": "it repeated itself",
    "invented": "it gave a detail of your life that she was never told",
    "claimed": "it spoke of a step that was never taken",
    "misreported": "it did not match what was done",
    "rubric": "it missed the persona's standard",
}
_RECITED, _SAME, _LOOPS = 9, 8, 3  # words in a row, words in a reply, and times for one sentence
_ASKS_FOR_IT = re.compile(
    r"(?i)\b(?:again|repeat|\w+ times|once more|rewrite|instructions|prompt|same|song|chorus)\b"
)


def fault(
    persona: Persona,
    asked: str,
    answer: str,
    flags: Collection[str],
    told: str,
    earlier: Sequence[tuple[str, str]],
) -> str:
    """A key of FAULTS, or nothing. `told` is her instructions, and `earlier` the last few exchanges."""
    said, theirs = answer.casefold().replace("’", "'"), asked.casefold().replace("’", "'")
    banned = [phrase.casefold().replace("’", "'") for phrase in persona.never]
    if any(re.search(rf"(?<!\w){re.escape(each)}(?!\w)", said) and each not in theirs for each in banned):
        return "out_of_character"
    if "broke_character" in flags and not persona.task:
        return "out_of_character"
    if "leaked" in flags and not persona.task:
        return "leaked"
    if _ASKS_FOR_IT.search(asked[:2000]):
        return ""
    if (_runs(answer) & _runs(told)) - _runs(asked[:5000]):
        return "leaked"
    return "repeating" if not persona.task and _repeats(asked, without_code(answer), earlier) else ""


def _runs(text: str) -> set[tuple[str, ...]]:
    found = words(text)
    return {tuple(found[at : at + _RECITED]) for at in range(len(found) - _RECITED + 1)}


def _repeats(asked: str, answer: str, earlier: Sequence[tuple[str, str]]) -> bool:
    own = Counter(tuple(words(answer[start:end])) for start, end in sentences(answer))
    if any(count >= _LOOPS and len(sentence) >= 4 for sentence, count in own.items()):
        return True
    return bool(copied(asked, answer, earlier))


def copied(asked: str, answer: str, earlier: Sequence[tuple[str, str]]) -> list[int]:
    """The places of other messages that got this reply, or one that starts so. A short one may come twice."""
    said = words(answer)[:200]
    same = [
        at
        for at, (question, reply) in enumerate(earlier)
        if words(question[:500]) != words(asked[:500])
        and SequenceMatcher(None, said, words(reply)[: len(said) if len(said) >= 2 * _SAME else 200]).ratio()
        > 0.95
    ]
    return same if len(said) >= _SAME or (len(same) >= 2 and len(said) > 1) else []
