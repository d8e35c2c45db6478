"""Questions that the model answers in one word, whose odds code reads."""

import hashlib
import re
import tomllib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import accumulate
from typing import Any

from engine.inference.seam import ChatMessage, Request, Sampling
from engine.paths import ASSETS
from engine.types import Alternative, Token

Odds = Mapping[str, float]
_START = "Label:"  # or it answers the message instead
_WRITTEN_START = re.compile(f'"?{_START}')  # held to a schema, a server writes a JSON string
_RUNNERS_UP = 19  # the most that a server gives
_ENOUGH = 0.2  # of the model's odds must fall on the words, or it has not understood the question


@dataclass(frozen=True)
class Question:
    ask: str
    words: Mapping[str, str]
    """Each answer, and when it is right."""
    examples: Mapping[str, str]
    optional: Mapping[str, str] = field(default_factory=dict)
    """Answers that are listed only where they can be acted on."""

    def with_words(self, more: Mapping[str, str]) -> "Question":
        return replace(self, words={**self.words, **more})

    def without(self, word: str) -> "Question":
        return replace(
            self,
            words={each: meaning for each, meaning in self.words.items() if each != word},
            examples={said: each for said, each in self.examples.items() if each != word},
        )

    def request(self, text: str) -> Request:
        listed = "\n".join(f"{word}: {meaning}" for word, meaning in self.words.items())
        fixed = [ChatMessage("system", f"{self.ask}\n\n{listed}")]
        for said, word in self.examples.items():
            fixed += [ChatMessage("user", said), ChatMessage("assistant", f"{_START} {word}")]
        return Request(
            (*fixed, ChatMessage("user", text)),
            start=_START,
            one_of=tuple(f"{_START} {word}" for word in self.words),
            aside=True,
            stable=len(fixed),
            sampling=Sampling(temperature=0),
            max_tokens=1,
            thinking_budget=0,
            runners_up=_RUNNERS_UP,
        )

    @property
    def fingerprint(self) -> str:
        """A probe that was fitted on this question is no good for another wording of it."""
        return hashlib.sha256(
            "\n".join(each.text for each in self.request("").messages).encode()
        ).hexdigest()[:12]

    def going_on(self, text: str, word: str, most: int) -> Request:
        """For what follows that answer, in at most so many tokens."""
        start = f"{_START} {word}\n"
        return replace(self.request(text), start=start, one_of=(), max_tokens=most, runners_up=0)

    @staticmethod
    def is_answer(line: str) -> bool:
        """A server that cannot be given a start writes the one word out."""
        return line.startswith(_START)

    def odds(self, tokens: Sequence[Token], text: str) -> Odds:
        """Empty if it gave none of the words. A server may give only `text`, with its start written out."""
        skipped = start.end() if (start := _WRITTEN_START.match(text)) else 0
        word = re.split(r'[:"\n]', text[skipped:])[0]  # it may go on as the list of words does
        ends = accumulate(len(each.text) for each in tokens)
        after = [each for each, end in zip(tokens, ends, strict=True) if end > skipped]
        labelled = skipped or word.strip().lower() in self.words
        measured = len(tokens) == 1 or (after and labelled and after[0].text.strip())
        first = after[0] if measured and after else Token(word, 1)
        odds: dict[str, float] = defaultdict(float)
        for each in (Alternative(first.text, first.p), *first.alternatives):
            begun = each.text.strip().lower()
            fitting = [word for word in self.words if begun and word.lower().startswith(begun)]
            for word in [begun] if begun in self.words else fitting:
                odds[word] += each.p / (1 if begun in self.words else len(fitting))
        total = sum(odds.values())
        return {word: p / total for word, p in odds.items()} if total >= _ENOUGH else {}


@cache
def _asked() -> dict[str, Any]:
    texts = ((ASSETS / name).read_text(encoding="utf-8") for name in ("asides.toml", "learning.toml"))
    return tomllib.loads("\n".join(texts))


def question(name: str) -> Question:
    return Question(**_asked()[name])
