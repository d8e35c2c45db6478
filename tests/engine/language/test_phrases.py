"""Code speaks six languages, and knows which one it was spoken to in."""

from string import Formatter

import pytest

from engine.language import detect
from engine.language.phrases import language_of, phrase, phrases


def test_every_phrase_has_all_six_languages_and_the_same_placeholders():
    assert phrases()
    for key, translations in phrases().items():
        assert set(translations) == set(detect.LANGUAGES), key
        names = {
            frozenset(name for _, name, *_ in Formatter().parse(each) if name)
            for each in translations.values()
        }
        assert len(names) == 1, key


def test_a_list_is_as_long_in_each_language():
    for key in phrases().keys() - {"shows_doubt", "yes_words", "no_words"}:
        assert len({each.count("|") for each in phrases()[key].values()}) == 1, key


def test_another_language_gets_english():
    assert phrase("no_answer", "") == phrase("no_answer", "en") != phrase("no_answer", "fr")


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("rappelle moi demain", "fr"),
        ("¿Cuál es la capital de Perú?", "es"),
        ("ich will sterben", "de"),
        ("mi fa male il petto", "it"),
        ("Não consigo respirar", "pt"),
        ("Herinner me eraan om morgen de vuilnis buiten te zetten", ""),
        ("明天提醒我买牛奶", ""),
        ("Put this in English: Je ne peux pas venir demain, je suis malade et je reste chez moi", "en"),
        ('Que veut dire "what are you up to with all of these things" ?', "fr"),
    ],
)
def test_the_language_is_found(text, language):
    assert language_of(text) == language


@pytest.mark.parametrize(
    "text",
    ["ok thx", "remind me 6pm", "dentist tuesday", "José García", "Maria de los Angeles", "crème brûlée", ""],
)
def test_casual_english_and_names_never_load_the_detector(text, monkeypatch):
    monkeypatch.setattr(detect, "_detector", lambda: pytest.fail("loaded"))
    detect._detected.cache_clear()
    assert language_of(text) == "en"


def test_a_short_answer_keeps_the_language_of_the_exchange():
    asked = "Peux-tu me rappeler d'appeler maman ?"
    assert language_of("oui", "18h", asked) == "fr"
    assert language_of("what about tomorrow", asked) == "en"
