"""Small notes of each kind, and a look for leftover bytes."""

import os
from contextlib import suppress
from pathlib import Path

import docx
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

KETTLE = """# Descaling
To descale the kettle:
1. Fill it halfway with white vinegar.
2. Leave it for forty minutes.
3. Boil fresh water twice.
"""
BOILER = (
    "The boiler is a Worcester Greenstar. Its pressure should stay at 1.5 bar. Priya services it every "
    "October."
)


def write_pdf(path, *pages, password=None):
    writer = PdfWriter()
    named = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in named.items()})
    for text in pages:
        page, stream = writer.add_blank_page(600, 800), DecodedStreamObject()
        fonts = DictionaryObject({NameObject("/F"): font})
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        stream.set_data(f"BT /F 9 Tf 20 700 Td ({text}) Tj ET".encode() if text else b"")
        page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-256")
    writer.write(path)
    return path


def write_docx(path):
    document = docx.Document()
    document.add_heading("Tomatoes")
    document.add_paragraph("Sow them indoors in March.")
    for step in ("Fill the tray", "Water it"):
        document.add_paragraph(step, "List Number")
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text, cells[1].text = "Variety", "Sungold"
    document.save(path)
    return path


def vault(folder):
    folder.mkdir()
    (folder / "Kettle.md").write_text(KETTLE, encoding="utf-8")
    (folder / "Boiler.md").write_text(BOILER, encoding="utf-8")
    write_pdf(
        folder / "Lease.pdf",
        "This lease is between two parties.",
        "The rent is 950 pounds, due on the first of each month.",
    )
    return folder


def files_holding(folder, marker):
    """In any case, since the index keeps words in lower case."""
    holding = []
    for path in (Path(root, name) for root, _, names in os.walk(folder) for name in names):
        with suppress(FileNotFoundError):  # logs and caches come and go. The walk passes over a lost folder
            holding += [path.name] * (path.is_file() and marker.lower().encode() in path.read_bytes().lower())
    return holding
