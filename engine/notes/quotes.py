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
_LONGEST_LIST = 700
# Log odds that a sentence answers: under the first it does not, nor under the second if a word is missing.
_DOUBTFUL, _DOUBTFUL_WITH_A_GAP = -3.0, 2.0
_COVERED = 0.7
_STEP = re.compile(r"\bstep (?:number )?(\d+)\b|\b(\d+)(?:st|nd|rd|th) (?:step|1)\b|\b(last|final) step\b")
_ONWARD = re.compile(r"\bnext\b|\bthen\b|\bafter that\b|\bgo on\b")
_HOW = re.compile(r"\bhow (?:do|to|can|should)\b|\b(?:steps|instructions|method|recipe)\b")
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


class Quotes:
    def __init__(self, notes: Notes, search: Search) -> None:
        self._notes = notes
        self._search = search

    def best(
        self, question: str, passages: Sequence[Passage], *, topic: str = "", step: int | None = None
    ) -> Quote:
        """For a follow-up, `topic` is the question before it and `step` the one that she gave last."""
        return self._from_list(plain(question).text, passages[0], step) or self._sentence(
            question, passages, topic
        )

    def _from_list(self, asked: str, passage: Passage, last: int | None) -> Quote | None:
        steps: list[tuple[str, Passage]] = []
        for each in self._notes.with_sequel(passage):
            lines = [(LIST_ITEM.match(line), line) for line in each.text.split("\n")]
            numbered = [line[mark.end() :] for mark, line in lines if mark and mark[1]]
            steps += [
                (text, each) for text in numbered or [line[mark.end() :] for mark, line in lines if mark]
            ]
        if not steps:
            return None
        if named := _STEP.search(asked):
            number = len(steps) if named[3] else int(named[1] or named[2])
        elif last is not None and _ONWARD.search(asked):
            number = last + 1
        elif _HOW.search(asked) and len(steps) > 1 and re.search(r"(?im)^(?:step )?1[.):] ", passage.text):
            whole = "\n".join(f"{number}. {text}" for number, (text, _) in enumerate(steps, 1))
            if len(whole) <= _LONGEST_LIST:
                return Quote(f"From {passage.name}:\n{whole}", passage, len(steps))
            number = 1
        else:
            return None
        if not 1 <= number <= len(steps):
            return Quote(f"{passage.name} lists only {counted(len(steps), 'step')}.", passage, last)
        text, passage = steps[number - 1]
        return Quote(f"Step {number} of {len(steps)} in {passage.name}: “{text}”", passage, number)

    def _sentence(self, question: str, passages: Sequence[Passage], topic: str) -> Quote:
        query = self._search.query("note", question, by_meaning=False)
        found = [(each.text[start:end], each) for each in passages for start, end in sentences(each.text)]
        # A question in the notes matches well and answers nothing, so it comes with what follows it.
        found = [
            (f"{text} {after[0]}", each)
            if text.endswith(("?", ":")) and after and after[1] is each
            else (text, each)
            for (text, each), after in zip(found, [*found[1:], None], strict=True)
        ]
        titled = {each: stems(each.about) for each in passages}

        def promise(pair: tuple[str, Passage]) -> float:
            """The title's words chose the note. It is the others that choose the sentence."""
            text, each = pair
            own = sum(query.weights.get(word, 0) for word in stems(text) - titled[each])
            return own + query.cover(text) - 0.3 * passages.index(each) + 0.2 * _of_the_sort(question, text)

        found = sorted(found, key=promise, reverse=True)[:_READ]
        named = [f"{each.about[:60]}: {text}" for text, each in found]
        odds = self._search.odds(
            f"{topic} {question}" if topic and not query.weights else question, named, _PAIR
        )
        at = max(range(len(found)), key=lambda at: odds[at] + 2 * promise(found[at])) if odds else 0
        text, passage = found[at]
        cover = query.cover(passage.about, passage.text)
        if odds:
            answers = odds[at] >= (_DOUBTFUL if cover >= _COVERED else _DOUBTFUL_WITH_A_GAP)
        else:
            answers = cover >= _COVERED / 2
        text = LIST_ITEM.sub("", text, 1) if LIST_ITEM.match(text) else text
        if answers and _of_the_sort(question, text):
            return Quote(f"From {passage.name}: “{text}”", passage)
        return Quote(
            f"Your notes don't seem to say, and the closest that I found is in {passage.name}: “{text}”",
            passage,
        )


def _of_the_sort(question: str, text: str) -> bool:
    """A count needs a number, and a "when" needs a time."""
    asked, said = question.lower(), plain(text).text
    if re.search(
        r"\bhow (?:many|much|old|long|far|tall|high)\b|\b(?:what|which) (?:year|percent\w*|temperature)\b",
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
