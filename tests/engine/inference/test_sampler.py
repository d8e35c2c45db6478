from collections import Counter

import numpy as np
import pytest

from engine.errors import ModelError
from engine.inference.sampler import Distribution, Sampler, best
from engine.inference.seam import Sampling

P = [0.1, 0.5, 0.02, 0.3, 0.08]
LOGITS = np.log(np.array(P, np.float32)) + 7
OFF = {"temperature": 1, "top_k": 0, "top_p": 1, "min_p": 0, "seed": 0}


def drawn(**changes):
    sampler = Sampler(Sampling(**OFF | changes))
    return Counter(sampler.choose(LOGITS) for _ in range(3000))


def test_with_no_filters_it_draws_from_the_softmax():
    counts = drawn()
    assert [counts[token] / 3000 for token in range(5)] == pytest.approx(P, abs=0.03)


@pytest.mark.parametrize(
    ("changes", "kept"),
    [
        ({"top_k": 3}, {0, 1, 3}),
        ({"top_p": 0.7}, {1, 3}),
        ({"min_p": 0.1}, {0, 1, 3, 4}),
        ({"temperature": 0}, {1}),
    ],
)
def test_each_filter_keeps_what_it_should(changes, kept):
    assert set(drawn(**changes)) == kept


@pytest.mark.parametrize(
    "penalty", [{"repeat_penalty": 1.3}, {"presence_penalty": 1}, {"frequency_penalty": 1}]
)
def test_penalties_turn_her_from_what_she_has_said(penalty):
    sampler = Sampler(Sampling(0, **penalty))
    sampler.accept(1)
    assert sampler.choose(LOGITS) == 3


def test_the_distribution_is_the_raw_softmax():
    raw = Distribution(LOGITS)
    assert [raw.p(token) for token in range(5)] == pytest.approx(P, rel=1e-5)
    assert raw.runners_up(3) == [1, 0, 4, 2]


def test_damaged_weights_are_named():
    with pytest.raises(ModelError, match="damaged"):
        Distribution(np.array([1, np.nan], np.float32))


@pytest.mark.parametrize("count", [0, 1, 40, 1024, 3000])
def test_the_quick_search_finds_what_a_sort_does(count):
    logits = np.random.default_rng(0).standard_normal(50_001, np.float32).round(2)
    logits[-1] = 9
    assert best(logits, count).tolist() == np.argsort(-logits, kind="stable")[: count or None].tolist()
