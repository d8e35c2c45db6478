"""What the model is told. The words are in assets."""

import re
import tomllib
from functools import cache

from engine.paths import ASSETS
from engine.review.confidence import percent
from engine.types import Message


@cache
def prompts() -> dict[str, str]:
    return tomllib.loads((ASSETS / "prompts.toml").read_text(encoding="utf-8"))


def confidence_note(previous: Message | None) -> str:
    """Opens the next message, so that she can meet a challenge truthfully."""
    if previous is None or previous.confidence is None:
        return ""
    doubt = next(
        (
            f', least so of "{flag["evidence"]}"'
            for flag in previous.flags
            if flag["name"] == "low_confidence"
        ),
        "",
    )
    return prompts()["confidence"].format(percent=percent(previous.confidence), doubt=doubt)


def is_challenge(text: str) -> bool:
    doubting = (
        r"really\W*$|.{0,20}\b(?:you sure|(?:that|this|you)(?:'s| is|'re| are) "
        r"(?:wrong|not (?:right|true|correct))|is that (?:right|true|correct)|i doubt|don't believe|how do "
        r"you know)"
    )
    return bool(re.match(doubting, text.lower().replace("’", "'")))
