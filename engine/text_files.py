"""Text files as people save them."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass

from engine.errors import InputError

OR_WINDOWS = "luna-windows"
"""An error handler for decoding UTF-8."""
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


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    """What is not UTF-8 was almost always saved by Windows."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(OR_WINDOWS, _as_windows_text)


def declared(start: bytes) -> Encoding | None:
    """What a file's first bytes show: a byte-order mark, or the NULs of UTF-16 without one."""
    for mark, name in _MARKS.items():
        if start.startswith(mark):
            return Encoding(name, mark)
    even, odd = start[:200:2], start[1:200:2]
    for name, high, low in (("utf-16-le", odd, even), ("utf-16-be", even, odd)):
        if high and 2 * high.count(0) >= len(high) and 4 * low.count(0) < len(low):
            return Encoding(name)
    return None


def decode(data: bytes, name: str) -> tuple[str, Encoding]:
    """The text, and the encoding that gives back exactly these bytes. Refuses a file that is not text."""
    for encoding in filter(None, [declared(data), *map(Encoding, ("utf-8", "cp1252", "latin-1"))]):
        with suppress(UnicodeError):
            text = data[len(encoding.mark) :].decode(encoding.name)
            if "\0" not in text:
                return text, encoding
    raise InputError(f"{name} is not a text file.")


def readable(data: bytes, name: str, stated: str | None = None) -> str:
    """For text that will not be written back: the best reading, with plain line ends and no NULs.

    `stated` is an encoding that the file itself names.
    """
    encoding = declared(data)
    if encoding and encoding.name != "utf-8":
        text = data[len(encoding.mark) :].decode(encoding.name, "replace")
    else:
        text = _unmarked(data.replace(b"\0", b""), stated)
    if len(re.findall(r"[\x01-\x08\x0e-\x19]", text[:4000])) > max(len(text[:4000]) // 25, 2):
        raise InputError(f"{name} is not a text file.")
    return re.sub(r"[\0\ufeff\x1a]", "", text).replace("\r\n", "\n").replace("\r", "\n")


def _unmarked(data: bytes, stated: str | None) -> str:
    for name in filter(None, ("utf-8", stated)):
        with suppress(UnicodeError, LookupError):
            return data.decode("cp1252" if name.lower() in ("iso-8859-1", "latin1") else name)
    # Western text has a stray high byte here and there, and a detector mistakes it. Other scripts have runs.
    sample = data[:100_000]
    strays = sample.decode("utf-8", "replace").count("\ufffd")
    high, runs = len(re.findall(rb"[\x80-\xff]", sample)), re.findall(rb"[\x80-\xff]{3,}", sample)
    if 4 * strays > high and 3 * sum(map(len, runs)) > high:
        from charset_normalizer import from_bytes

        if best := from_bytes(data).best():
            return str(best)
    return data.decode("utf-8", OR_WINDOWS)
