"""A reply as it should be heard."""

import re

_MOST = 20_000
_STEPS = (
    (r"(?ms)^\s*```.*?(?:^\s*```|\Z)", "\nThere is some code here.\n"),
    (r"!?\[([^\]\n]*)\]\([^)\n]*\)", r"\1"),
    (r"https?://([^\s/]+)\S*", r"\1"),
    (r"(?m)^[ \t|:*_-]{3,}$|^[ \t]*(?:#{1,6}|>|[-*+])[ \t]+", ""),
    (r"(?<![\w*])([*_]{1,3})(?=\S)([^*_\n]+)(?<=\S)\1(?![\w*])", r"\2"),
    (r"`|~~|(?m:^\| *| *\|$)", ""),
    (r" *\| *", ", "),
    (r"\n\s*", "\n"),
)


def spoken(reply: str) -> str:
    """Without Markdown's marks. A long one loses its middle, since a hedge comes at the end."""
    text = reply if len(reply) <= _MOST else f"{reply[: _MOST - 1000]}\n{reply[-1000:]}"
    if (
        text.count("```") % 2
    ):  # she was cut off inside code, and what follows the last gap is code's own words
        body, gap, last = text.rpartition("\n\n")
        text = f"{body}\n```{gap}{last}" if "```" not in last else text
    for pattern, replacement in _STEPS:
        text = re.sub(pattern, replacement, text)
    return text.strip()
