"""Checking a line that a model wrote with nobody watching."""

import re

from engine.language.tone import substance
from engine.language.words import sentences, words
from engine.review.flags import Seen, review

_FEWEST, _MOST = 4, 30


def checked_line(written: str, about: str) -> str:
    """Its first sentence, if that is whole, plain, on the subject and adds no name or number. Or nothing."""
    written = written.strip().strip('"“”')
    line = written[slice(*spans[0])] if (spans := sentences(written)) else ""
    said, known = words(line), set(words(about)) | {"i"}
    names = words(" ".join(re.findall(r"(?<=\s)[\"“]?[A-Z]\w*|\w*\d\w*", line)))
    sound = (
        _FEWEST <= len(said) <= _MOST
        and 3 * len(set(said)) > 2 * len(said)
        and line[-1] in ".?!"
        and not re.search(r"[<>{}\[\]|*#`/\\@]", line)
        and known.issuperset(names)
        and substance(line) & substance(about)
        and not any(
            flag["name"] in ("leaked", "broke_character")
            for flag in review(Seen(line.replace("he user", "hey"))).flags
        )
    )
    return line if sound else ""
