"""Finding and cutting in the text of a run of tokens, wherever they happen to be divided."""

from collections.abc import Iterable
from dataclasses import replace

from engine.types import Token


def text_of(tokens: Iterable[Token]) -> str:
    return "".join(token.text for token in tokens)


def cut(tokens: list[Token], length: int) -> list[Token]:
    """Remove the first `length` characters, cutting a token in two if need be."""
    taken = []
    while length:
        token = tokens.pop(0)
        if len(token.text) > length:
            tokens.insert(0, replace(token, text=token.text[length:]))
            token = replace(token, text=token.text[:length])
        taken.append(token)
        length -= len(token.text)
    return taken


def find_tag(text: str, tag: str) -> tuple[int, bool]:
    """Where the tag starts, and True; else where it may be starting (or the text's end), and False."""
    if (start := text.find(tag)) >= 0:
        return start, True
    starts = range(max(len(text) - len(tag), 0), len(text))
    return next((start for start in starts if tag.startswith(text[start:])), len(text)), False
