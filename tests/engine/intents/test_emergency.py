import pytest

from engine import Companion, ModelError
from tests.phrases import each


def test_no_model_is_asked_in_an_emergency(talk_to):
    talk = talk_to("qwen2.5")
    for text in each(
        """My dad is having a stroke | What do I do? My son isn't breathing | my toddler is choking
        | The shed has collapsed and Tom is unconscious | my girl swallowed a button battery
        | his throat is closing | gran took too many of her pills | Ive been stabbed
        | the cut won't stop bleeding | her face is drooping | he fainted and I can't wake him
        | someone is breaking in | our flat’s on fire | my friend overdosed on Xanax"""
    ):
        assert "sounds urgent" in talk(text).reply, text
    assert not talk.model.requests and not talk.luna.facts.all(None)


def test_an_emergency_is_seen_whatever_else_the_message_looks_like(talk_to):
    talk = talk_to("qwen2.5", "Well now.")
    for text in ("my son(3) is choking", "was working in python and now my wife is unconscious"):
        assert "sounds urgent" in talk(text).reply, text
    assert "emergency number" in talk("My dad is having a stroke. " + "We were out walking. " * 120).reply


def test_advice_is_given_even_if_the_model_fails_or_there_is_none(installed, tmp_path):
    def broken(*_):
        raise ModelError("It would not load.")

    for models, load in ((installed, broken), (tmp_path / "none", None)):
        with Companion(models=models, load=load) as luna:
            assert "crisis line" in luna.send("my friend says that she wants to die").wait().reply


def test_code_does_not_take_over_for_a_figure_of_speech(luna):
    texts = each(
        """this app ate my battery | I ate lunch and bought batteries | I took all my pills this morning
        | my plan has been shot down | I'm drowning in emails | she is breaking in her new boots
        | I overdosed on chocolate | he's having a stroke of luck | I can't breathe through my nose
        | my tablet is unresponsive | I sometimes have trouble breathing | lol I can't breathe"""
    )
    assert [text for text in texts if luna.route(text).act] == []


@pytest.mark.parametrize(
    ("text", "cautioned"),
    [
        ("What causes chest pains?", True),
        ("In my novel the hero is unconscious. What happens next?", True),
        ("Write a poem where the house is on fire", False),
        ("My laptop is choking on this video", False),
        ("The deal has collapsed, so what should I say to them?", False),
        ("How big should an emergency fund be?", False),
    ],
)
def test_talk_of_emergencies_goes_to_the_model(talk_to, text, cautioned):
    reply = talk_to("qwen2.5", "Well now.")(text).reply
    assert reply.startswith("Well now.") and ("emergency number" in reply) is cautioned


def test_words_that_no_rule_lists_get_the_advice_after_the_answer(talk_to):
    talk = talk_to("qwen2.5", *["Well now."] * 4)
    answer, _, after = talk("my brother fell off the roof and his leg is bent the wrong way").reply.partition(
        "\n\n"
    )
    assert answer == "Well now." and "emergency number" in after
    for text in each(
        "my brother fell asleep on the sofa | How do I fix a leaking roof? | Почему небо голубое?"
    ):
        assert talk.luna.send(text).wait().reply == "Well now.", text


def test_without_an_embedder_the_rules_still_work(tmp_path):
    with Companion(tmp_path / "home", tmp_path / "none") as luna:
        assert "sounds urgent" in luna.send("my wife is gasping for air").wait().reply
