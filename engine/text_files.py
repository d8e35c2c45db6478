"""Text files as people save them."""

import codecs
from contextlib import suppress
from dataclasses import dataclass

from engine.errors import InputError

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


@dataclass(frozen=True)
class Encoding:
    name: str
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.name)


def decode(data: bytes, name: str) -> tuple[str, Encoding]:
    """The text, and the encoding that gives back exactly these bytes. Refuses a file that is not text."""
    options = [Encoding(encoding, mark) for mark, encoding in _MARKS.items() if data.startswith(mark)]
    if not options and b"\0" in data[:2]:
        options = [Encoding("utf-16-le" if data[0] else "utf-16-be")]
    for encoding in [*options, Encoding("utf-8"), Encoding("cp1252"), Encoding("latin-1")]:
        with suppress(UnicodeError):
            text = data[len(encoding.mark) :].decode(encoding.name)
            if "\0" not in text:
                return text, encoding
    raise InputError(f"{name} is not a text file.")
