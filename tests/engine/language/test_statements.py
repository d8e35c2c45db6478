from datetime import date

import pytest

from engine.language.conflicts import relation
from engine.language.person import dated, to_you
from engine.language.statements import statement
from engine.language.words import sentences

SURE = """I'm allergic to peanuts
I'm allergic to shellfish and bees
I am vegetarian
My name is Priya
Call me Sam
I live in Leeds
I moved to York last month
I like jazz
I don't like tea any more
My wife's name is Ana
My dog is called Rex
By the way, my choir is on Tuesdays at 7pm."""
PASSING = """I'm tired
I'm going to the shop
I'm fine
I like that
I love you
I like your idea
I hate it when that happens
I have a question
I have a headache
I have no idea
I'm a bit lost
I'm a terrible cook
My code is broken
My life is a mess
My head hurts
My password is weak
My boss is a jerk
My sister is in hospital
My phone is dead
My meeting is on Tuesday
I live in hope
call me later
call me a taxi
I use it every day
I moved to a different seat
I'm allergic to peanuts?
I work for 8 hours
I moved to the kitchen
I live in Madrid now, jk
I prefer the second option
I'm allergic to mornings
The sky is blue
I use the following command"""


@pytest.mark.parametrize(("texts", "sure"), [(SURE, True), (PASSING, False)])
def test_code_keeps_only_what_it_is_sure_of(texts, sure):
    assert [text for text in texts.splitlines() if statement(text).sure != sure] == []


PAIRS = {
    "same": """I like tea | I love tea
        I'm vegetarian | I am a vegetarian
        My name is Sam | call me Sam
        I like tea and coffee | I like coffee
        My dog is called Rex | my dog's name is Rex
        The key is under the pot | the key is under the pot.""",
    "replaces": """My choir is on Tuesdays | My choir is on Thursdays
        I live in Leeds | I moved to York
        I live in Leeds | I live in York
        I'm vegetarian | I'm vegan
        I'm vegetarian | I'm not vegetarian anymore
        I like tea | I don't like tea any more
        My car is a Honda Civic | I sold my car
        I take 10mg of Ramipril every morning | I take 5mg of Ramipril every morning
        Ich nehme täglich 10mg Ramipril | Ich nehme täglich 5mg Ramipril
        My locker number is 12 | My locker number is 40
        The spare key is under the pot | The spare key is in the shed""",
    "unsure": """My sister is called Ana | My sister is called Bea
        I work at Boots | I work at Tesco
        I drive a Honda | I drive a Toyota
        I take 10mg of Ramipril | I take 10mg of Amlodipine now
        Sam takes the number 4 bus | Sam takes the number 9 bus""",
    "apart": """I like tea | I like jazz
        I like tea | I like green tea
        I like tea | I don't like coffee
        I like C | I like C++
        I'm allergic to peanuts | I'm allergic to penicillin
        I live in Oslo | I moved to Paris in 2009
        I live in Leeds | I live in hope
        I have a dog | I have a cat
        I live in Leeds | My sister lives in Paris
        My birthday is 3 May | My son's birthday is 9 June
        My choir is on Tuesdays | My choir is at 7pm
        My choir is on Tuesdays | My yoga class is on Thursdays
        My sister is called Ana | My sister is a doctor
        My car is red | My car is a Honda
        My favourite film is Alien | My favourite food is pasta
        My phone is an iPhone 12 | I upgraded to an RTX 4070
        I live in Leeds | I live near a park
        I live in Leeds | I left Leeds yesterday
        I work at Tesco | I work at night
        My phone is a Pixel | my phone died
        I'm a nurse | I'm vegetarian""",
}


@pytest.mark.parametrize("expected", PAIRS)
def test_how_a_new_statement_stands_to_an_old_one(expected):
    pairs = [[side.strip() for side in line.split("|")] for line in PAIRS[expected].splitlines()]
    found = [(old, new, relation(statement(new), statement(old))) for old, new in pairs]
    assert [each for each in found if each[2] != expected] == []


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("I had a jab yesterday", "I had a jab on Tuesday 9 March 2027"),
        ("I've been sober since last Friday", "I've been sober since Friday 5 March 2027"),
        ("We married two years ago", "We married in 2025"),
        ("My flight is on Friday at 6pm", "My flight is on Friday 12 March 2027 at 6pm"),
        ("My exam is next month", "My exam is in April 2027"),
        ("I get paid on the last Friday of the month", "I get paid on the last Friday of the month"),
        ("My favourite song is Yesterday", "My favourite song is Yesterday"),
    ],
)
def test_days_named_from_today_are_written_out(said, kept):
    assert dated(said, date(2027, 3, 10)) == kept


def test_words_are_said_back_in_the_second_person():
    assert to_you("I’m sure my dog loves me.") == "you're sure your dog loves you"
    assert to_you("My address is me@my.org") == "your address is me@my.org"
    assert to_you('My motto is "I can"') == 'your motto is "I can"'


def test_sentences_survive_initials_and_numbers():
    text = "Dr. J. Smith paid $1.50. It rained!\n2. Then he left. 你好。再见"
    assert [text[start:end] for start, end in sentences(text)] == [
        "Dr. J. Smith paid $1.50.", "It rained!", "2. Then he left.", "你好。", "再见",
    ]  # fmt: skip
