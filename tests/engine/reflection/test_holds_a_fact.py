import pytest

from engine.language.statements import Statement
from engine.prompt.questions import question
from engine.reflection.holds_a_fact import holds_a_fact
from engine.reflection.proposed_facts import with_the_reaction
from engine.review.fit import shipped_fit


class Probed:
    def __init__(self, odds, chances):
        self.odds, self.chances = odds, chances

    def probed(self, _, text):
        return self.odds, self.chances.get(text)


@pytest.mark.parametrize("name", ["facts", "change"])
def test_the_shipped_probe_is_for_the_question_as_it_is_worded(name):
    """If not, fit it again: python -m tests.benchmarks.fit_facts"""
    assert shipped_fit("smollm3-3b").probe(question(name).fingerprint).layers


@pytest.mark.parametrize(
    ("word", "chance", "drafting", "found"),
    [
        ("pretend", 0.9, False, (True, True, True)),
        ("pretend", 0.9, True, (True, True, False)),
        ("nothing", 0.5, False, (True, True, False)),
        ("real", 0.1, False, (True, False, False)),
        ("real", 0.001, False, (False, False, False)),
        ("real", None, False, (True, True, True)),
        ("pretend", None, False, (False, False, False)),
    ],
)
def test_a_probe_outranks_the_word_but_a_possible_change_is_still_looked_at(word, chance, drafting, found):
    holds = holds_a_fact("said", "said", Probed({word: 1}, {"said": chance}), drafting=drafting)
    assert (holds.may_change, holds.likely, holds.sure) == found


def test_a_few_words_that_need_the_message_before_are_left_to_the_word():
    ask = Probed({"real": 1}, {"850": 0.01, "rent? 850": 0.01})
    assert holds_a_fact("850", "rent? 850", ask, drafting=False).sure


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("I don't like cake with figs", "no figs, they make my tongue swell"),
        ("Figs make my tongue swell", None),
    ],
)
def test_an_allergy_keeps_its_reaction(written, kept):
    said = Statement(written, "me", "allergy", "figs")
    assert with_the_reaction(said, "which cake? no figs, they make my tongue swell") == (kept or written)
