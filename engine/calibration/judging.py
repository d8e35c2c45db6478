"""Whether a reply gives one of the known answers, in whatever form."""

import re
import unicodedata
from collections.abc import Sequence

from engine.language.numbers import plain
from engine.review.claims import whole_claims

_LITTLE = frozenset(
    ["a", "an", "the", "of", "and", "in", "on", "at", "to", "de", "la", "le", "s", "jr", "sir"]
)
_STEM = 8  # letters, so that "Argentinian" is "Argentina"


def is_right(reply: str, question: str, answers: Sequence[str]) -> bool:
    """Case, accents, word order, endings, units and spelled numbers make no difference."""
    said, asked = _keys(reply), _keys(question)
    named = [_keys(claim.text) for claim in whole_claims(reply, question)]
    return any(_gives(answer, said, named, asked) for answer in answers)


def _gives(text: str, said: set[str], named: list[set[str]], asked: set[str]) -> bool:
    answer = _keys(text)
    figures = {key for key in answer if key[0].isdigit()}
    if not (wanted := answer - (asked - figures if len(figures) > 1 else asked)):
        return False
    given = (said - asked).union(*named)
    if wanted <= given or (
        text[:1].isdigit() and len(figures) == 1 and figures <= said - asked and len(answer) <= 3
    ):
        return True
    if len(wanted) > 2 and 3 * len(wanted & given) >= 2 * len(wanted) and figures & wanted <= given:
        return True
    # A surname, a short title or a date's year. Somebody else who shares a name is not among them.
    return any(
        name - asked and name <= answer and (2 * len(name) >= len(wanted) or name & figures) for name in named
    )


def _keys(text: str) -> set[str]:
    bare = "".join(
        each for each in unicodedata.normalize("NFKD", plain(text).text) if not unicodedata.combining(each)
    )
    bare = re.sub(r"(?<=\d),(?=\d{3})|(?<=\d)(?:st|nd|rd|th)\b|(?<=\b[a-z])\.", "", bare)
    words = re.findall(r"\d+(?:\.\d+)?|[^\W\d]+", bare)
    return {
        word if word[0].isdigit() else word.removesuffix("s")[:_STEM] for word in words if word not in _LITTLE
    }
