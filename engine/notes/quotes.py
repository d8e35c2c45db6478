"""Answering from notes without a model: the best sentence, or the step that was asked for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from engine.language.calendar import MONTHS, WEEKDAYS
from engine.language.numbers import counted, plain
from engine.language.words import sentences, stems
from engine.notes.document import LIST_ITEM
from engine.notes.notes import Notes, Passage
from engine.search.hybrid import Search

_READ = 4  # sentences that the reranker reads
_PAIR = 110
_LONGEST_LIST, _LONGEST_PROPERTIES = 700, 400
# Log odds that a sentence answers: under the first it does not, nor under the second if a word is missing.
_DOUBTFUL, _DOUBTFUL_WITH_A_GAP = -3.0, 2.0
_COVERED = 0.7
_STEP = re.compile(r"\bstep (?:number )?(\d+)\b|\b(\d+)(?:st|nd|rd|th) (?:step|1)\b|\b(last|final) step\b")
_NUMBERED = re.compile(r"(?im)^(?:step )?\d{1,3}[.):] ")
_METHOD = re.compile(r"(?i)\b(?:steps|directions|method|instructions|procedure)\b")
_ONWARD = re.compile(r"\bnext\b|\bthen\b|\bafter that\b|\bgo on\b")
_HOW = re.compile(r"\bhow (?:do|to|can|should)\b|\b(?:steps|instructions|method|recipe)\b")
_DEGREES = re.compile(r"\d ?(?:°|degrees\b|(?<=\d\d)[CF]\b)|(?i:gas mark)")
_ROOT = 5  # letters that "directed" and "director" share, at the least
_TIME = "|".join(
    [
        r"\d|\b(?:spring|summer|autumn|winter|century|after|before|during|when|every|daily|weekly)",
        *map(str.lower, MONTHS + WEEKDAYS),
    ]
)


@dataclass(frozen=True)
class Quote:
    words: str
    """The whole reply, as plain text."""
    passage: Passage
    step: int | None = None
    answers: bool = True
    """False if it is only the closest."""


class Quotes:
    def __init__(self, notes: Notes, search: Search) -> None:
        self._notes = notes
        self._search = search

    def best(
        self, question: str, passages: Sequence[Passage], *, topic: str = "", step: int | None = None
    ) -> Quote:
        """For a follow-up, `topic` is the question before it and `step` the one that she gave last."""
        return (
            self._from_list(plain(question).text, passages[0], step)
            or self._under_heading(question, passages[0])
            or self._sentence(question, passages, topic)
        )

    def _under_heading(self, question: str, passage: Passage) -> Quote | None:
        """A list, for a question that names only its heading and perhaps its note."""
        if not (asked := stems(question) - stems(passage.about.partition(", ")[0])):
            return None
        section = [
            each for each in self._notes.around(passage) if asked <= stems(each.about.partition(", ")[2])
        ]
        lines = [line for each in section for line in each.text.split("\n")]
        if len(lines) < 2 or not all(map(LIST_ITEM.match, lines)) or sum(map(len, lines)) > _LONGEST_LIST:
            return None
        listed = "\n".join(re.sub(r"^\s*[-*+]", "•", line) for line in lines)
        return Quote(f"From {passage.name}:\n{listed}", section[0])

    def _from_list(self, asked: str, passage: Passage, last: int | None) -> Quote | None:
        note = self._notes.around(passage)
        own = [
            each for each in note if each.about == passage.about and (each.page or 0) >= (passage.page or 0)
        ]
        headed = [each for each in note if _METHOD.search(each.about.rpartition(", ")[2])]
        # The passage that matched may be a recipe's story, or its ingredients.
        section = own if passage in headed or _NUMBERED.search(passage.text) or not headed else headed
        steps = _steps(section)
        if not steps:
            return None
        if named := _STEP.search(asked):
            number = len(steps) if named[3] else int(named[1] or named[2])
        elif last is not None and _ONWARD.search(asked):
            number = last + 1
        elif _HOW.search(asked) and len(steps) > 1 and (headed or _NUMBERED.search(passage.text)):
            whole = "\n".join(f"{number}. {text}" for number, (text, _) in enumerate(steps, 1))
            if len(whole) <= _LONGEST_LIST:
                return Quote(f"From {passage.name}:\n{whole}", steps[0][1], len(steps))
            number = 1
        else:
            return None
        if not 1 <= number <= len(steps):
            return Quote(f"{passage.name} lists only {counted(len(steps), 'step')}.", passage, last)
        text, passage = steps[number - 1]
        return Quote(f"Step {number} of {len(steps)} in {passage.name}: “{text}”", passage, number)

    def _sentence(self, question: str, passages: Sequence[Passage], topic: str) -> Quote:
        query = self._search.query("note", question, by_meaning=False)
        # The title's words match every passage of a note, so the sentence may be in another of them.
        everywhere = dict.fromkeys([*passages, *self._notes.around(passages[0])])
        titled = {each: stems(each.about) for each in everywhere}
        found = [
            (text, each)
            for each in everywhere
            for text in _quotable(each.text, stems(question) - titled[each])
        ]
        found = [
            each for each in found if stems(each[0]) - stems(question)
        ] or found  # a title says nothing new
        # A question in the notes matches well and answers nothing, so it comes with what follows it.
        found = [
            (f"{text} {after[0]}", each)
            if text.endswith(("?", ":")) and after and after[1] is each
            else (text, each)
            for (text, each), after in zip(found, [*found[1:], None], strict=True)
        ]

        def promise(pair: tuple[str, Passage]) -> float:
            """The title's words chose the note. It is the others that choose the sentence."""
            text, each = pair
            own = sum(query.weights.get(word, 0) for word in stems(text) - titled[each])
            return own + query.cover(text) - 0.3 * (each != passages[0]) + 0.4 * _of_the_sort(question, text)

        found = sorted(found, key=promise, reverse=True)[:_READ]
        found = [each for each in found if _of_the_sort(question, each[0]) and query.cover(each[0])] or found
        named = [f"{each.about[:60]}: {text}" for text, each in found]
        odds = self._search.odds(
            f"{topic} {question}" if topic and not query.weights else question, named, _PAIR
        )
        at = max(range(len(found)), key=lambda at: odds[at] + 2 * promise(found[at])) if odds else 0
        text, passage = found[at]
        cover = query.cover(passage.about, passage.text, "temperature hot" * bool(_DEGREES.search(text)))
        if (key := re.fullmatch(r"([\w -]{1,25}): [^;]+", text)) and stems(question) - titled[
            passage
        ] == stems(key[1]):
            answers = True  # the very property that was asked for
        elif odds:
            answers = odds[at] >= (_DOUBTFUL if cover >= _COVERED else _DOUBTFUL_WITH_A_GAP)
        else:
            answers = cover >= _COVERED / 2
        text = LIST_ITEM.sub("", text, 1) if LIST_ITEM.match(text) else text
        if answers and _of_the_sort(question, text):
            return Quote(f"From {passage.name}: “{text}”", passage)
        return Quote(
            f"Your notes don't seem to say, and the closest that I found is in {passage.name}: “{text}”",
            passage,
            answers=False,
        )


