import json

import pytest

from engine import Alternative, Companion, Token
from tests.benchmarks.chats import NOW, fill, stores
from tests.conftest import provided
from tests.recorded.conversation import QUESTIONS, STEPS, converse


def test_the_3bs_recorded_steps_give_a_good_conversation(installed, scripted):
    """Its words go through its own template and the real decode loop, on a twin."""
    steps = json.loads(STEPS.read_text(encoding="utf-8"))

    def next_of(name):
        (first, p), *others = steps[name].pop(0).items()
        return Token(first, p, tuple(Alternative(*each) for each in others))

    words = {name: lambda _, name=name: next_of(name) for name in QUESTIONS}
    words["wanted"] = "yes"  # the 3B's probes spare it this question, and a twin has none
    model = scripted("smollm3", *steps["written"], parameters=3 * 10**9, **words)
    with Companion(clock=lambda: NOW, load=lambda *_: model.lent()) as luna:
        fill(luna)
        converse(luna)
    assert len(model.requests) == len(steps["written"]) and not any(steps[name] for name in QUESTIONS)


@pytest.mark.thorough
def test_the_3b_holds_that_conversation_live(monkeypatch):
    monkeypatch.setenv("LUNA_MODELS", str(provided("LUNA_TEST_LARGE")))
    with stores("smollm3-3b") as opened, opened(0) as luna:
        assert converse(luna)[0].model == "smollm3-3b"
