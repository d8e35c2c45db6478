"""A server reads control tokens in anyone's text, so they are broken before they are sent."""

import re
from collections.abc import Callable, Iterator
from typing import Any

BREAK = "\u200b"
_USUAL = (
    r"<(?=[|｜]|/?(?:s|[be]os|think|tool_\w+|(?:start|end)_of_\w+|\w+\|)>)|\[(?=/?[A-Z_]{4,}\])"
    r"|/(?=(?:no_)?think|system_override)"
)
_ANY = re.compile(
    rf"{_USUAL}|<(?=[^\s<>][^<>\n]{{0,60}}>)|\[(?=[^\s\[\]]{{0,40}}[^\W\d][^\s\[\]]{{0,40}}[\]\[])"
    r"|\](?=[^\s\[\]]{1,8}[\]\[])|[◁〈⟨《〔〖【](?=[!-~]{1,40}[▷〉⟩》〕〗】])"
)
_ROUNDS = 4
Tokenize = Callable[[str, bool], list[Any] | None]
"""A text's tokens, each with its `id` and `piece`, with or without control tokens. None if it cannot."""


def defused(value: Any, tokenize: Tokenize | None) -> Any:
    """Every text in a request. Where the server cannot tell its own, every marker-shaped span is broken."""
    found = _control_tokens("\n".join(_texts(value)), tokenize) if tokenize else None
    starts = [f"{re.escape(each[0])}(?={re.escape(each[1:])})" for each in found or ()]
    return _broken(value, _ANY if found is None else re.compile("|".join([_USUAL, *starts])))


def _control_tokens(text: str, tokenize: Tokenize) -> set[str] | None:
    found: set[str] = set()
    for _ in range(_ROUNDS):  # one may hide within another
        read, plain = tokenize(text, True), tokenize(text, False)
        if not read or not plain:
            return None
        ordinary = {token["id"] for token in plain}
        pieces = {
            token["piece"]
            for token in read
            if token["id"] not in ordinary and isinstance(token["piece"], str)
        }
        fresh = {each for each in pieces if len(each) > 1 and tokenize(each, True) != tokenize(each, False)}
        if not fresh:
            return found
        found |= fresh
        for each in fresh:
            text = text.replace(each, f"{each[0]}{BREAK}{each[1:]}")
    return None


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _texts(item)


def _broken(value: Any, starts: re.Pattern[str]) -> Any:
    if isinstance(value, dict):
        return {key: _broken(item, starts) for key, item in value.items()}
    if isinstance(value, list):
        return [_broken(item, starts) for item in value]
    return starts.sub(rf"\g<0>{BREAK}", value) if isinstance(value, str) else value
