import json
import math
import random
from dataclasses import asdict, replace

import pytest

from engine import Token
from engine.inference.seam import ToolCall
from engine.persona.emphasis import doubts, marked
from engine.review.claims import lead_end, whole_claims
from engine.review.fit import SHIPPED, read_fit, shipped_fit
from engine.review.risk import DOUBTFUL, after_thinking, assess, shift_by_marks
from engine.types import ClaimRisk

ASK = "Which city is the capital there?"


@pytest.mark.parametrize(
    ("reply", "found"),
    [
        ("You live at 12 Maple Avenue, in Leeds.", ["12 Maple Avenue", "Leeds"]),
        ("It opened on April 6, 1830 and shut on the 4th of May 1901.", ["April 6, 1830", "4th of May 1901"]),
        ("It keeps for 6 months, and costs £1,412.", ["6 months", "£1,412"]),
        ('She wrote "A Walk to Remember" then.', ["A Walk to Remember"]),
        ("In 1987, 2019 and the 1990s.", ["1987", "2019", "1990s"]),
        ("C'est Sydney.", ["Sydney"]),
        ("It ran 1968–1986.", ["1968–1986"]),
    ],
)
def test_a_claim_is_whole(reply, found):
    assert [each.text for each in whole_claims(reply, "Tell me")] == found


@pytest.mark.parametrize(
    "lead",
    ["Sure. It was Dr. J. K. Rowling of St. Ives.", 'It is "Emma."', "Here:\n- New York", "It is 3.5 km."],
)
def test_the_lead_ends_with_the_first_sentence_that_claims(lead):
    assert lead_end(f"{lead}\nAnd Bergen.", ASK) == len(lead)
    assert "\n" in lead or lead_end(f"{lead} And Bergen.", ASK) == len(lead)


def reply(wording, name):
    return [Token("It", wording), Token(" is", 0.9), Token(" Oslo", name)]


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.json")), ids=lambda path: path.stem)
def test_in_each_shipped_fit_doubt_on_a_name_weighs_more_than_doubt_on_wording(path):
    fit = shipped_fit(path.stem)
    assert assess(reply(0.9, 0.2), ASK, fit).risk > assess(reply(0.2, 0.9), ASK, fit).risk
    assert read_fit(json.loads(json.dumps(asdict(fit)))) == fit and fit.rough == (path.stem == "rough")


def test_an_answer_that_was_thought_over_is_riskier_as_a_whole_if_the_fit_says_so():
    found = assess(reply(0.9, 0.9), ASK, fit := shipped_fit())
    moved = after_thinking(found, replace(fit, after_thinking=math.log(4)))
    assert moved.risk / (1 - moved.risk) == pytest.approx(4 * found.risk / (1 - found.risk), rel=0.01)
    assert found.doubted and not moved.doubted and moved.claims == found.claims
    assert after_thinking(found, fit) == found


def test_a_probes_reading_moves_the_risk_only_where_the_fit_has_one():
    fitted, tokens = shipped_fit("smollm3-3b"), reply(0.9, 0.6)
    low, high = (assess(tokens, ASK, fitted, [each] * 3).risk for each in (-0.4, 0.4))
    assert low < assess(tokens, ASK, fitted).risk < high
    assert assess(tokens, ASK, shipped_fit(), [0.4] * 3) == assess(tokens, ASK, shipped_fit())


@pytest.mark.parametrize(
    "harm", [{"weights": {}}, {"blend": [1]}, {"probes": 3}, {"name": 1}, {"auroc": math.nan}]
)
def test_a_fit_that_could_not_be_used_is_refused(harm):
    with pytest.raises(ValueError, match=r"fit|numbers"):
        read_fit(asdict(shipped_fit()) | harm)


def test_one_shaky_date_in_a_long_answer_is_underlined_and_the_answer_is_not_hedged(talk_with):
    turn = talk_with("It is Canberra. Its parliament was opened there on« 9 May 1931», by George.")(ASK)
    assert not turn.hedged and turn.factual and turn.risk < DOUBTFUL
    assert [(turn.reply[each.start : each.end], each.risk >= DOUBTFUL) for each in turn.claims] == [
        ("Canberra", False),
        ("9 May 1931", True),
        ("George", False),
    ]
    assert "on ~~9 May 1931~~, by George" in marked(turn.reply, doubts(turn.reply, turn.claims))


def test_the_hedge_names_the_whole_claim_and_by_default_there_is_no_second_look(talk_with):
    talk = talk_with("The office is at 12 Maple« Avenue».")
    turn = talk("Where is the passport office?")
    assert turn.reply.endswith("I'm not sure about “12 Maple Avenue”, so please check it.")
    assert len(talk.model.requests) == 1 and talk.luna.conversations.message(turn.id).claims == turn.claims


