from dataclasses import replace

import pytest

from engine import ModelError
from engine.inference.seam import Abilities, ToolCall
from engine.intents.intent import Outcome
from engine.models.profile import Profile
from engine.runtime.policy import policy_for
from engine.turn.checks.verdict import Accept, Annotate, Replace, Retry

ASK = "Why is the sea salty?"


def failing(error):
    def check(*_):
        raise error

    return check


@pytest.mark.parametrize(
    ("check", "reply"),
    [
        (lambda draft, _: Accept(), "Rocks."),
        (lambda draft, _: Annotate(closing="Ask me more."), "Rocks.\n\nAsk me more."),
        (lambda draft, _: Retry("repeating", "Be longer.", draft.briefing), "Rivers wash it in."),
        (lambda draft, _: Replace(replace(draft, outcome=Outcome("Pass."))), "Pass."),
        (failing(ModelError("It broke.")), "Rocks."),
        (failing(KeyError("a fault")), "Rocks."),
    ],
)
def test_what_each_verdict_does_to_the_reply(talk_with, check, reply):
    talk = talk_with("Rocks.", "Rivers wash it in.")
    talk.luna._turns.pipeline.checks.append(check)
    turn = talk(ASK)
    retried = len(talk.model.requests) == 2
    assert turn.reply == reply and [each.text for each in turn.drafts] == ["Rocks."] * retried
    assert talk.model.requests[-1].messages[-1].text.endswith("Be longer." if retried else ASK)


def test_the_steps_make_the_next_prompt_and_the_record(talk_with):
    talk = talk_with(ToolCall("calculate", {"expression": "6*7"}), "It is 42.")
    turn = talk("Ponder the answer to everything")
    assert [(each.role, each.text) for each in talk.model.requests[1].messages[-2:]] == [
        ("assistant", ""),
        ("tool", "42"),
    ]
    assert [each.then for each in turn.rounds] == ["calculate", "answer"] and turn.tools[0].result == "42"


@pytest.mark.parametrize(
    ("parameters", "capable", "tools", "brief"),
    [
        (135_000_000, False, "needed", True),
        (800_000_000, False, "needed", False),
        (3 * 10**9, True, "needed", False),
        (9 * 10**9, True, "all", False),
        (None, True, "all", False),
    ],
)
def test_the_policy_follows_the_models_size(parameters, capable, tools, brief):
    policy = policy_for(Abilities(4096, False, True, True, 3, parameters), Profile())
    assert (policy.capable, policy.tools, policy.brief_prompt) == (capable, tools, brief)
