"""Drafts, midnight and late pins, on real tokens and a real cache."""

import pytest

from engine import Companion, Options
from engine.inference.loader import Loader
from tests.conftest import STARTER, Talk

ASK = "Tell me something surprising about the bees in my garden?"


def type_in(talk, text):
    for end in range(1, len(text) + 1):
        talk.luna.typing(talk.conversation, text=text[:end])
        if not text[end - 1].isalpha():
            talk.luna.settle()


@pytest.fixture
def greedy(talk):
    talk.luna.models.tune(talk.luna.models.find(STARTER), {"temperature": 0, "max_tokens": 3})
    talk.luna.facts.add("I keep bees in my garden")
    talk.luna.index.wait()
    return talk


def test_a_typed_message_is_read_before_it_is_sent_and_gets_the_same_prompt(greedy):
    shown = []
    pasted = Talk(greedy.luna)(ASK, on_prompt=shown.append, second_look=False)
    greedy.luna.conversations.erase(pasted.conversation)
    type_in(greedy, ASK)
    typed = greedy(ASK, on_prompt=shown.append, second_look=False)
    assert typed.facts == ("I keep bees in my garden",) and shown[0] == shown[1]
    assert typed.usage.prompt_tokens_read == 0 and typed.tokens[0].text == pasted.tokens[0].text
    type_in(greedy, "And why do wasps come to picnics so often")
    assert 0 < greedy("And why do wasps come to picnics so often").usage.prompt_tokens_read <= 8


def test_a_draft_that_is_not_sent_leaves_no_trace(greedy):
    luna = greedy.luna
    greedy("Why is the sea salty?")
    luna.settle()
    place = luna.place
    type_in(greedy, "My marzipan is hidden in the piano.")
    model = luna._runtime.loaded_model._loaded
    (piano, *_), held = model.prompter.vocabulary.continuation(" piano"), model.cache.tokens
    assert piano in held and luna.place == place
    luna.close()
    files = [each.read_bytes() for each in luna.paths.home.rglob("*") if each.is_file()]
    assert list(luna.paths.prompt_cache.glob("*.state"))
    assert not any(b"marzipan" in each or f" {piano},".encode() in each for each in files)


def test_it_rests_on_a_low_battery(greedy):
    greedy.luna.index.resting = lambda: True
    type_in(greedy, ASK)
    assert greedy(ASK, second_look=False).usage.prompt_tokens_read > 15


def test_a_model_server_is_never_shown_a_draft(talk_with):
    talk = talk_with(parameters=3 * 10**9)
    warmed = []
    talk.model.warm = lambda request, _: warmed.append(request)
    type_in(talk, ASK)
    assert warmed and not talk.model.requests and "bees" not in repr(warmed)


@pytest.fixture
def dated(installed, twin, clock):
    """Opens Luna on a hybrid with SmolLM3's template, which starts with the date. She takes it for a 1B."""

    def load(*wanted):
        paths = opened.luna.paths
        model = Loader(opened.luna.models, clock, paths.prompt_cache, paths.prefix_cache, lambda: 0)(*wanted)
        model.runtime.parameters = 10**9
        return model

    def opened():
        opened.luna = luna = Companion(clock=clock, load=load)
        changes = {"max_tokens": 3, "thinking_budget": 0, "tools": "off"}
        luna.models.tune(luna.models.use(twin("smollm3")), changes)
        for switch in ("noticing", "second_look", "grading"):
            luna.behaviour.set(switch, "off")
        return luna

    return opened


def test_her_instructions_survive_a_restart_a_new_chat_and_midnight(dated, clock):
    with dated() as luna:
        luna.facts.pin(luna.facts.add("I live in York").id)
        luna.read_prompts()
    clock.advance(days=1)
    with dated() as luna:
        shown = []
        usage = luna.send("Why is the sea salty?", options=Options(on_prompt=shown.append)).wait().usage
    assert usage.prompt_tokens_read < 20 < 100 < usage.prompt_tokens and "March 2027" in shown[0]


def test_a_fact_pinned_in_a_chat_costs_only_the_last_turn_and_goes_when_unpinned(talk_with):
    talk = talk_with(*["I see."] * 6, parameters=10**9, calls_tools=False)
    talk.luna.behaviour.set("grading", "off")
    facts, requests = talk.luna.facts, talk.model.requests
    facts.pin(facts.add("I live in York").id)
    talk("Why is the sea salty?")
    talk("Why is the sky blue?")
    late = facts.pin(facts.add("I am allergic to figs").id)
    talk("Why is grass green?")
    talk("Why is snow white?")
    second, third, fourth = (each.messages for each in requests[1:])
    assert third[:3] == second[:3] and "figs" in third[3].text and fourth[:5] == third[:5]
    assert (
        "figs" in Talk(talk.luna)("Why is coal black?").facts[-1] and "figs" in requests[-1].messages[0].text
    )
    facts.pin(late.id, False)
    talk("Why is milk white?")
    assert "figs" not in talk.model.prompt_text(requests[-1]) and "York" in requests[-1].messages[0].text


def test_a_draft_is_dropped_when_another_chat_is_opened(greedy):
    greedy("Why is the sea salty?")
    type_in(greedy, "My marzipan is in the piano.")
    greedy.luna.prepare(None)
    greedy.luna.settle()
    model = greedy.luna._runtime.loaded_model._loaded
    assert model.prompter.vocabulary.continuation(" piano")[0] not in model.cache.tokens


def test_the_side_prompts_are_read_ahead_for_a_guest_too(talk_with):
    talk, warmed = talk_with(parameters=3 * 10**9), []
    talk.model.warm = lambda request, _: warmed.append(request)
    for luna, calls in ((talk.luna, 1), (talk.luna.guest(), 0)):
        warmed.clear()
        luna.read_prompts()
        assert sum(each.idle for each in warmed) == 8 + calls == 8 + sum(bool(each.tools) for each in warmed)
    luna.close()
