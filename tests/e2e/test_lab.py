import re

import pytest

from engine import Companion
from tests.e2e.browser import DESKTOP, LOOKS


@pytest.mark.thorough
@pytest.mark.parametrize("look", dict.fromkeys([(DESKTOP, "dark"), *LOOKS * (len(LOOKS) > 1)]))
def test_a_run_is_stopped_resumed_and_rated_and_a_blind_session_is_played(welcomed, twin, open_app, look):
    with Companion() as luna:
        luna.models.use(twin("gemma2"))
    app = open_app(*look)

    def start(experiment, **boxes):
        app.scroll_to(app.words(experiment), 200)
        app.tap(experiment)
        for box, text in boxes.items():
            app.type(box, text)
        app.press("Start")

    app.go("Insights")
    app.press("Lab")
    app.sees("They never touch her memory")
    app.picture("lab")
    start("Blind battery", Trials="many")
    app.sees("Trials should be a whole number")
    app.picture("lab-start")
    app.type("Trials", "150")
    app.press("Start")
    app.sees(re.compile(r"Blind battery: [1-9]\d* of 150"))
    app.picture("lab-running")
    app.press("Stop")
    app.scroll_to(app.button("Resume"), 300)
    app.picture("lab-runs")
    app.press("Resume")
    app.sees("of 150 trials, and chance is 25%")
    app.press("Back")

    start("Blind sessions")
    app.sees("It is sealed as")
    app.type("Say something", "What is on your mind?")
    app.press("Send")
    app.sees("A guess unseals")
    app.picture("lab-blind")
    app.scroll_to(app.button("nothing"), 200)
    app.press("nothing")
    app.sees("You guessed nothing")
    app.picture("lab-unsealed")
    app.press("Close")
    app.press("Back")

    start("Context ablation", Prompts="1")
    app.press("Rate the replies")
    for item in range(1, 7):
        app.sees(f"{item} of 6.")
        app.press("3")
    app.press("Freeze")
    app.sees("frozen under this hash")
    app.press("Unseal")
    app.sees("Blind ratings: no condition differs")
