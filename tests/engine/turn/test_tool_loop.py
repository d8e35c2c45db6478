"""Tool calls, in each family's own format, through the real decode loop."""

import threading
from dataclasses import replace
from typing import Annotated, Literal

import pytest

from engine import Alternative, InputError, Options, Token
from engine.inference.seam import Called, ChatMessage, Request, Sampling, ToolSpec
from engine.review.promises import announced_step
from engine.tools.tool import tool
from engine.turn.tool_loop import MAX_ROUNDS
from tests.scripted import answer, call

NOTHING_DONE = "I haven't saved, set or changed anything. Would you like me to?"
CALLING = ["smollm3", "qwen3.5", "qwen3", "qwen2.5", "gemma4", "llama3.2"]
QUESTION = "Help me with my plans."


@pytest.mark.parametrize("letters", [False, True])
@pytest.mark.parametrize("family", CALLING)
def test_each_family_calls_a_tool_and_reads_its_result(talk_to, family, letters):
    arguments = {"text": 'buy "tea" <3 茶', "when": "tomorrow at 5pm"}
    talk = talk_to(
        family, call(family, "set_reminder", **arguments), answer(family, "It is set."), letters=letters
    )
    turn = talk(QUESTION)
    assert [(use.name, use.arguments, use.status) for use in turn.tools] == [
        ("set_reminder", arguments, "done")
    ]
    assert ([each.then for each in turn.rounds], turn.reply) == (["set_reminder", "answer"], "It is set.")
    assert talk.luna.reminders.open()[0].text == arguments["text"] and "17:00" in turn.actions[0].text
    first, second = talk.model.requests
    assert "Thursday 11 March, at 17:00" in talk.model.prompt_text(second)
    assert first.tools == second.tools and "calculate" in talk.model.prompt_text(first)


PICK = ToolSpec(
    "pick",
    "Pick.",
    {
        "type": "object",
        "properties": {"size": {"type": "string", "enum": ["big", "small"]}, "count": {"type": "integer"}},
        "required": ["size", "count"],
    },
)


@pytest.mark.parametrize(
    "wrong", [{"size": "huge", "count": 2}, {"count": 2}, {"size": "big", "count": "many"}, {"colour": "red"}]
)
@pytest.mark.parametrize("family", CALLING)
def test_the_grammar_holds_a_call_that_strays_to_its_schema(scripted, family, wrong):
    model = scripted(family, call(family, "pick", **wrong))
    request = Request((ChatMessage("user", "Go"),), (PICK,), sampling=Sampling(seed=1), max_tokens=250)
    made = next(
        event.call for event in model.generate(request, threading.Event()) if isinstance(event, Called)
    )
    assert (made.name, made.error, sorted(made.arguments)) == ("pick", None, ["count", "size"])
    assert made.arguments["size"] in ("big", "small") and type(made.arguments["count"]) is int


@pytest.mark.parametrize("family", ["gemma2", "r1"])
def test_a_template_with_no_tools_is_shown_none(talk_to, family):
    talk = talk_to(family, "I'll use calculate now.")
    assert talk(QUESTION).tools == () and talk.model.requests[0].tools == ()


def test_json_that_calls_nothing_is_an_answer(talk_to):
    calling = '{"name": "calculate", "parameters": {"expression": "1+2"}}'
    turn = talk_to("llama3.2", calling, '{"name": "Bo", "age": 3}')(QUESTION)
    assert turn.reply == '{"name": "Bo", "age": 3}' and [use.result for use in turn.tools] == ["3"]


def test_bad_arguments_go_back_to_the_model(talk_to):
    calls = [call("qwen3", "get_datetime", when=when) for when in ("whenever", "45 days from today")]
    talk = talk_to("qwen3", *calls, "Saturday.")
    bad, good = talk(QUESTION).tools
    assert (bad.status, good.result) == ("failed", "Saturday 24 April 2027, in 45 days")
    assert "can't read “whenever”" in talk.model.prompt_text(talk.model.requests[1])


def test_rounds_are_bounded_and_an_action_is_not_repeated(talk_to):
    talk = talk_to("llama3.2", *[call("llama3.2", "set_reminder", text="go", when="in 5 minutes")] * 20)
    turn = talk(QUESTION)
    assert len(talk.model.requests) == MAX_ROUNDS + 1 and "never got to an answer" in turn.reply
    assert [use.status for use in turn.tools].count("done") == len(turn.actions) == 1


