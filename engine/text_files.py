"""Text files as people save them."""

import re

from engine.errors import InputError


def encoding_of(data: bytes, name: str) -> str:
    """Refuses a file that is not text."""
    import chardet  # slow to import

    if not (found := chardet.detect(data, max_bytes=len(data) or 1)["encoding"]):
        raise InputError(f"{name} is not a text file.")
    return "utf-8" if found == "ascii" else found


def readable(data: bytes, name: str) -> str:
    """For text that will not be written back: with plain line ends, and no NULs."""
    text = data.decode(encoding_of(data, name), "replace")
    return re.sub(r"[\0\ufeff\x1a]", "", text).replace("\r\n", "\n").replace("\r", "\n")
