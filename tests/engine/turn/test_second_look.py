import pytest

from engine import Checking, Companion
from engine.inference.seam import ToolCall

ASK = "Which city is the capital there?"
SHAKY = "It is« Sydney Town»."


@pytest.fixture(autouse=True)
def voting(installed):
    with Companion() as luna:
        luna.behaviour.set("second_look", "vote")


def test_a_confident_reply_pays_for_nothing(talk_with):
    talk = talk_with("It is Canberra.")
    turn = talk(ASK)
    assert (turn.hedged, turn.attempts, turn.flags, len(talk.model.requests)) == (False, (), (), 1)
    assert turn.factual and turn.risk < 0.4


def test_hers_stays_when_either_backs_it(talk_with):
    talk = talk_with(SHAKY, "It is Perth.", "That is Sydney Town.")
    turn = talk(ASK)
    first, again = talk.model.requests
    assert again.answers == 2 and again.messages == first.messages
    assert turn.second_look == "backed" and turn.reply.startswith("It is Sydney Town.")
    assert [(each.claim, each.stood) for each in turn.attempts] == [
        ("Sydney Town", True),
        ("Perth", False),
        ("Sydney Town", False),
    ]


def test_two_against_her_correct_her_and_only_theirs_enters_the_history(talk_with):
    talk = talk_with(SHAKY, "It is Canberra.", "That is Canberra.", "Good.")
    turn = talk(ASK)
    assert turn.reply.startswith("It is Sydney Town.\n\nI'm correcting myself: ") and not turn.hedged
    assert "Canberra" in "".join(token.text for token in turn.tokens) and len(turn.attempts) == 3
    talk("Tell me more about it.")
    assert "Sydney" not in talk.model.prompt_text(talk.model.requests[-1])
    with Companion() as again:
        assert again.history.turn(turn.id) == turn


def test_when_all_differ_she_hedges_in_one_line(talk_with):
    turn = talk_with(SHAKY, "It is Perth.", "It is Hobart.")(ASK)
    assert turn.reply == "It is Sydney Town.\n\nI'm not sure about “Sydney Town”, so please check it."
    assert (turn.second_look, turn.hedged) == ("split", True) and turn.flags[0]["name"] == "low_confidence"


@pytest.mark.parametrize(
    ("tool", "arguments", "checked"), [("get_datetime", {}, True), ("web_search", {"query": "it"}, False)]
)
def test_when_they_reach_for_a_tool_she_checks_with_the_usual_approval(talk_with, tool, arguments, checked):
    talk = talk_with(
        "It is« Sydney Town»" + ", and so on" * 3,
        ToolCall(tool, arguments),
        "Hm.",
        "It is Canberra.",
    )
    talk.luna.tools.web.use("http://127.0.0.1:1")  # never reached: nobody is there to approve
    turn = talk(ASK)
    assert [(use.name, use.status) for use in turn.tools] == [(tool, "done" if checked else "refused")]
    assert ("let me check.\n\nIt is Canberra." in turn.reply, turn.hedged) == (checked, not checked)


def test_a_turn_with_a_tool_is_neither_repeated_nor_hedged(talk_with):
    talk = talk_with(ToolCall("get_datetime", {}), SHAKY)
    assert not talk(ASK).hedged and len(talk.model.requests) == 2


@pytest.mark.parametrize(
    "said",
    [
        "hello",
        "what kind of pets do you have at home?",
        "Write a poem about a city",
        pytest.param("Some background. " * 150 + "Now write a story about it.", id="after a long paste"),
        "write a timer in Python",
    ],
)
def test_small_talk_creative_writing_and_code_are_never_hedged(talk_with, said):
    turn = talk_with(SHAKY)(said)
    assert (turn.hedged, turn.attempts) == (False, ())


def test_a_question_put_politely_is_still_hedged(talk_with):
    assert talk_with(SHAKY)("Do you know which city is the capital?", second_look=False).hedged


@pytest.mark.parametrize("reply", ["Maybe« Sydney Town».", "Sorry, I« can't assist you» with that."])
def test_she_hedges_neither_twice_nor_a_refusal(talk_with, reply):
    assert not talk_with(reply)(ASK, second_look=False).hedged