@pytest.mark.parametrize(
    "text", ["See [Oslo](https://a.example) now", "See ~Oslo now", "Here Oslo, ~~not that~~"]
)
def test_a_link_and_struck_out_text_are_left_as_they_are(text):
    assert marked(text, doubts(text, [ClaimRisk("Oslo", 5, 9, 0.9)])) == text


def test_talk_and_what_has_a_source_make_no_claim(talk_with):
    talk = talk_with("Hello, I am from« Narnia Town».", "It is« Sydney Town».")
    talk.luna.facts.pin(talk.luna.facts.add("The capital of my country is Sydney Town").id)
    for turn in (talk("hello"), talk(ASK)):
        assert (turn.factual, turn.claims, turn.flags, turn.hedged) == (False, (), (), False)


@pytest.mark.parametrize(("year", "flags"), [(" 1969", []), ("« 1969»", ["ungrounded"])])
def test_general_knowledge_needs_a_source_only_if_she_may_be_wrong(talk_with, year, flags):
    talk = talk_with(f"That was in{year}.", parameters=3 * 10**9, odds={"general": 1})
    assert [flag["name"] for flag in talk("When did people first land on the moon?").flags] == flags


@pytest.mark.parametrize("true", [-1.0, 0.0, 1.0])
def test_marks_find_how_far_off_she_is_whatever_shift_was_in_force(true):
    chance, marks = random.Random(1), []
    for _ in range(200):
        odds, held = chance.gauss(0, 1), shift_by_marks(marks)
        marks.append(
            (1 / (1 + math.exp(-odds - held)), held, chance.random() < 1 / (1 + math.exp(-odds - true)))
        )
    assert shift_by_marks(marks) == pytest.approx(true, abs=0.35)
    assert shift_by_marks([each for each in marks if each[2]]) == 0


def test_the_users_marks_refine_her_risk_and_are_drawn_against_it(talk_with):
    talk = talk_with(*["It is Canberra."] * 14)
    luna = talk.luna
    turns = [luna.send(ASK).wait() for _ in range(12)]
    for number, turn in enumerate(turns):
        luna.history.mark(turn.id, "right" if number < 3 else "wrong")
    assert luna.send(ASK).wait().risk > 1.5 * turns[0].risk
    (top,) = (each for each in luna.insights.reliability(7) if each.marked)
    assert (top.marked, top.right, top.said) == (12, 3, pytest.approx(1 - turns[0].risk))
    assert top.low <= top.said < top.high
    model = luna.models.current()
    luna._runtime.fits.keep(model, replace(luna.calibration.fit(), name="another"))
    assert luna.send(ASK).wait().risk == turns[0].risk


def test_a_stray_word_in_the_chat_is_no_source_and_a_spelled_answer_is_judged(talk_with):
    replies = "I see.", "It lasts« 6 months».", "It was« John Adams».", "Mars has« five» moons."
    talk = talk_with(*replies, parameters=3 * 10**9, odds={"general": 1})
    talk("John gets up at 6 to read Douglas Adams")
    for asked in ("How long does cake keep?", "Who came second?", "Tell me how many moons Mars has"):
        assert talk(asked).hedged


@pytest.mark.parametrize(
    ("draft", "label", "doubted"),
    [
        ("A baker from Seattle.", "recall", "Seattle"),
        ("A baker from Seattle.", "advice", None),
        ("Baker | Seattle", "recall", "Seattle"),
        ("Dear Sir, a baker from [Your Town].", "recall", None),
    ],
)
def test_a_detail_of_the_users_that_a_draft_made_up_is_owned_up_to(talk_with, draft, label, doubted):
    talk = talk_with(draft, parameters=3 * 10**9, odds={"write": 1}, reads={"detail": lambda _: {label: 1}})
    turn = talk("Two lines on me please, with my trade and home town")
    assert turn.reply == draft + f"\n\nI have no source for “{doubted}”, so please check it." * bool(doubted)


@pytest.mark.parametrize(
    ("asked", "known"), [("Which weekday is gran's party?", False), ("Gran's party, on the 9th?", True)]
)
def test_the_calendar_is_no_source_for_a_day_that_nobody_gave(talk_with, asked, known):
    reads = {"detail": lambda _: {"recall": 1}}
    talk = talk_with(
        ToolCall("get_datetime", {}), "On Wednesday.", parameters=3 * 10**9, odds={"calendar": 1}, reads=reads
    )
    assert ("Wednesday" in talk(asked).reply) == known
