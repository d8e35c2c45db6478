"""gpt-oss writes messages to channels. This turns them into the tags that other families use."""

import json
import re
from collections.abc import Iterator

from engine.inference.formats import JSON, THINK
from engine.inference.token_text import cut, find_tag, text_of
from engine.types import Token

MARKERS = "<|start|><|channel|><|constrain|><|message|><|end|>"
FINAL = "<|channel|>final<|message|>"
_OPENINGS = ("<|channel|>", "<|start|>", "to=functions.")
_BODY, _END = "<|message|>", "<|end|>"


class Channels:
    """Text that does not open as such a message passes unchanged."""

    def __init__(self) -> None:
        self._held: list[Token] = []
        self._used: bool | None = None
        self._closing: str | None = None
        """What will end the message's body. None while its heading is being read."""
        self._first, self._shown = True, True

    def feed(self, token: Token) -> Iterator[Token]:
        self._held.append(token)
        if self._used is None:
            text = text_of(self._held).lstrip()
            if not text.startswith(_OPENINGS) and any(each.startswith(text) for each in _OPENINGS):
                return
            self._used = text.startswith(_OPENINGS)
        if not self._used:
            yield from cut(self._held, len(text_of(self._held)))
        while self._held:
            end, found = find_tag(text := text_of(self._held), _BODY if self._closing is None else _END)
            if self._closing is not None and self._shown:
                yield from cut(self._held, end)
                end = 0
            if not found:
                return
            cut(self._held, end + len(_BODY if self._closing is None else _END))
            yield from self._open(text[:end]) if self._closing is None else self._close()

    def finish(self) -> Iterator[Token]:
        if not self._used or (self._closing is not None and self._shown):
            yield from cut(self._held, len(text_of(self._held)))
        if self._closing != THINK.closing:  # thinking that was cut short is recorded so
            yield from self._close()

    def _open(self, heading: str) -> Iterator[Token]:
        opening, self._closing, self._shown = "", "", True
        if tool := re.search(r"to=(?:functions\.)?([\w.-]+)", heading):
            opening = f'{JSON.opening}{{"name": {json.dumps(tool[1])}, "arguments": '
            self._closing = f"}}{JSON.closing}"
        elif "analysis" in heading and self._first:
            opening, self._closing = THINK.opening, THINK.closing
        else:
            self._shown = "analysis" not in heading
        self._first = False
        yield from [Token(opening, 1)] * bool(opening)

    def _close(self) -> Iterator[Token]:
        closing, self._closing = self._closing, None
        yield from [Token(closing, 1)] if closing else []
