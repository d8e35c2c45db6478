from types import SimpleNamespace

import pytest

from engine.reflection.read_message import fate_of, read_message

SAID = "is a short nap ok? i swim every weekday"


class Asked:
    """A model whose probe sees a fact, and which then writes out only the question."""

    def __init__(self, whole):
        self.whole = whole

    def probed(self, question, text):
        return {"real": 1}, 0.99

    def lines(self, *_):
        return ["A short nap is ok | me | nap | short"]

    def odds(self, question, text):
        return self.whole if text == SAID else {"passing": 1}


@pytest.mark.parametrize(
    ("whole", "suggested"),
    [
        ({"lasting": 0.9, "passing": 0.1}, [(SAID, "")]),
        ({"medicine": 0.8, "passing": 0.2}, [(SAID, "medicine")]),
        ({"lasting": 0.5, "passing": 0.5}, []),
    ],
)
def test_a_fact_that_the_writing_missed_is_suggested_in_the_users_words(whole, suggested):
    finder = SimpleNamespace(near=lambda *_: [], nearest=lambda _: [])
    found = read_message(SimpleNamespace(text=SAID), "", finder, Asked(whole), drafting=False).found
    assert [(each.text, each.attribute) for each in found] == suggested
    assert not any(each.sure for each in found)


@pytest.mark.parametrize(
    ("word", "probe", "fate"), [(0.6, 0.02, "stands"), (0.1, 0.8, "doubted"), (0.1, 0.99, "outdated")]
)
def test_a_probe_overrules_the_models_word_on_whether_a_fact_is_outdated(word, probe, fate):
    ask = SimpleNamespace(probed=lambda *_: ({"outdated": word}, probe))
    assert fate_of(SimpleNamespace(text="I'm Wren"), SimpleNamespace(text="I'm a nurse"), ask) == fate
