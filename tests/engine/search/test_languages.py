import json
import shutil

import pytest

from engine import Companion
from engine.inference.unigram import Unigram
from engine.language.words import stems
from engine.models.header import PIECE_SCORES, PIECES, read_header

MULTILINGUAL = "paraphrase-multilingual-minilm-l12-v2.gguf"
NOTES = {
    "a.md": "La chaudière doit être révisée chaque année en octobre, par le plombier de la rue Verte.",
    "b.md": "Der Ersatzschlüssel für das Haus liegt unter dem blauen Blumentopf im Garten.",
    "c.md": "The car insurance is renewed every March, and costs 420 pounds.",
    "d.md": "奶奶的生日是六月三日，她最喜欢的花是百合。",
}


def add_notes(luna, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    for name, text in NOTES.items():
        (folder / name).write_text(text, encoding="utf-8")
    luna.notes.add(folder)


def attached(luna, text):
    return [each.name for each in luna.notes.bearing_on(text)]


def test_the_tokenizer_gives_its_makers_tokens(starter):
    values = read_header(starter.with_name(MULTILINGUAL), long_arrays=True).values
    tokens = Unigram(values[PIECES], values[PIECE_SCORES]).tokens
    expected = [0, 821, 25, 508, 51, 120074, 4, 6, 104058, 79608, 27306, 2]  # from Hugging Face's tokenizers
    assert tokens("J'ai  un chien,\n我有一只狗", 99) == expected
    assert tokens("J'ai un chien", 4) == [*expected[:3], 2]
    assert tokens(" ", 9) == [0, 2] and tokens("</s> \ud800 \U0010ffff", 99).count(2) == 1
    assert values[PIECES].index("中") not in tokens("Oscar-Nominierte", 99)


def test_an_arabic_word_is_the_same_with_its_article():
    assert stems("والمفتاح للبيت") == stems("مفتاح البيت") != stems("مفتاح")


def test_a_note_joins_a_question_in_any_language_and_no_other_message(luna, tmp_path):
    add_notes(luna, tmp_path)
    for question, name in {
        "When does the boiler have to be serviced?": "a.md",
        "Wo liegt der Ersatzschlüssel?": "b.md",
        "¿Cuánto cuesta el seguro del coche?": "c.md",
        "When is the car insurance renewed?": "c.md",
        "Когда у бабушки день рождения?": "d.md",
    }.items():
        assert attached(luna, question) == [name] and luna.notes.search(question)[0].name == name
    for other in (
        "Wie ist das Wetter im Süden?",
        "Quelle est la capitale de la Chine ?",
        "Who wrote Hamlet?",
    ):
        assert attached(luna, other) == luna.notes.search(other) == []


def test_english_alone_never_loads_it_and_the_first_other_question_is_answered(luna):
    for fact in ("My dog is called Biscuit", "I play the cello", "My sister is a nurse"):
        luna.facts.add(fact)
    luna.index.wait()
    assert luna.facts.search("a musical instrument") and not luna._runtime.multilingual._loaded
    recalled = luna.facts.finder.bearing_on
    assert [each.text for each in recalled("Wie heißt mein Hund?")] == ["My dog is called Biscuit"]
    assert recalled("Pourquoi le ciel est-il bleu ?") == []


def test_a_chat_is_found_from_another_language_until_it_is_erased(luna, tmp_path):
    said = ["Ich habe mir gestern beim Skifahren das Bein gebrochen.", "We are painting the kitchen green."]
    lines = [json.dumps({"conversation": text, "role": "user", "text": text}) for text in said]
    (path := tmp_path / "chats.jsonl").write_text("\n".join(lines), encoding="utf-8")
    luna.transfer.import_file(path)
    luna.index.wait()
    for question, text in zip(
        ["How did I break my leg?", "De quelle couleur est la cuisine ?"], said, strict=True
    ):
        (hit,) = luna.archive.search(question)
        assert hit.message.text == text and hit.cover > 0.25
        luna.conversations.erase(hit.message.conversation)
    for table in ("embedder_tokens", "multilingual_tokens", "multilingual_vector"):
        assert luna._data.index.db.sql(f"SELECT n FROM {table}") == []


@pytest.mark.parametrize("lacking", ["missing", "cut short"])
def test_keywords_work_without_it_and_meaning_once_it_comes(installed, tmp_path, lacking):
    real = (model := installed / MULTILINGUAL).resolve()
    model.unlink()
    if lacking == "cut short":
        with real.open("rb") as file:
            model.write_bytes(file.read(9_000_000))
    with Companion() as luna:
        add_notes(luna, tmp_path)
        assert [each.role for each in luna.models.missing()] == ["multilingual"]
        assert luna.notes.search("chaudière")[0].name == "a.md"
        assert attached(luna, "When is the car insurance renewed?") == ["c.md"]
        assert attached(luna, "When is grandma's birthday?") == []
        model.unlink(missing_ok=True)
        model.symlink_to(real)
        luna.index.wait()
        assert attached(luna, "When is grandma's birthday?") == ["d.md"]
        luna.models.use(shutil.copy(installed / "all-minilm-l6-v2.gguf", tmp_path / "own.gguf"))
        luna.index.wait()
        assert attached(luna, "When is grandma's birthday?") == []  # the user's own replaces both
