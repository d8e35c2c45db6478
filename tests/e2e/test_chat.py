import re

import pytest
from playwright.sync_api import expect

from engine import Companion, Token, Turn
from engine.review.whole_words import weakest_in, whole_words
from engine.store.change import new_id
from engine.types import Round
from tests import hub
from tests.conftest import STARTER
from tests.e2e.browser import DESKTOP, PHONE

SURE = re.compile(r"\d+% (?:sure|likely right)")
STORY = "Write a very long story about a lighthouse keeper."
RICH = """Here is **a plan** for $5, or $12 with tea 🍵 (お茶):

1. Boil the water
2. Run `brew()`

```python
def brew(minutes=3):
    return "ready"  # at last
```

![chart](https://example.invalid/chart.png)"""


def turns():
    with Companion() as luna:
        return list(luna.history.turns())


def keep(luna, said, reply, after=None, thinking=""):
    question = luna.conversations.add(
        "user", said, conversation=after and after.conversation, parent=after and after.id
    )
    made = {"model": STARTER, "tokens": (Token(reply, 0.95),), "rounds": (Round(thinking),)}
    return luna.history.record(question, Turn(new_id(), "", "", said, reply, "complete", **made))


@pytest.mark.parametrize(
    ("size", "scheme"), [(PHONE, "dark"), pytest.param(DESKTOP, "light", marks=pytest.mark.thorough)]
)
def test_chat_see_how_sure_she_was_and_find_it_after_a_restart(installed, open_app, size, scheme):
    with Companion() as luna:
        luna.models.tune(luna.models.find(STARTER), {"max_tokens": 70, "temperature": 0})
    app = open_app(size, scheme)
    app.press("Get started")
    app.sees("on your mind")
    app.picture("empty")
    app.say(typed := "why does the moon have phases? see moon.txt")
    app.button(SURE).wait_for()
    (first,) = turns()
    assert first.user == typed
    app.sees(first.reply.split()[0])
    app.picture("chat")

    app.press(SURE)
    app.sees("How sure she was")
    app.press("Close")
    app.does_not_see("How sure she was")
    reply = app.page.get_by_role("group").filter(has=app.button(SURE)).last.bounding_box()
    app.page.mouse.click(reply["x"] + 60, reply["y"] + 20)  # on its first line
    app.sees("How sure she was")
    app.picture("sheet")
    app.press("Her biggest doubt")
    words = whole_words(first.tokens)
    doubted = words[weakest_in(words, 0, len(first.reply))]
    doubt = doubted.weakest
    runner_up = next(other for other in doubt.alternatives if other.text.strip().isalpha())
    app.press(re.compile(rf"^{re.escape((doubted.stem + runner_up.text).strip())}…?\s"))
    app.sees("2/2")
    at = first.tokens.index(doubt)
    kept, second = turns()
    assert kept == first
    assert second.reply.startswith("".join(token.text for token in first.tokens[:at]) + runner_up.text)

    assert app.stop() == 0
    app.start()
    app.sees("2/2")
    app.press("Previous version")
    app.sees("1/2")


@pytest.mark.thorough
def test_first_run_offers_the_starter_only_once_the_recommendation_fails(starter, open_app, monkeypatch):
    with hub.serving() as refusing:
        monkeypatch.setenv("HF_ENDPOINT", refusing.url)
        app = open_app(PHONE)
        app.sees("Meet Luna")
        app.picture("welcome")
        app.press("Get started")
        app.sees("Recommended")
        app.does_not_see("SmolLM2")
        app.picture("choose")
        app.press("Download", exact=False)
        app.sees("A tiny model for a first look")
        app.picture("refused")

        app.press("Use your own GGUF file")
        app.type("Path of a .gguf file", __file__)
        app.press("Use it")
        app.sees("not a GGUF")
        app.picture("own-file")
        app.type("Path of a .gguf file", str(starter))
        app.press("Use it")
        app.sees("on your mind")


