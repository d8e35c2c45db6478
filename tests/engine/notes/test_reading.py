import pytest

from engine import InputError
from engine.notes.document import PASSAGE, entries
from engine.notes.readers import MAX_TEXT, read
from engine.notes.secrets import MASK, masked
from tests.documents import write_docx, write_pdf

PLAIN = "The café costs €5 – “a fine price”.\nIt opens at 6½."


def passages(path):
    return entries(read(path), path.stem)


@pytest.mark.parametrize(
    "data",
    [
        *(PLAIN.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")),
        PLAIN.replace("\n", "\r\n").encode(),
        PLAIN.replace("\n", "\r").encode(),
        f"\x1b[32m{PLAIN}\x1b[0m".encode(),
        b"\0" + PLAIN.replace("costs", "co\0sts").encode() + b"\0" * 500,
        PLAIN.replace("fi", "\ufb01").replace("é", "e\u0301").replace("opens", "op\xadens").encode(),
    ],
)
def test_text_reads_the_same_however_it_was_saved(tmp_path, data):
    (path := tmp_path / "a.txt").write_bytes(data)
    assert [each.text for each in passages(path)] == [PLAIN]


def test_older_asian_encodings_are_detected(tmp_path):
    text = "会議は毎週火曜日の午後三時から東京の本社で行われます。資料は前日までに共有してください。"
    (path := tmp_path / "a.txt").write_bytes(text.encode("shift_jis"))
    assert passages(path)[0].text == text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Schlüssel liegt unter dem Blumentopf, Tür schließen."),
        ("cp1252", "Mañana reunión con José a las diez."),
        ("cp1250", "Klucz leży pod doniczką przy drzwiach."),
        ("cp1251", "Ключ лежит под горшком у двери."),
        ("cp1253", "Το κλειδί είναι κάτω από τη γλάστρα."),
        ("cp1254", "Anahtar kapının yanındaki saksının altında."),
        ("cp1255", "המפתח נמצא מתחת לעציץ ליד הדלת."),
        ("cp1256", "المفتاح تحت الأصيص بجانب الباب."),
        ("cp874", "กุญแจอยู่ใต้กระถางข้างประตู"),
        ("gbk", "钥匙在门口的花盆下面。"),
        ("big5", "鑰匙在門口的花盆下面。"),
        ("euc_kr", "열쇠는 문 옆 화분 밑에 있어요."),
    ],
)
def test_a_short_note_in_a_legacy_encoding_is_read(tmp_path, encoding, text):
    (path := tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert passages(path)[0].text == text


def test_markdown_keeps_its_steps_tables_and_code(tmp_path):
    (path := tmp_path / "a.md").write_text(
        "Title\n=====\n1. Boil\n2. Pour *slowly*\n\n| Tea | Cups |\n|---|---|\n| Green | 2 |\n\n"
        "> [!tip] Use ==soft== water &amp; a_b_c\n\n<!-- no -->\n```\n# kept\n```\n"
    )
    (only,) = passages(path)
    assert only.about == "a, Title" and only.text.splitlines() == [
        *("1. Boil", "2. Pour slowly", "| Tea | Cups |", "| Green | 2 |"),
        *("Use soft water & a_b_c", "# kept"),
    ]


def test_obsidians_markup_becomes_plain_words(tmp_path):
    (path := tmp_path / "Alien.md").write_text(
        '---\naliases: [Xenomorph film]\ndirector:\n  - "[[Ridley Scott]]"\nempty:\n---\n![[Movies.base]]\n'
        "## Plot\nThe **crew** of the [[Ships/Nostromo|ship]] meet a [guest](https://x.org/a_(b)). "
        "%%private%%\n"
        "```dataview\nLIST FROM x\n```\n"
    )
    assert [(each.about, each.text) for each in passages(path)] == [
        ("Alien, Xenomorph film", "director: Ridley Scott"),
        ("Alien, Xenomorph film, Plot", "The crew of the ship meet a guest."),
    ]


def test_pdf_word_and_web_pages_are_read(tmp_path):
    found = passages(write_pdf(tmp_path / "a.pdf", "First page.", "", "Third page.", password=""))
    assert [(each.page, each.text) for each in found] == [(1, "First page."), (3, "Third page.")]
    (only,) = passages(write_docx(tmp_path / "a.docx"))
    assert (only.about, only.text) == (
        "a, Tomatoes",
        "Sow them indoors in March.\n1. Fill the tray\n2. Water it\n| Variety | Sungold |",
    )
    (page := tmp_path / "a.html").write_bytes(
        b"<meta charset=windows-1252><title>Tea</title><script>no()</script>"
        b"<h2>Brewing</h2><p>Caf\xe9 <b>style</b>\n&amp; hot.<ol><li>Boil<li>Pour</ol>"
    )
    assert [(each.about, each.text) for each in passages(page)] == [
        ("a, Tea, Brewing", "Café style & hot.\n1. Boil\n2. Pour")
    ]


@pytest.mark.parametrize(
    ("name", "make", "reason"),
    [
        ("a.pdf", lambda path: write_pdf(path, "Some words.", password="x"), "locked"),
        ("a.pdf", lambda path: write_pdf(path, ""), "only images"),
        ("a.pdf", lambda path: path.write_bytes(b"%PDF-1.7 cut"), "damaged"),
        ("a.docx", lambda path: path.write_bytes(b"PK nonsense"), "damaged"),
        ("a.md", lambda path: path.write_bytes(bytes(range(256)) * 9), "not a text file"),
        ("a.md", lambda path: path.write_bytes(b"a" * (MAX_TEXT + 1)), "too big"),
        ("a.txt", lambda path: path.write_text("-----BEGIN RSA PRIVATE KEY-----\nabc"), "keys"),
        ("My passwords.md", lambda path: path.write_text("hello"), "keys"),
        ("a.txt", lambda path: path.write_text(r"{\rtf1\ansi Hello}"), "rich text"),
        ("keys.txt", lambda path: path.write_text("work f81d4fae7dec11d0"), "keys"),
        ("Secrets.md", lambda path: path.write_text("bank: correcthorse"), "keys"),
        ("a.html", lambda path: path.write_text("<div>" * 5000 + "Hello"), "nested too deeply"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, name, make, reason):
    make(tmp_path / name)
    with pytest.raises(InputError, match=reason):
        read(tmp_path / name)


def test_a_long_note_is_cut_between_sentences_and_loses_nothing(tmp_path):
    text = " ".join(f"Sentence number {number} is here." for number in range(200))
    (path := tmp_path / "a.txt").write_text(f"{text}\n\n{'x' * 2500}")
    found = [each.text for each in passages(path)]
    assert (
        max(map(len, found)) <= PASSAGE
        and " ".join(found).startswith(text)
        and "".join(found).count("x") == 2500
    )


@pytest.mark.parametrize(
    "form",
    [
        "password: {}",
        "**Wifi password:** {}",
        "Password for the router:\n{}",
        "The wifi password is {}.",
        'DB_PASSWORD="{}"',
        '{{"api_key": "{}"}}',
        "postgres://admin:{}@db.local/main",
        "Use sk-proj-{}abcdefgh1234 for that",
        "| Site | User | Password |\n|---|---|---|\n| shop | me | {} |",
        "before\n-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----",
    ],
)
def test_secrets_are_masked(tmp_path, form):
    (path := tmp_path / "a.md").write_text(form.format("Otter7Lamp"))
    result = " ".join(each.text for each in passages(path))
    assert "Otter7Lamp" not in result and MASK in result


def test_ordinary_words_and_numbers_are_not_masked():
    assert masked("Card 4111 1111 1111 1111") == f"Card {MASK}"
    for text in (
        "The password is stored in the safe.",
        "The secret is patience. The secret: use cold butter.",
        "Order 4111 1111 1111 1112 passed. Spin: 1200",
        "See https://example.org/a/AVeryLongArticleNameAboutOtters2024/index and commit "
        "3f2a9c1d3f2a9c1d3f2a9c1d3f2a9c1d",
    ):
        assert masked(text) == text
