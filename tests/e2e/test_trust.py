import re
from dataclasses import replace
from datetime import timedelta

import pytest

from engine import Companion
from engine.store.change import new_id
from tests.conftest import STARTER
from tests.e2e.browser import LOOKS


@pytest.mark.parametrize("look", LOOKS)
def test_she_hedges_a_guess_and_shows_why_and_insights_list_it(installed, open_app, look):
    with Companion() as luna:
        luna.models.tune(luna.models.find(STARTER), {"max_tokens": 40, "temperature": 0})
        luna.settings.set("welcomed", True)
        luna.behaviour.set("second_look", "vote")
    app = open_app(*look)
    app.go("Insights")
    app.sees("Nothing to show yet")
    app.go("Chat")
    app.say("In what year was the town of Velmarsh founded, and by whom?")
    app.sees("I'm not sure about")
    app.picture("hedged")
    with Companion() as luna:
        (turn,) = luna.history.turns()
    assert turn.hedged and len(turn.attempts) == 3

    app.press(re.compile(r"\d flags?"))
    app.sees("How sure she was")
    app.sees("From how this model has done")
    app.picture("flags")
    app.press("Wrong")
    app.button("Marked wrong").wait_for()
    app.scroll_to(app.words("Asked again"), 300)
    app.picture("votes")
    app.press("Close")
    app.does_not_see("How sure she was")
    app.settle()
    app.say("How sure were you about that?")
    app.sees(re.compile(r"I nearly said “\S+” \(<?\d+%\)"))
    app.picture("how-sure")

    for ago in (1, 2, 2, 4):
        with Companion(clock=lambda ago=ago: luna.clock() - timedelta(ago)) as earlier:
            said = earlier.conversations.add("user", "An older question", conversation=None, parent=None)
            earlier.history.record(said, replace(turn, id=new_id(), flags=(), tokens=turn.tokens[: ago * 3]))
    app.go("Insights")
    app.sees("Of 1 answer that you marked")
    app.picture("insights")
    app.scroll_to(app.words("you marked 0 right, 1 wrong"), 300)
    app.scroll_to(app.words("In what year"), 300)
    app.picture("flagged")
    app.tap("In what year")
    app.sees("From how this model has done")
    app.press("Close")

    app.go("Settings")
    app.tap("Fixed")
    app.sees("When a reply averages under 60%")
    app.picture("behaviour")
    with Companion() as luna:
        assert luna.behaviour.get("hedging") == "fixed"


@pytest.mark.parametrize("look", LOOKS)
def test_a_model_of_ones_own_is_calibrated_from_models_and_can_be_paused(installed, open_app, look):
    (installed / "mine.gguf").symlink_to((installed / f"{STARTER}.gguf").resolve())
    with Companion() as luna:
        luna.models.use("mine")
        luna.settings.set("welcomed", True)
    app = open_app(*look)
    app.go("Settings")
    app.tap("Models")
    app.sees("Only roughly, with")
    app.picture("rough")
    app.press("Calibrate")
    app.picture("calibrate")
    app.press("Start")
    app.sees(re.compile(r"Question [3-9] of 200"))
    app.picture("calibrating")
    app.press("Pause")
    app.button("Resume calibrating").wait_for()
    with Companion() as luna:
        assert luna.calibration.asked() > 1 and luna.settings.get("unfinished_calibration", {}) == {}
