import pytest

from engine import Token
from engine.review.confidence import likely_right, likely_wrong
from engine.review.whole_words import weakest_in, whole_words
from engine.types import answer_span


@pytest.mark.parametrize(
    ("tokens", "words"),
    [
        ("By| Sch|war|zen|berg|,| in| |18|54|.", "By| Schwarzenberg|,| in| |1854|."),
        ("It| isn|'t| 1|,|200|.|50| or| well|-|known|.\n", "It| isn't| 1,200.50| or| well-known|.\n"),
        ("東京|は|大きい| नम|स्|ते", "東京|は|大きい| नमस्ते"),
        ("", ""),
    ],
)
def test_tokens_join_into_whole_words(tokens, words):
    found = whole_words([Token(each, 0.5) for each in tokens.split("|") if each])
    assert "|".join(each.text for each in found) == words


def test_a_word_is_as_sure_as_its_weakest_token():
    words = whole_words(
        [Token("The", 0.1), Token(" Sch", 0.7), Token("war", 0.2), Token("z", 1), Token("!", 0)]
    )
    found = words[weakest_in(words, 4, 11)]
    assert (found.text, found.stem, found.token, found.weakest.p) == (" Schwarz", " Sch", 2, 0.2)


def test_the_answer_is_found_before_a_hedge_that_quotes_it():
    assert answer_span("1854\n\nI'm not sure about “1854”.", "1854 ") == (0, 4)
    assert answer_span("I was wrong. 1854", "1854") == (13, 17)


@pytest.mark.parametrize(("risk", "rough", "right", "wrong"), [(0, False, 99, 1), (0.64, True, 40, 60)])
def test_both_sides_of_a_risk_add_up(risk, rough, right, wrong):
    assert f"{right}%" in likely_right(risk, rough=rough) and f"{wrong}%" in likely_wrong(risk, rough=rough)
