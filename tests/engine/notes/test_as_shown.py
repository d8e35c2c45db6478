"""She gets the text that a file's own program shows, once and in order."""

import zipfile

import docx
import pytest
from pypdf import PdfReader, PdfWriter
from pypdf.generic import (
    ArrayObject,
    DictionaryObject,
    FloatObject,
    NameObject,
    NumberObject,
    TextStringObject,
)

from engine import InputError
from engine.notes.document import entries
from engine.notes.readers import parse, read
from tests.documents import write_pdf

W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
SPACES = f'xmlns:w="{W}" xmlns:mc="mc" xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'


def shown(name, data):
    document = parse(name, data.encode() if isinstance(data, str) else data)
    return "\n".join(each.text for each in entries(document, "a"))


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        ("~~It opens at 6.~~\nIt now opens at 8.", "It now opens at 8."),
        ("Rent <del>900</del>950, <s>May</s> June", "Rent 950, June"),
        ("| Who | Bus |\n|-|-|\n| Al<br>Bo | 12<br/>47 |", "| Who | Bus |\n| Al; Bo | 12; 47 |"),
        ("| A | B |\n|-|-|\n| [[x/y\\|z]] | |", "| A | B |\n| z | |"),
        ("On [[2026/03/14]]: [[Boiler#Pressure]], [[TCP/IP]]", "On 2026/03/14: Boiler > Pressure, TCP/IP"),
        ("# Shop\n## A ladder\n## A rope\n## Other\nNo more.", "A ladder\nA rope\nNo more."),
        ("`[[a]]` and `%%` and `x == y == z`", "[[a]] and %% and x == y == z"),
        ("```\n%%time\nm = [[1], [2]]\n%%bash\n```", "%%time\nm = [[1], [2]]\n%%bash"),
        (
            "Use List<String> or the <title> tag.\n\nThen rest.",
            "Use List<String> or the <title> tag.\nThen rest.",
        ),
        ("<div>12</div><div>47</div>\n\n10<sup>2</sup> m", "12\n47\n10^2 m"),
        ("7. Seven\n8. Eight\n   - [x] Done", "7. Seven\n8. Eight\n- [x] Done"),
        ("Paid.[^1]\n\n[^1]: Cash", "Paid.[^1]\n[^1]: Cash"),
        ("Kept %%" + "no\n\n" * 3000 + "%% too", "Kept too"),
        (
            "---\nexcalidraw-plugin: parsed\n---\n%%\n# Excalidraw Data\n## Text Elements\nA shed ^ab12\n\n"
            "## Drawing\n```compressed-json\nN4KAkARALgngDgUwgLgAQQQDwMYEMA2AlgCYBOuA\n```\n%%",
            "A shed",
        ),
        ("word " * 2000, " ".join(["word"] * 2000)),
    ],
    ids=range(15),
)
def test_markdown(written, seen):
    for saved in (written.encode(), written.replace("\n", "\r\n").encode("utf-16")):
        assert shown("a.md", saved).split() == seen.split()
    assert len(seen) > 1000 or shown("a.md", written) == seen


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        ("<p>Was <span style='text-decoration: line-through'>9</span>7<p hidden>No", "Was 7"),
        (
            "<style>.c3{text-decoration:line-through}</style><b class='c1 c3'>9</b>7<i style=display:none>8",
            "7",
        ),
        (
            "Name <input value=Ada><input type=hidden value=x> <select><option>A<option selected>B",
            "Name Ada B",
        ),
        (
            "<ol start=4 type=a><li>D<li value=9><p>I</ol><ol reversed><li>x<li>y</ol>",
            "d. D\ni. I\n2. x\n1. y",
        ),
        (
            "<table><caption>Fees</caption><tr><td rowspan=2>A<td colspan=2>B<td>C"
            "<tr><td>1<td>2<td>3</table>",
            "Fees\n| A | B | | C |\n| | 1 | 2 | 3 |",
        ),
        ("<table><tr><td><h1>News</h1>One<td><table><tr><td>2<td>3</table></table>", "One\n| 2 | 3 |"),
        ("<?xml version='1.0' encoding='utf-8'?><html><body>" + "<font>" * 300 + "Deep", "Deep"),
    ],
    ids=range(7),
)
def test_web_pages(written, seen):
    assert shown("a.html", written) == seen


