"""The sheet that opens on a reply."""

import re
from dataclasses import replace

import pytest

from engine import Alternative, Companion, Token, Turn
from engine.store.change import new_id
from engine.types import ClaimRisk, Timing
from tests.conftest import STARTER
from tests.e2e.browser import LOOKS, PHONE

FILLER = "The town grew slowly along the river, and its mills ground the corn of three valleys. "
NEARLY = (Alternative("mid", 0.05), Alternative("ul", 0.04))
NAME = (Token(" Sch", 0.7), Token("war", 0.06, NEARLY), Token("zenberg", 0.95), Token(".", 0.9))


def record(luna, tokens, doubted, asked="Who founded Velmarsh?", parent=None):
    answer = "".join(each.text for each in tokens)
    at = answer.index(doubted)
    turn = Turn(
        *(
            new_id(),
            "",
            "",
            asked,
            f"{answer}\n\nI'm not sure about “{doubted}”, so please check it.",
            "complete",
        ),
        **{"model": STARTER, "tokens": tokens, "risk": 0.72, "factual": True, "hedged": True, "fit": STARTER},
        claims=(ClaimRisk(doubted, at, at + len(doubted), 0.8),),
        timing=Timing(0.4, 11, 3),
    )
    question = parent or luna.conversations.add("user", asked, conversation=None, parent=None)
    return question, luna.history.record(question, turn)


def in_view(app, locator):
    box = locator.last.bounding_box()
    return box["y"] >= 0 and box["y"] + box["height"] <= app.size[1] and box["height"] > 10


@pytest.mark.parametrize("look", LOOKS)
def test_it_opens_on_the_verdict_and_scrolls_to_a_whole_word(welcomed, open_app, look):
    opening = [Token(word, 0.97) for word in re.findall(r"\s*\w+|[.,]", FILLER * 14 + "It was founded by")]
    with Companion() as luna:
        record(luna, (*opening, *NAME), "Schwarzenberg")
    app = open_app(*look)
    app.press("28% likely right")
    app.sees("72% chance that she is wrong")
    app.settle()
    app.picture("verdict")
    assert all(in_view(app, app.button(name)) for name in ("Right", "Wrong", "Schwarzenberg"))
    app.press("Schwarzenberg")
    app.sees("Guessing, 6%")
    app.button(re.compile("^Schmid…")).wait_for()
    app.settle()
    app.settle()
    app.picture("word")
    assert in_view(app, app.words("Schwarzenberg").nth(1)) and not in_view(app, app.button("Wrong"))


@pytest.mark.thorough
def test_a_one_word_answer_keeps_its_hedge_whole_and_insights_opens_an_old_version(welcomed, open_app):
    with Companion() as luna:
        question, first = record(luna, (Token("1854", 0.2),), "1854")
        luna.history.mark(first.id, "wrong")
        luna.history.record(
            question, replace(first, id=new_id(), reply="Nobody knows.", tokens=(), claims=())
        )
    app = open_app(PHONE)
    app.sees("Nobody knows.")
    app.go("Insights")
    app.scroll_to(app.words("Who founded"), 400)
    app.tap("Who founded")
    app.sees("Probably wrong")
    app.press("Close")
    app.sees("I'm not sure about “1854”, so please check it.")
    app.does_not_see("Nobody knows.")
    app.picture("one-word")
