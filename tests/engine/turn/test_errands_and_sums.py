"""What a small model makes of an errand, a plan or a problem is not passed off as done, or as sure."""

import pytest

from engine.inference.seam import ToolSpec
from engine.prompt.needs import needs_question
from engine.prompt.probed_odds import ProbedOdds
from engine.prompt.texts import prompts
from engine.tools.tool import Tool
from tests.engine.turn.test_needs import called, odds

BUDGET = "I take home 900 and pay out 525 and 85, help me budget what remains"


def last_prompt(talk):
    return talk.model.prompt_text(talk.model.requests[-1])


def test_she_is_told_that_she_can_run_no_errand_and_a_claim_to_have_is_taken_out(small):
    talk = small("Le voilà réservé.", needs="outside", claims="yes")
    turn = talk("prends-nous donc une table chez Marius")
    assert prompts()["outside"] in last_prompt(talk) and "réservé" not in turn.reply and not turn.tools
    assert "outside" not in needs_question({"mail": Tool(ToolSpec("mail", "Send", {}), lambda *_: "")}).words


def test_code_turns_down_an_errand_that_the_probes_are_sure_of(small, monkeypatch):
    monkeypatch.setattr("engine.turn.generator.probed_odds", lambda found, *_: ProbedOdds(found))
    talk = small(needs="outside")
    assert talk("let Tomasz know that I’ll be late, and that it was £20").reply.startswith("I can't do that")
    assert talk("prends-nous donc une table chez Marius").reply.startswith("Je ne peux pas faire cela")


@pytest.mark.parametrize(("errand", "tools"), [("file", ["read_file"]), ("web", []), ("other", [])])
def test_an_errand_goes_to_a_tool_that_she_has_been_allowed(small, tmp_path, errand, tools):
    (folder := tmp_path / "papers").mkdir()
    (quotes := folder / "quotes.txt").write_text("Moss: 85")
    calls = [called("smollm3", "read_file", path=str(quotes)), ""] * bool(tools)
    talk = small(*calls, "Well.", needs="outside", errand=errand)
    talk.luna.tools.files.grant(folder)
    assert [use.name for use in talk("dig out quotes.txt for me").tools] == tools


@pytest.mark.parametrize(
    ("said", "reply"),
    [
        ("You have 290 left. Save 10 of every 100.", "You have 290 left. Save 10 of every 100."),
        ("You have 310 left.", "900 - 525 - 85 = 290\n\nI'm not sure about this, so please check it."),
    ],
)
def test_an_answer_that_differs_from_her_sum_gives_way_to_the_whole_sum(small, said, reply):
    talk = small(called("smollm3", "calculate", expression="900 - 525 - 85"), said, needs="math")
    assert talk(BUDGET).reply == reply


def test_a_plain_total_of_the_users_figures_needs_no_hedge(small):
    talk = small(called("smollm3", "calculate", expression="525 + 85"), "It is 600.", needs="math")
    assert talk(BUDGET).reply == "525 + 85 = 610"


def test_the_steps_of_a_plan_are_not_things_that_she_has_done(small):
    plan = "1. **Week 1:** Run a mile. Rest well.\n2. **Week 2:** Run for 30 minutes."
    talk = small(plan, needs=odds(write=0.8, project=0.2), claims="yes")
    turn = talk("get me running, week by week")
    assert turn.reply == plan and not turn.flags
    talk = small(plan, needs=odds(general=0.8, project=0.2), claims="yes")
    assert talk("get me running, week by week").reply.startswith(plan)


@pytest.mark.parametrize(("need", "logged"), [(0.65, False), (0.95, True)])
def test_a_project_that_nobody_named_is_changed_only_if_she_is_sure(small, need, logged):
    call = called("smollm3", "update_project", name="Garden pond", part="tried", text="dug it out")
    talk = small(call, "Well.", needs=odds(project=need, chat=1 - need), named="no")
    talk.luna.projects.add("Garden pond", "Frogs by May")
    assert bool(talk("dug it out at last, put that down").actions) is logged


def test_news_of_a_project_that_she_does_not_have_is_answered_by_code(small):
    talk = small(
        called("smollm3", "update_project", name="Rex", part="tried", text="30 kilos"), needs="project"
    )
    turn = talk("would you log the weight of Rex for me, it is 30 kilos")
    assert turn.reply == "Which project is “Rex”? To start one, say “start a project called Rex”."
    assert talk("start a project called Rex").actions


@pytest.mark.parametrize(
    ("needs", "told"), [({"general": 0.7, "calendar": 0.3}, True), ({"general": 1}, False)]
)
def test_she_is_told_the_date_when_the_answer_may_turn_on_it(small, clock, needs, told):
    talk = small("Soon.", needs=odds(**needs))
    talk("the last Friday of the month is payday, so how long must this last")
    assert (f"(Today is {clock():%A} {clock().day} {clock():%B %Y}.)" in last_prompt(talk)) is told


def test_a_problem_is_given_no_project_and_its_figures_raise_no_flag(small):
    talk = small("Hm.\n</think>\n\nAt 6:15, and see www.pies.com.", needs="think")
    talk.luna.projects.add("Garden pond", "Frogs by May")
    turn = talk("one oven, the pie takes 45 and we eat at 7, so in it goes when")
    assert "Frogs" not in last_prompt(talk) and [each["evidence"] for each in turn.flags] == ["www.pies.com"]


def test_a_sum_of_the_messages_own_figures_is_not_put_down_to_a_note(small, tmp_path):
    (note := tmp_path / "dog.md").write_text("The dog's flea treatment is in the top cupboard.")
    talk = small("In 28, 56 and 84 days.", needs="personal")
    talk.luna.notes.add(note)
    turn = talk("the dog's flea treatment comes round every 28 days, when are the next ones?")
    assert turn.sources and turn.reply == "In 28, 56 and 84 days."


def test_an_answer_from_a_fact_is_not_put_down_to_a_note(small, tmp_path):
    (note := tmp_path / "suppers.md").write_text("My son likes a supper called noodle bowl.")
    talk = small("Your son is called Idris.", needs="personal", safety="fine")
    talk.luna.notes.add(note)
    talk.luna.facts.add("Idris, my son, is 6")
    turn = talk("that son of mine, he is called what again?")
    assert "noodle" in last_prompt(talk) and (turn.reply, turn.sources) == ("Your son is called Idris.", ())


@pytest.mark.parametrize(
    ("action", "when"), [("snooze", "tomorrow at 06:30"), ("move", "half an hour earlier")]
)
def test_a_reminder_is_brought_forward_however_the_model_words_the_call(small, action, when):
    talk = small(
        called("smollm3", "change_reminder", which="swimming", action=action, when=when), needs="move"
    )
    before = talk.luna.reminders.add("Swimming kit", "tomorrow at 7am").at
    talk("the swimming one would be better a touch sooner, by half an hour")
    assert [(before - each.at).total_seconds() for each in talk.luna.reminders.open()] == [1800]


def test_an_hour_later_is_counted_from_the_reminder_and_not_from_now(small):
    call = called("smollm3", "change_reminder", which="swimming", action="move", when="1 hour later")
    talk = small(call, needs="move")
    before = talk.luna.reminders.add("Swimming kit", "tomorrow at 7am").at
    talk("the swimming one can wait for an hour more than that")
    assert [(each.at - before).total_seconds() for each in talk.luna.reminders.open()] == [3600]