@pytest.mark.parametrize(
    "said",
    ["fancy a game?", "I have 3 boxes with 4 pens each. How many pens do I have?", "write a timer in Python"],
)
def test_small_talk_word_problems_and_code_cannot_become_a_search(talk_to, said):
    talk = talk_to("llama3.2", call("llama3.2", "web_search", query="games"), "Well.")
    talk.luna.tools.web.use("http://127.0.0.1:1")  # never reached: nobody is there to approve
    (use,) = talk(said).tools
    assert "not for this message" in use.result


@pytest.mark.parametrize("family", CALLING)
def test_an_announced_step_is_pointed_out_once_and_runs(talk_to, family):
    promise = answer(family, "Good idea. I'll check your reminders now.")
    talk = talk_to(family, promise, call(family, "list_reminders"), answer(family, "Let me calculate that."))
    turn = talk(QUESTION)
    assert [each.then for each in turn.rounds] == ["nudge", "list_reminders", "answer"]
    assert "did not take it" in talk.model.prompt_text(talk.model.requests[1])


def test_a_nudge_never_takes_an_action_that_was_not_asked_for(talk_to):
    talk = talk_to("qwen2.5", "That is a full week. I'll set a reminder.", needs="chat")
    turn = talk(QUESTION)
    assert not talk.luna.reminders.open() and turn.reply == f"That is a full week.\n\n{NOTHING_DONE}"


def test_a_nudge_takes_the_action_that_was_asked_for(talk_to):
    made = call("qwen2.5", "set_reminder", text="go", when="in 5 minutes")
    assert talk_to("qwen2.5", "I'll set a reminder.", made, "Done.", needs="alert")(QUESTION).actions


def test_an_answer_stands_when_a_needless_call_follows_it(talk_to):
    talk = talk_to(
        "qwen2.5", "It has eight legs." + call("qwen2.5", "calculate", expression="8"), needs="general"
    )
    turn = talk("How many legs does a spider have?")
    assert (turn.reply, turn.tools) == ("It has eight legs.", ())


def test_the_step_runs_even_if_she_would_only_announce_it_again(talk_to):
    talk = talk_to("qwen2.5", *["I'll check your reminders."] * 2, "None.")
    assert [use.name for use in talk(QUESTION).tools] == ["list_reminders"]


@pytest.mark.parametrize(
    ("reply", "step"),
    [
        ("I'll open that file and mend it.", "read_file"),
        ("Let me look at notes.txt. One moment.", "read_file"),
        ("I'm going to search the web for that:", "web_search"),
        ("Shall I open that file?", None),
        ("If you like, I'll open that file.", None),
        ("I opened that file.", None),
        ("Let me look at the file. It says that the port is 80.", None),
        ("I'll set a reminder.", None),
    ],
)
def test_only_a_closing_promise_of_a_tool_on_offer_counts(reply, step):
    assert announced_step(reply, ["read_file", "edit_file", "web_search"]) == step


def test_going_on_from_a_runner_up_runs_no_tool_again(talk_to):
    talk = talk_to(
        "qwen2.5", call("qwen2.5", "set_reminder", text="go", when="in 5 minutes"), "Done.", " it."
    )
    turn = talk(QUESTION)
    luna = talk.luna
    said = luna.conversations.message(luna.conversations.message(turn.id).parent)
    tokens = (Token("Done", 0.5, (Alternative("Set", 0.4),)),)
    doubtful = luna.history.record(said, replace(turn, id="doubtful", tokens=tokens))
    again = luna.continue_from(doubtful.id, 0, 0, Options()).wait()
    assert (again.reply, again.tools, len(luna.reminders.open())) == ("Set it.", turn.tools, 1)
    assert "I'll remind you" in talk.model.prompt_text(talk.model.requests[-1])


def test_a_schema_is_derived_and_enforced():
    def brew(_, tea: Annotated[Literal["green", "black"], "which"], cups: int = 1) -> str:
        """Make tea."""
        return f"{cups} {tea}"

    made = tool(brew)
    properties = {
        "tea": {"type": "string", "enum": ["green", "black"], "description": "which"},
        "cups": {"type": "integer"},
    }
    assert made.spec == ToolSpec(
        "brew", "Make tea.", {"type": "object", "properties": properties, "required": ["tea"]}
    )
    assert made.run(None, {"tea": "green"}) == "1 green"
    for wrong, cause in [
        ({}, "missing"),
        ({"tea": "red"}, "one of"),
        ({"tea": "green", "cups": True}, "integer"),
        ({"milk": 1}, "no argument"),
    ]:
        with pytest.raises(InputError, match=cause):
            made.run(None, wrong)
