"""Which of a text's words a source holds, in any of their forms and in any language that has spaces."""

import re

from engine.language.numbers import plain
from engine.language.words import COMMON, stem, words

_ALIKE = 4  # letters, which the forms of one word share


def unsaid(text: str, source: str) -> list[str]:
    """The telling words of a text that the source has in no form."""
    said = {*_parted(source), *_parted(plain(source).text)}
    forms = {stem(word) for word in said} | {stem(word)[:_ALIKE] for word in said if word.isalpha()}
    return [word for word in telling(text) if stem(word)[: _ALIKE if word.isalpha() else None] not in forms]


def names_it(text: str, source: str) -> bool:
    """Whether the source has the text's longest word, which in a sentence on a medicine is its name."""
    return not unsaid(max(telling(text), key=len, default=""), source)


def telling(text: str) -> list[str]:
    """Short words are mostly grammar, in any language, but for numbers and names."""
    return [
        word
        for word in dict.fromkeys(_parted(text))
        if word not in COMMON
        and (len(word) > 2 or not word.isascii() or word.isdigit() or f" {word.capitalize()}" in text)
    ]


def _parted(text: str) -> list[str]:
    """ "10mg" is "10 mg"."""
    return words(re.sub(r"(?<=\d)(?=[^\W\d])", " ", text))
