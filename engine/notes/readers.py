"""Each kind of file, as a Document. An InputError says why one cannot be read."""

from collections.abc import Callable
from pathlib import Path

from engine.errors import InputError, LunaError
from engine.files import size_text
from engine.notes.document import MAX_TEXT, Document, Section
from engine.notes.secrets import holds_keys, is_key_file
from engine.text_files import readable

MAX_PACKED = 50_000_000
_KEYS = "It looks like a file of keys or passwords."
_MARKDOWN, _HTML, _PACKED = (".md", ".markdown", ".mdown"), (".html", ".htm", ".xhtml"), (".pdf", ".docx")


def is_readable(name: str) -> bool:
    return Path(name).suffix.lower() in (".txt", ".text", *_MARKDOWN, *_HTML, *_PACKED)


def read(path: Path, pause: Callable[[], object] = bool) -> Document:
    """`pause` is called between pages."""
    try:
        _check(path.name, path.stat().st_size)
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"It cannot be opened: {error.strerror or error}.") from error
    return parse(path.name, data, pause)


def parse(name: str, data: bytes, pause: Callable[[], object] = bool) -> Document:
    """A name with an unknown ending is read as lines of text, as a table or a program is."""
    _check(name, len(data))
    ending = Path(name).suffix.lower()
    try:
        document = _parsed(data, ending, pause) if data.strip() else Document([])
    except LunaError:
        raise
    except RecursionError as error:
        raise InputError("Its parts are nested too deeply.") from error
    except Exception as error:  # the parsers fail in many ways, and one file must not stop the rest
        raise InputError(f"It is damaged, or is not really a {ending} file.") from error
    if sum(len(section.text) for section in document.sections) > MAX_TEXT:
        raise InputError(f"It is too big: the limit is {MAX_TEXT:,} characters.")
    if holds_keys(name, "\n".join(section.text for section in document.sections)):
        raise InputError(_KEYS)
    return document


def _check(name: str, size: int) -> None:
    if is_key_file(name):
        raise InputError(_KEYS)
    if size > (most := MAX_PACKED if Path(name).suffix.lower() in _PACKED else MAX_TEXT):
        raise InputError(f"It is too big: {size_text(size)}, and the limit is {size_text(most)}.")


def _parsed(data: bytes, ending: str, pause: Callable[[], object]) -> Document:
    from engine.notes import markdown, pdf, web_page, word  # their libraries are slow to import

    if ending in _PACKED:
        return pdf.read(data, pause) if ending == ".pdf" else word.read(data)
    text = readable(data, "It")
    if text.startswith("{\\rtf"):
        raise InputError("It is rich text. Save it as plain text, DOCX or PDF.")
    if not is_readable(f"_{ending}"):
        return Document([Section(text.replace("\n", "\n\n"))])
    if ending in _MARKDOWN:
        return markdown.read(text)
    return web_page.read(text) if ending in _HTML else Document([Section(text)])
