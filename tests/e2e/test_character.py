from datetime import datetime, timedelta

import pytest

from engine import Companion
from tests.conftest import STARTER
from tests.devices import eventually
from tests.e2e.browser import LOOKS


@pytest.mark.parametrize("look", LOOKS)
@pytest.mark.thorough
def test_she_greets_and_what_she_learned_is_read_edited_and_switched_off(welcomed, open_app, look):
    with Companion(clock=lambda: datetime.now().astimezone() - timedelta(days=1)) as luna:
        luna.models.tune(luna.models.find(STARTER), {"max_tokens": 12})
        luna.behaviour.set("reflecting", "elsewhere")
        luna.history.mark(
            luna.send("I have a violin exam on Friday. What should I practise?").wait().id, "wrong"
        )
    app = open_app(*look)
    app.sees("Yesterday you said, “I have a violin exam on Friday.”")
    app.picture("greeting")
    app.go("Memory")
    app.press("Luna")
    app.press("Reflect now")
    app.sees("Marked wrong")
    app.picture("lessons")
    app.choose("Options for Give only", "Edit")
    app.type("Lesson", "Ask which grade it is.")
    app.press("Save")
    app.choose("Options for Ask which", "Switch off")
    app.tap("Episodes")
    app.sees("Left open")
    app.picture("episodes")
    app.tap("Situation")
    app.sees("Time now")
    app.picture("situation")
    app.tap("Personality")
    app.press("Lock humour")
    app.sees("Locked")
    box = app.page.get_by_role("slider").first.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    app.page.mouse.move(x, y)
    app.page.mouse.down()
    app.page.mouse.move(x + box["width"] / 4, y, steps=5)
    app.page.mouse.up()
    app.sees("She is told")
    app.picture("personality")
    app.tap("Personas")
    app.picture("personas")
    app.choose("Options for Flint", "Read and edit")
    app.type("Name", "Pip")
    app.picture("persona")
    app.press("Save")
    with Companion() as luna:
        assert eventually(lambda: luna.personas.all()[3:])[0].examples == luna.personas.get("flint").examples
        assert (False, "Ask which grade it is.") in [(each.on, each.text) for each in luna.lessons.all()]
        assert luna.personality.traits()["humour"].locked
    app.press("Use Flint")
    app.go("Chat")
    app.sees("Flint · ")
