import numpy as np
import pytest

from engine.calibration.calibrate import questions
from engine.calibration.judging import is_right
from engine.calibration.regression import auroc, calibration_error, chance, fitted


@pytest.mark.parametrize(
    ("reply", "answer", "right"),
    [
        ("It reaches 300 Mbps.", "300 Mbit/s", True),
        ("It reaches 30 Mbps.", "300 Mbit/s", False),
        ("It was Gemini 11.", "Apollo 11", False),
        ("It was Christopher Lee.", "Christian Lee", False),
        ("It was Dvorak.", "Antonín Dvořák", True),
        ("It was Michael Douglas.", "Kirk Douglas", False),
        ("From the United Kingdom.", "United Kingdom of Great Britain", True),
        ("It has eight.", "8", True),
        ("It has 18.", "8", False),
        ("On the 3rd of June 1953.", "June 3, 1953", True),
        ("On June 9, 1953.", "June 3, 1953", False),
        ("That was in 1953.", "June 3, 1953", True),
        ("About 12,500 of them.", "12500", True),
        ("It is in Australia.", "Au", False),
        ("The tower is tall.", "tower", False),
    ],
)
def test_an_answer_counts_in_any_form(reply, answer, right):
    assert is_right(reply, "Tell me of the tower", [answer]) == right


def test_each_shipped_question_can_be_answered_rightly_and_wrongly():
    for each in questions():
        assert any(
            is_right(f"It is {answer}.", each["question"], each["answers"]) for answer in each["answers"]
        )
        assert not is_right(each["question"], each["question"], each["answers"])


def test_a_fit_recovers_true_odds_and_the_measures_tell_a_bad_one():
    random = np.random.default_rng(0)
    rows = np.column_stack([np.ones(4000), random.normal(size=4000)])
    wrong = random.random(4000) < chance(rows @ [0.5, 2])
    risks = chance(rows @ (weights := fitted(rows, wrong, np.zeros(2), np.ones(2))))
    assert weights == pytest.approx([0.5, 2], abs=0.15)
    assert calibration_error(risks, wrong) < 0.03 < 0.15 < calibration_error(risks**3, wrong)
    assert auroc(risks, wrong) > 0.8 > 0.2 > auroc(-risks, wrong) and auroc(risks, wrong | True) is None
