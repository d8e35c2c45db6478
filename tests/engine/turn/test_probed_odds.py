"""A probe for each word shifts the odds of what a message needs."""

import base64

import pytest

from engine.prompt.needs import Need, in_doubt
from engine.prompt.probed_odds import joined, probed_odds
from engine.prompt.questions import question
from engine.review.fit import shipped_fit
from engine.types import Probe

PROBES = {"alert": Probe((3,), "AAE=", 0), "move": Probe((3,), "AgM=", 1)}
ODDS = {"alert": 0.6, "danger": 0.1, "lights_on": 0.3}


def test_the_shipped_probes_are_for_the_question_as_it_is_worded_and_leave_danger_alone():
    asked = question("needs")
    assert set(shipped_fit("smollm3-3b").word_probes(asked.fingerprint)) == set(asked.words) - {"danger"}


def test_a_word_that_the_model_never_thought_of_can_win_but_takes_nothing_from_one_with_no_probe():
    found = probed_odds(ODDS, PROBES, [-3, 5])
    assert found["move"] > 0.55 and found["alert"] + found["move"] == pytest.approx(0.6)
    assert (found["danger"], found["lights_on"]) == (0.1, 0.3)
    assert probed_odds(ODDS, PROBES, [0, -1])["alert"] > 0.55


@pytest.mark.parametrize("readings", [(), (9,), (1, 2, 3)])
def test_the_word_stands_if_the_model_gave_no_reading_for_each_probe(readings):
    assert probed_odds(ODDS, PROBES, readings) == ODDS


@pytest.mark.parametrize(("readings", "asked_again"), [((9, -9), False), ((0, 1), True), ((), True)])
def test_a_request_is_questioned_unless_the_probes_are_sure_of_it(readings, asked_again):
    odds = probed_odds({"alert": 0.995, "move": 0.005}, PROBES, readings)
    assert odds["alert"] > 0.6 and in_doubt(Need("alert", ("set_reminder",), odds)) is asked_again


def test_probes_are_joined_in_their_order():
    assert base64.b64decode(joined(*PROBES.values()).weights) == bytes(range(4)) and joined() == Probe()