@pytest.mark.parametrize("opening", ["Don't", "Isn’t", "Shouldn't"])
def test_a_contraction_is_no_name_to_doubt(talk_with, opening):
    talk = talk_with(f"«{opening} fret about» it.")
    assert not talk("My sourdough keeps going flat", second_look=False).hedged


def test_a_name_that_the_limit_cut_short_is_not_quoted(talk_with):
    whole = talk_with("It is« Wollongong Town».")(ASK, second_look=False)
    cut = talk_with("It is« Wollongong Town».")(ASK, second_look=False, max_tokens=len(whole.tokens) - 2)
    assert "about “Wollongong Town”" in whole.reply
    assert cut.finish == "length" and cut.reply.endswith("I'm not sure about this, so please check it.")


def test_she_does_not_ask_the_user_to_check_their_own_fact(talk_with):
    talk = talk_with("In« Port Talbot» it opens at« 7».")
    talk.luna.facts.pin(talk.luna.facts.add("I live in Port Talbot").id)
    turn = talk("When does the pool open?", second_look=False)
    assert turn.reply.endswith("I'm not sure about “7”, so please check it.")


@pytest.mark.parametrize(
    ("mode", "reply", "hedged"),
    [("off", SHAKY, False), ("fixed", SHAKY, False), ("fixed", "«It is Sydney Town».", True)],
)
def test_the_other_hedging_rules(talk_with, mode, reply, hedged):
    talk = talk_with(reply)
    talk.luna.behaviour.set("hedging", mode)
    assert talk(ASK, second_look=False).hedged == hedged


def test_thinking_again_uses_a_larger_budget(talk_to):
    talk = talk_to("qwen3.5", f"Hm.\n</think>\n\n{SHAKY}", "Longer.\n</think>\n\nIt is Canberra.")
    talk.luna.behaviour.set("second_look", "rethink")
    turn = talk(ASK)
    first, again = talk.model.requests
    assert again.thinking_budget > first.thinking_budget and turn.second_look == "corrected"
    assert [each.thinking for each in turn.attempts] == ["Hm.", "Longer."] and turn.hedged and turn.rough


def test_a_worked_problem_gets_the_vote_however_sure(talk_with):
    turn = talk_with("3 and 4 make 7.", "3 times 4 is 12.", "It is 12.")(
        "I have 3 boxes with 4 pens each. How many pens do I have?"
    )
    assert turn.second_look == "corrected" and turn.reply.endswith("12.")


def test_a_new_message_cancels_it_and_follows_the_saved_reply(talk_with, monkeypatch):
    talk = talk_with(SHAKY, "It is Perth.", "It is Perth.", "Fine.")
    real = talk.model.generate

    def slow_to_vote(request, stop):
        if request.answers > 1:
            stop.wait(30)
        return real(request, stop)

    monkeypatch.setattr(talk.model, "generate", slow_to_vote)
    first = talk.send(ASK)
    next(event for event in first if isinstance(event, Checking))
    second = talk.send("Something else.")
    turn = first.wait()
    assert (turn.second_look, turn.hedged, second.message.parent) == ("cancelled", True, turn.id)
    assert second.wait().reply == "Fine."


def test_what_the_user_said_grounds_and_her_own_words_do_not(talk_with):
    talk = talk_with("It has 8 GB.", "The $900 one has 8 GB.")
    talk("My laptop cost 900 dollars.")
    turn = talk("Tell me about it.")
    assert [(each.text, each.source) for each in turn.specifics] == [
        ("$900", "an earlier message of yours"),
        ("8 GB", None),
    ]
    assert turn.flags == ({"name": "ungrounded", "evidence": "8 GB"},) and not turn.hedged


@pytest.mark.parametrize("mode", ["hedge", "verify"])
def test_with_no_tool_to_check_it_she_says_that_it_has_no_source(talk_to, mode):
    talk = talk_to("gemma2", "It has 8 GB.")
    talk.luna.behaviour.set("grounding", mode)
    assert talk("Tell me about my laptop.").reply.endswith("I have no source for “8 GB”, so please check it.")