@pytest.mark.thorough
def test_stop_edit_and_a_kill_lose_nothing(installed, open_app):
    with Companion() as luna:
        endless = {"max_tokens": 2000, "temperature": 0, "repeat_penalty": 1}
        luna.models.tune(luna.models.find(STARTER), endless)
        luna.settings.set("welcomed", True)
    app = open_app(DESKTOP)
    app.say(STORY)
    app.sees(re.compile(r"lighthouse keeper(.|\n){80}"))
    app.press("Stop")
    app.sees("You stopped her here.")
    assert [turn.finish for turn in turns()] == ["stopped"]

    app.press("Edit message")
    app.sees("The old version is kept.")
    app.say(STORY.replace("lighthouse keeper", "baker"))
    app.sees("2/2")
    app.kill()
    assert [turn.finish for turn in turns()] == ["stopped", "unanswered"]

    with Companion() as luna:
        luna.models.tune(luna.models.find(STARTER), {"max_tokens": 10})
    app.start()
    app.sees("She has not answered this.")
    app.press("Try again")
    app.button(SURE).wait_for()
    assert "baker" in turns()[-1].user


def test_markdown_loads_nothing_and_opens_only_web_links(installed, open_app):
    with Companion() as luna:
        last = keep(luna, "Make tea 🍵", RICH, thinking="They would like some tea.")
    app = open_app(PHONE)
    app.does_not_see("They would like some tea.")
    app.press("Show thinking")
    app.sees("They would like some tea.")
    app.sees("for $5, or $12 with")
    app.picture("markdown")
    app.press("Copy reply")
    app.sees("Copied")
    assert app.page.evaluate("navigator.clipboard.readText()") == RICH

    with Companion() as luna:
        last = keep(luna, "Where from?", "[my notes](file:///notes.txt)", last)
        keep(luna, "Where else?", "[the guide](https://example.invalid/guide)", last)
    app.tap("the guide")
    app.sees("https://example.invalid/guide")
    app.press("Cancel")
    app.tap("my notes")
    app.sees("only web and email links")


@pytest.mark.thorough
def test_conversations_page_and_go_to_the_bin_and_follow_the_command_line(installed, open_app, run):
    with Companion() as luna:
        last = None
        for number in range(1, 17):
            last = keep(luna, f"Question {number}.", f"Answer {number}.", last)
    app = open_app(PHONE)
    app.sees("Answer 16.")
    app.scroll_to(app.button("Show earlier messages"), -500)
    app.does_not_see("Answer 1.")
    app.press("Show earlier messages")
    app.scroll_to(app.words("Answer 1."), -500)

    app.press("Conversations")
    run("ask", "--new", "--max-tokens", 3, "From the terminal")
    app.sees("From the terminal")
    app.choose("Conversation options", "Rename")
    app.type("Name", "Quiz night")
    app.press("Save")
    app.sees("Quiz night")
    app.picture("conversations")
    app.choose("Conversation options", "Delete")
    app.does_not_see("Quiz night")
    app.press("Open the bin")
    app.choose("Conversation options", "Erase for good")
    app.press("Erase")
    app.sees("The bin is empty")
    assert [turn.user for turn in turns()] == ["From the terminal"]


@pytest.mark.thorough
def test_a_model_is_tuned_and_the_theme_is_kept(installed, open_app):
    with Companion() as luna:
        luna.settings.set("welcomed", True)
    app = open_app(DESKTOP)
    app.go("Settings")
    app.tap("Models")
    app.sees("In use")
    app.picture("models")
    app.choose("Options for SmolLM2", "Tune")
    app.type("Longest reply", "lots")
    app.press("Save")
    app.sees("must be a whole number")
    app.picture("tune")
    app.type("Longest reply", "77")
    app.press("Save")
    expect(app.button("Save")).to_have_count(0)
    app.go("Settings")
    app.words("Dark").click()
    app.picture("settings")
    app.settle()
    with Companion() as luna:
        assert luna.models.profile(luna.models.find(STARTER)).max_tokens == 77
        assert luna.settings.get("theme", "") == "dark"
