import pytest

from engine import Token
from engine.voice.figures import in_words
from engine.voice.narration import Narration, is_echo
from engine.voice.pronounce import Pronouncer


def narrated(written, final):
    """What is said while it is written a letter at a time, and what once it is whole."""
    narration = Narration()
    early = [
        each for end in range(len(written) + 1) for each in narration.more(written[:end], "en", whole=False)
    ]
    return early, narration.more(final, "en", whole=True)


def test_each_sentence_is_said_once_as_soon_as_it_ends_and_the_hedge_follows():
    written = (
        "Ask Dr. Lee for 2.5 mg. Yes. Yes. See https://a.b/c.\n```sh\nrm x. Or y.\n```\nThat is **all**."
    )
    assert narrated(written, f"{written}\n\nI'm not sure.") == (
        ["Ask Dr. Lee for 2.5 mg.", "Yes.", "Yes.", "See a link.", "There is some code here."],
        ["That is all.", "I'm not sure."],
    )


def test_marks_that_span_sentences_are_not_said_and_take_nothing_back():
    written = "**Stop. Look left.** Then [go on. Now](https://a.b). Good."
    early, late = narrated(written, written)
    assert " ".join(early + late) == "Stop. Look left. Then go on. Now. Good."


def test_what_replaces_words_that_were_said_is_given_as_a_correction():
    assert narrated("I have set it. Bye", "Nothing was set.") == (
        ["I have set it."],
        ["I'm correcting myself:", "Nothing was set."],
    )


def test_a_long_first_sentence_starts_at_its_first_comma():
    text = "When the tide goes out in the morning, the crabs hide under the stones along the beach."
    assert Narration().more(f"{text} {text}", "en", whole=True) == [text[:38], text[39:], text]


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("£1,412.50 or $1", "one thousand four hundred twelve pounds fifty or one dollar"),
        ("In 1905, 2007 and the 1990s", "In nineteen oh five, two thousand seven and the nineteen nineties"),
        ("at 9:05pm or 14:00", "at nine oh five PM or fourteen o'clock"),
        ("0.25 mg, 3-5 times", "zero point two five milligrams, three to five times"),
        ("the 22nd and 40th, -4°C", "the twenty second and fortieth, minus four degrees celsius"),
        ("call 0800 12", "call zero eight zero zero twelve"),
        ("12 * 12 = 144", "twelve times twelve equals one hundred forty four"),
    ],
)
def test_figures_are_read_as_people_say_them(written, said):
    assert in_words(written) == said


def test_words_are_pronounced_with_their_endings_and_initials_are_spelled():
    pronounce = Pronouncer()
    assert pronounce("The colour of water, Luna's GPU!") == "ðə kˈʌləɹ ɒv wˈɔːtə, lˈuːnəz dʒˈiː pˈiː jˈuː!"
    assert pronounce("Zorblat") == "zˈɔːblat" and pronounce("🦩 …") == ""


def test_her_own_words_are_told_from_an_interruption():
    def heard(text, p=0.9):
        return [Token(f" {each}", p) for each in text.split()]

    said = ["The train leaves at 9 from the north platform."]
    assert is_echo(heard("leaves at nine from"), said) and is_echo(heard("Thank you", 0.2), said)
    assert not is_echo(heard("No, I meant the bus"), said)
