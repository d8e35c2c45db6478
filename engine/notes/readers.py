"""Each kind of file, as a Document. An InputError says why one cannot be read."""

import io
import logging
import re
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from engine.errors import InputError
from engine.files import size_text
from engine.notes import markdown
from engine.notes.document import Document, Section
from engine.notes.secrets import is_key, is_key_file
from engine.text_files import readable

MAX_TEXT = 5_000_000
"""Bytes of a text file, or characters in any other."""
MAX_PACKED = 50_000_000
MAX_PAGES = 2000
_MAX_UNPACKED = 200_000_000
_KEYS = "It looks like a file of keys or passwords."
_LOCKED = "It is locked with a password."
_BLOCKS = "p div li tr br dt dd pre blockquote section article header figcaption caption table ul ol hr"

logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # its warnings quote the file


def is_readable(name: str) -> bool:
    return Path(name).suffix.lower() in _READERS


def read(path: Path) -> Document:
    if is_key_file(path.name):
        raise InputError(_KEYS)
    if not is_readable(path.name):
        raise InputError("Luna reads Markdown, text, PDF, DOCX and HTML, and this is none of them.")
    reader, most = _READERS[path.suffix.lower()]
    try:
        if (size := path.stat().st_size) > most:
            raise InputError(f"It is too big: {size_text(size)}, and the limit is {size_text(most)}.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"It cannot be opened: {error.strerror or error}.") from error
    try:
        document = reader(data) if data.strip() else Document([])
    except InputError:
        raise
    except Exception as error:  # the parsers fail in many ways, and one file must not stop the rest
        raise InputError(f"It is damaged, or is not really a {path.suffix.lower()} file.") from error
    if sum(len(section.text) for section in document.sections) > MAX_TEXT:
        raise InputError(f"It is too big: the limit is {MAX_TEXT:,} characters.")
    return document


def _decoded(data: bytes) -> str:
    if is_key(text := readable(data, "It")):
        raise InputError(_KEYS)
    return text


def _pdf(data: bytes) -> Document:
    import pypdf

    reader = pypdf.PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):  # many are locked only against printing
        raise InputError(_LOCKED)
    if len(reader.pages) > MAX_PAGES:
        raise InputError(f"It is too big: {len(reader.pages):,} pages, and the limit is {MAX_PAGES:,}.")
    sections, length, failure = [], 0, None
    for number, page in enumerate(reader.pages, 1):
        try:
            text = page.extract_text()
        except Exception as error:  # one bad page does not cost the others
            failure = error
            continue
        sections += [Section(text, page=number)] * bool(text.strip())
        if (length := length + len(text)) > MAX_TEXT:
            break
    # A scan often carries a word or a page number on each sheet.
    if len({word for section in sections for word in re.findall(r"[^\W\d]+", section.text)}) < 2:
        if failure:
            raise failure
        if not sections or any(page.images for page in reader.pages[:3]):
            raise InputError("It holds only images, and no text.")
    return Document(sections)


def _docx(data: bytes) -> Document:
    import docx

    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("It is locked with a password, or is an old .doc file under a new name.")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > _MAX_UNPACKED:
            raise InputError(f"It is too big: it unpacks to more than {size_text(_MAX_UNPACKED)}.")
    return _headed(_docx_lines(docx.Document(io.BytesIO(data))))


def _docx_lines(document: Any) -> Iterator[tuple[bool, str]]:
    styles = {style.style_id: style.name or "" for style in document.styles}
    step = 0
    for block in document.iter_inner_content():
        if hasattr(block, "rows"):
            yield from ((False, " | ".join(cell.text for cell in row.cells)) for row in block.rows)
            continue
        style = styles.get(block._p.style, "")
        # `text` leaves out tracked insertions, and Word keeps a list's numbers apart from its words.
        text = "".join(run.text for run in block._p.xpath(".//w:r[not(ancestor::w:moveFrom)]"))
        step = step + 1 if style.startswith("List Number") else 0
        mark = f"{step}. " if step else "- " if block._p.xpath("./w:pPr/w:numPr") or "Bullet" in style else ""
        yield style.startswith(("Heading", "Title")), mark + text + "\n" * (not mark)


def _html(data: bytes) -> Document:
    from lxml import etree, html

    text = readable(data, "It")
    root = html.document_fromstring(re.sub(r"^\s*<\?xml[^>]*>", "", text))
    title = " ".join((root.findtext(".//title") or "").split())
    unseen = ("head", "script", "style", "noscript", "template", "nav", "svg", "iframe", etree.Comment)
    etree.strip_elements(root, *unseen, with_tail=False)
    for node in root.iter():
        if not any(above.tag == "pre" for above in (node, *node.iterancestors("pre"))):
            node.text, node.tail = (re.sub(r"\s+", " ", each or "") for each in (node.text, node.tail))
    for node in root.iter("ol"):
        for number, item in enumerate(node.iterchildren("li"), 1):
            item.text = f"{number}. {item.text or ''}"
    for node in root.iter("td", "th"):
        node.tail = " | " if node.getnext() is not None else ""
    for node in root.iter(*_BLOCKS.split(), "h1", "h2", "h3", "h4", "h5", "h6"):
        heading = "\u2063" * bool(re.fullmatch(r"h\d", node.tag))
        gap = "\n" if node.tag == "tr" else "\n\n"
        node.text, node.tail = f"{gap[1:]}{heading}{node.text or ''}", f"{gap}{node.tail or ''}"
    lines = ((line.startswith("\u2063"), line.lstrip("\u2063")) for line in root.text_content().split("\n"))
    return Document(_headed(lines).sections, (title,))


def _headed(lines: Iterator[tuple[bool, str]]) -> Document:
    """Each line comes with whether it is a heading."""
    groups: list[tuple[str, list[str]]] = [("", [])]
    for is_heading, line in lines:
        if is_heading:
            groups.append((line.strip(), []))
        else:
            groups[-1][1].append(line)
    return Document([Section("\n".join(body).strip() or heading, heading) for heading, body in groups])


_READERS: dict[str, tuple[Callable[[bytes], Document], int]] = {
    **dict.fromkeys((".md", ".markdown", ".mdown"), (lambda data: markdown.read(_decoded(data)), MAX_TEXT)),
    **dict.fromkeys((".txt", ".text"), (lambda data: Document([Section(_decoded(data))]), MAX_TEXT)),
    **dict.fromkeys((".html", ".htm", ".xhtml"), (_html, MAX_TEXT)),
    ".pdf": (_pdf, MAX_PACKED),
    ".docx": (_docx, MAX_PACKED),
}