def test_verify_sends_it_back_to_a_tool(talk_with, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "laptop.txt").write_text("memory: 16GB")
    talk = talk_with("It has 8 GB.", ToolCall("read_file", {"path": "laptop.txt"}), "It has 16 GB.")
    talk.luna.tools.files.grant(folder)
    talk.luna.behaviour.set("grounding", "verify")
    turn = talk("Tell me about my laptop.")
    assert (turn.reply, turn.flags, turn.specifics[0].source) == ("It has 16 GB.", (), "read_file")
    assert turn.attempts[0].text == "It has 8 GB." and "8 GB" in talk.model.requests[1].messages[-1].text


@pytest.mark.parametrize(("most", "flags"), [(1, ["cut_off"]), (20, [])])
def test_running_out_while_thinking_is_flagged_and_the_budget_closing_it_is_not(talk_to, most, flags):
    talk = talk_to("qwen3", "<think>" + " so" * 50)
    assert [flag["name"] for flag in talk(ASK, max_tokens=most).flags] == flags


def test_her_confidence_opens_a_challenge_and_no_other_message(talk_to):
    talk = talk_to("qwen3.5", f"Hm.\n</think>\n\n{SHAKY}", *["Hm.\n</think>\n\nWell."] * 2)
    first = talk(ASK, second_look=False)
    talk.luna.settle()
    talk("Really?")
    note = talk.model.requests[1].messages[-1].text
    assert f"{int(first.confidence * 100)}% sure" in note and "Sydney Town" in note
    talk("Go on.")
    assert "Measured" not in talk.model.prompt_text(talk.model.requests[2])


def test_how_sure_were_you_works_on_the_starter(talk):
    assert "none to measure" in talk("How sure were you about that?").reply
    first = talk("Who first climbed that mountain in Peru?", seed=1, max_tokens=30)
    report = talk("How sure were you about that?")
    assert report.kind == "self" and f"I was {int(first.confidence * 100)}% sure" in report.reply
    assert "I nearly said" in report.reply and talk("are you sure?").reply == report.reply
    status = talk("what is your status?").reply
    assert "SmolLM2" in status and "of 4,096 tokens" in status and "1 answer from the model" in status


def test_the_model_can_ask_for_its_own_measurements(talk_with):
    talk = talk_with(SHAKY, ToolCall("introspect", {}), "Not very.")
    talk(ASK, second_look=False)
    assert "“Sydney” was 10%" in talk("Walk me through your doubts there.").tools[0].result


def test_insights_count_by_day_model_and_flag(talk_with, clock):
    talk = talk_with("It has 8 GB.", 'It says "name":"leaked" for $5.', "Fine.")
    luna, first = talk.luna, talk("Tell me one thing.")
    clock.advance(days=2)
    second, _ = talk("And another."), talk("And more.")
    talk("what is 2+2")
    luna.history.mark(first.id, "wrong")
    assert [(day.replies, day.flagged) for day in luna.insights.by_day(3)] == [(1, 1), (0, 0), (2, 1)]
    assert [(each.replies, each.wrong) for each in luna.insights.by_model(7)] == [(3, 1)]
    assert luna.insights.flag_counts(7) == {"ungrounded": 2} and luna.insights.flagged("ungrounded", 1) == [
        second.id
    ]
    assert luna.insights.flagged("wrong", 7) == [first.id]
    luna.conversations.delete(first.conversation)
    assert luna.insights.by_model(7) == []


def test_a_suggestion_is_a_choice_and_not_a_guess(talk_to):
    turns = {
        word: talk_to(
            "qwen2.5", "Try« Yorkshire Pudding».", parameters=3 * 10**9, needs="general", answers=word
        )("What goes with a roast?", second_look=False)
        for word in ("fact", "ideas")
    }
    assert turns["fact"].hedged and turns["fact"].claims
    assert not (turns["ideas"].hedged or turns["ideas"].claims or turns["ideas"].flags)