def word_file(path, body, **parts):
    """`parts` are others that the document refers to, by their kind."""
    links = "".join(f'<Relationship Id="{each}" Type="x/{each}" Target="{each}.xml"/>' for each in parts)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("_rels/.rels", '<R><L Id="1" Type="x/officeDocument" Target="/word/main.xml"/></R>')
        archive.writestr("word/_rels/main.xml.rels", f"<R>{links}</R>")
        for name, xml in {"main": f"<w:body>{body}</w:body>", **parts}.items():
            archive.writestr(f"word/{name}.xml", f"<w:part {SPACES}>{xml}</w:part>")
    return path.read_bytes()


def r(text, setting=""):
    return f"<w:r><w:rPr>{setting}</w:rPr><w:t>{text}</w:t></w:r>"


def p(*runs, setting=""):
    return f"<w:p><w:pPr>{setting}</w:pPr>{''.join(each if '<' in each else r(each) for each in runs)}</w:p>"


def cell(*paragraphs, setting=""):
    return f"<w:tc><w:tcPr>{setting}</w:tcPr>{''.join(map(p, paragraphs))}</w:tc>"


def numbered(text, level=0, listed=1):
    return p(text, setting=f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{listed}"/></w:numPr>')


BOX = f"<w:txbxContent>{p('Opens at 6')}{p('30 guests')}</w:txbxContent>"
CLAUSES = (
    '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="3"/>'
    '<w:lvlText w:val="%1."/></w:lvl>'
    '<w:lvl w:ilvl="1"><w:numFmt w:val="lowerRoman"/><w:lvlText w:val="%1(%2)"/></w:lvl></w:abstractNum>'
    '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num><w:num w:numId="2"><w:abstractNumId w:val="0"/>'
    '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>'
)


@pytest.mark.parametrize(
    ("body", "parts", "seen"),
    [
        (
            p("Rent", r("900", "<w:strike/>"), r("950", '<w:strike w:val="0"/>'), r("x", "<w:vanish/>")),
            {},
            "Rent 950",
        ),
        (
            p("Rent", r("900", '<w:rStyle w:val="Old"/>'), "950"),
            {"styles": '<w:style w:styleId="Old"><w:rPr><w:dstrike/></w:rPr></w:style>'},
            "Rent 950",
        ),
        (p("At ", f"<w:del>{r('5')}</w:del><w:ins>{r('6')}</w:ins>"), {}, "At 6"),
        (
            f"<w:tbl><w:tr><w:sdt><w:sdtContent>{cell('May')}</w:sdtContent></w:sdt>"
            f"{cell('12', '47')}{cell('9')}"
            f"""</w:tr><w:tr>{cell("All", setting='<w:gridSpan w:val="2"/>')}{cell("8")}</w:tr></w:tbl>""",
            {},
            "| May | 12; 47 | 9 |\n| All | | 8 |",
        ),
        (
            p(
                "Plan.",
                f"<w:r><mc:AlternateContent><mc:Choice>{BOX}</mc:Choice><mc:Fallback>{BOX}</mc:Fallback>"
                "</mc:AlternateContent></w:r>",
            ),
            {},
            "Plan.\nOpens at 6\n30 guests",
        ),
        (
            numbered("Rent")
            + numbered("Due", 1)
            + p("A note")
            + numbered("Late", 1)
            + numbered("Pets")
            + numbered("Again", 0, 2),
            {"numbering": CLAUSES},
            "3. Rent\n3(i) Due\nA note\n3(ii) Late\n4. Pets\n1. Again",
        ),
        (
            p("950", '<w:r><w:footnoteReference w:id="2"/></w:r>') + p("End"),
            {
                "footnotes": f'<w:footnote w:id="2">{p("A month")}</w:footnote>',
                "header": p("Acme"),
                "footer": p("Tel 1"),
            },
            "Acme\n950\n(Footnote: A month)\nEnd\nTel 1",
        ),
        (p(f"<m:f><m:num>{r('1')}</m:num><m:den>{r('2')}</m:den></m:f>"), {}, "(1)/(2)"),
    ],
    ids=range(8),
)
def test_word_files(tmp_path, body, parts, seen):
    assert shown("a.docx", word_file(tmp_path / "a.docx", body, **parts)) == seen


def test_words_headings_name_their_sections(tmp_path):
    document = docx.Document()
    for level, text in ((1, "Garden"), (2, "Beans")):
        document.add_heading(text, level)
    document.add_paragraph("Sow in May.")
    document.save(tmp_path / "a.docx")
    assert [(each.about, each.text) for each in entries(read(tmp_path / "a.docx"), "a")] == [
        ("a, Garden, Beans", "Sow in May.")
    ]


def pdf_object(value):
    if isinstance(value, dict):
        return DictionaryObject({NameObject(f"/{key}"): pdf_object(each) for key, each in value.items()})
    if isinstance(value, list):
        return ArrayObject(map(FloatObject, value))
    if isinstance(value, int):
        return NumberObject(value)
    return NameObject(value) if value.startswith("/") else TextStringObject(value)


def test_what_was_filled_in_stands_beside_its_label(tmp_path):
    writer = PdfWriter(clone_from=write_pdf(tmp_path / "a.pdf", "Policy number:"))
    widget = {"Subtype": "/Widget", "FT": "/Tx"}
    fields = [
        widget | {"T": "Text1", "V": "ZK-4", "Rect": [100, 695, 200, 712]},
        {
            "Subtype": "/Widget",
            "Parent": {"FT": "/Tx", "TU": "Make", "V": "Brompton"},
            "Rect": [9, 500, 99, 520],
        },
        widget | {"T": "Secret", "V": "no", "Ff": 1 << 13, "Rect": [9, 400, 99, 420]},
        {"Subtype": "/Widget", "FT": "/Btn", "T": "Stolen", "AS": "/Yes", "Rect": [9, 300, 19, 310]},
        {"Subtype": "/Widget", "FT": "/Btn", "T": "Lost", "AS": "/Off", "Rect": [9, 200, 19, 210]},
        {"Subtype": "/FreeText", "Contents": "Call Jo", "Rect": [9, 100, 99, 120]},
    ]
    writer.pages[0][NameObject("/Annots")] = ArrayObject(map(pdf_object, fields))
    writer.write(tmp_path / "a.pdf")
    assert shown("a.pdf", (tmp_path / "a.pdf").read_bytes()).splitlines() == [
        *("Policy number: ZK-4", "Make: Brompton", "Stolen: [x]", "Note: Call Jo")
    ]


def test_pages_whose_letters_are_unknown_are_named(luna, tmp_path):
    garbled = "".join(f"\\{code:03o}" for code in range(1, 8)) * 9
    write_pdf(whole := tmp_path / "all.pdf", garbled)
    with pytest.raises(InputError, match="cannot be read"):
        read(whole)
    write_pdf(partly := tmp_path / "part.pdf", "The rent is due monthly.", garbled)
    assert len(PdfReader(partly).pages) == 2
    (listed,) = luna.notes.add(partly)
    assert listed.status == "indexed" and listed.reason.startswith("Page 2 does not say")
    assert luna.notes.folders.files(skipped=True) == [listed]


def test_reading_pauses_between_pages(tmp_path):
    pauses = []
    read(write_pdf(tmp_path / "a.pdf", "One page.", "Two pages."), lambda: pauses.append(1))
    assert len(pauses) == 2


@pytest.mark.parametrize(
    ("note", "asked"),
    [
        ("กุญแจสำรองอยู่ใต้กระถางต้นไม้สีฟ้า", "กระถาง"),
        ("ຂ້ອຍມັກກິນເຂົ້າໜຽວ", "ກິນເຂົ້າ"),
        ("ខ្ញុំរស់នៅភ្នំពេញ", "ភ្នំពេញ"),
        ("زرت أحمد في الإسكندرية", "احمد"),
        ("زرت أحمد في الإسكندرية", "الاسكندريه"),
        ("کتاب علی روی میز است", "علي"),
        ("Ο ΟΔΥΣΣΕΑΣ ήρθε", "Οδυσσέας"),
        ("Ёлка стоит в гараже", "елка"),
        ("Die Straße ist gesperrt", "STRASSE"),
        ("İzmir ve Işık", "isik"),
        ("Jedziemy do Łodzi", "lodzi"),
        ("رقم الشقة ٤٧١", "471"),
    ],
)
def test_a_word_is_found_in_any_script_however_it_is_typed(house, tmp_path, note, asked):
    luna = house.device("Pixel")  # which has no embedder
    (folder := tmp_path / "notes").mkdir()
    (folder / "a.md").write_text(note, encoding="utf-8")
    (folder / "b.md").write_text("วันนี้อากาศดีมาก. كان الطقس جميلا. Nothing here.", encoding="utf-8")
    luna.notes.add(folder)
    assert [each.text for each in luna.notes.search(asked)] == [note]
