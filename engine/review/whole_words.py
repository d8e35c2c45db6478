"""A reply's tokens as whole words, each as sure as its weakest token."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from engine.types import Token

_JOINERS = "'’-.,:/"
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")


@dataclass(frozen=True)
class Word:
    text: str
    """With the white space around it."""
    start: int
    """In the answer."""
    token: int
    """The index of its weakest token."""
    weakest: Token
    stem: str
    """What of it stands before that token."""
    picked: bool


def whole_words(tokens: Sequence[Token]) -> list[Word]:
    text, starts = "".join(each.text for each in tokens), [0, *accumulate(len(each.text) for each in tokens)]

    def letter(at: int) -> bool:
        return 0 <= at < len(text) and _is_spaced_letter(text[at])

    def within(at: int) -> bool:
        return letter(at) or (
            0 < at < len(text) and text[at] in _JOINERS and letter(at - 1) and letter(at + 1)
        )

    cuts = [at for at in range(len(tokens)) if not (within(starts[at] - 1) and within(starts[at]))]
    words = []
    for first, end in pairwise([*cuts, len(tokens)]):
        weakest = min(range(first, end), key=lambda at: tokens[at].p)
        whole, stem = text[starts[first] : starts[end]], text[starts[first] : starts[weakest]]
        picked = any(each.picked for each in tokens[first:end])
        words.append(Word(whole, starts[first], weakest, tokens[weakest], stem, picked))
    return words


def weakest_in(words: Sequence[Word], start: int, end: int) -> int | None:
    """The index of the least sure word in that stretch of the answer."""
    inside = (
        at
        for at, each in enumerate(words)
        if each.start < end
        and start < each.start + len(each.text.rstrip())
        and any(map(str.isalnum, each.text))
    )
    return min(inside, key=lambda at: words[at].weakest.p, default=None)


def _is_spaced_letter(character: str) -> bool:
    """In a script that is written without spaces, a token is as near to a word as can be told."""
    return unicodedata.category(character)[0] in "LNM" and not unicodedata.name(character, "").startswith(
        _UNSPACED
    )
