"""Finding a tool call that a model wrote without its tags: bare, fenced, listed, or in Python's quotes."""

import re
from collections.abc import Collection

_LEADS = ("", "[", "```", "```json", "```python", "```json[", "```[")
_HEADS = (
    '{"name":',
    '{"type":"function","name":',
    '{"type":"function","function":{"name":',
    '{"function":{"name":',
)
_MAY_OPEN = re.compile(r"[{\[`]")
_STRING_OR_BRACE = re.compile(r""""(?:[^"\\]|\\.)*("|$)|'(?:[^'\\]|\\.)*('|$)|[{}]""", re.DOTALL)
TRIMMINGS = " \t\r\n,]`"
"""What may be left of the list or the fence that held a call."""


class UntaggedCalls:
    """JSON that names no tool is only an answer."""

    def __init__(self, names: Collection[str]) -> None:
        self._openings = tuple(
            f'{lead}{head}"{name}"' for lead in _LEADS for head in _HEADS for name in names
        )

    def find(self, text: str) -> tuple[int, bool]:
        """Where a call starts, and True; else where one may be starting (or the text's end), and False."""
        for start in (match.start() for match in _MAY_OPEN.finditer(text)) if self._openings else ():
            rest = "".join(text[start:].split()).replace("'", '"')
            if rest.startswith(self._openings):
                return start, True
            if any(opening.startswith(rest) for opening in self._openings):
                return start, False
        return len(text), False


def object_in(text: str) -> tuple[int, int] | None:
    """Where the first object starts and ends, once it has closed."""
    start, depth = text.index("{"), 0
    for match in _STRING_OR_BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(match[0], 0)
        if not depth:
            return start, match.end()
    return None