def _steps(section: list[Passage]) -> list[tuple[str, Passage]]:
    """The first numbered list, or else the bullets."""
    lines = [(LIST_ITEM.match(line), line, each) for each in section for line in each.text.split("\n")]
    items = [(mark[1], line[mark.end() :], each) for mark, line, each in lines if mark]
    numbered = [item for item in items if item[0]]
    again = next(
        (at for at, item in enumerate(numbered) if at and item[0] == "1" != numbered[at - 1][0]), None
    )
    return [(text, each) for _, text, each in numbered[:again] or items]


def _quotable(text: str, asked: frozenset[str]) -> list[str]:
    """Its sentences.

    Properties stay together unless one is named, since "who wrote" does not say "author".
    """
    lines = [
        line
        for line in text.split("\n")
        if not re.fullmatch(r"[\w -]+: \S+(?:://\S+|\.(?:jpe?g|png|webp))", line)
    ]
    together = len(lines) > 1 and all(re.match(r"[\w -]{1,25}: ", line) for line in lines)
    roots = tuple(word[:_ROOT] for word in asked if len(word) >= _ROOT)
    if together and len(named := [line for line in lines if line.lower().startswith(roots)]) == 1 == len(
        asked
    ):
        return named
    if together and len(whole := "; ".join(lines)) <= _LONGEST_PROPERTIES and not asked & stems(whole):
        return [whole]
    return [text[start:end] for start, end in sentences(text)]


def _of_the_sort(question: str, text: str) -> bool:
    """A count needs a number, and a "when" a time, and a temperature degrees."""
    asked, said = question.lower(), plain(text).text
    if re.search(r"\b(?:what|which) (?:\w+ )?temperature\b|\bhow (?:hot|cold|warm)\b", asked):
        return bool(_DEGREES.search(text))
    if re.search(
        r"\bhow (?:many|much|old|long|far|tall|high)\b|\b(?:what|which) (?:year|percent\w*)\b",
        asked,
    ):
        return bool(
            re.search(
                r"\d|[½¼¾]|\b(?:half|no|none|all|an? (?:hour|day|week|month|year)|hundreds|thousands"
                r"|millions)\b",
                said,
            )
        )
    return not re.match(r"(?:and )?when\b", asked) or bool(re.search(_TIME, said))
