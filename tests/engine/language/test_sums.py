import pytest

from engine import InputError
from engine.language.arithmetic import NotASumError, calculate
from engine.language.stories import solve


@pytest.mark.parametrize(
    ("text", "value"),
    {
        "2+2*3": "8",
        "0.1 + 0.2": "0.3",
        "1,200 x 3": "3,600",
        "twelve times seven": "84",
        "two hundred and five minus six": "199",
        "1.5 million / 3": "500,000",
        "15% of 80": "12",
        "20% off $50": "40",
        "80 + 15%": "92",
        "10 % 3": "1",
        "2^64": "18,446,744,073,709,551,616",
        "the square root of 144": "12",
        "sqrt(2)": "about 1.41421356237",
        "1/3": "about 0.333333333333",
        "2(3+4)": "14",
        "-3 squared": "-9",
        "5!": "120",
        "subtract 4 from 10": "6",
        "the average of 2, 4 and 9": "5",
        "3/4 of 60": "45",
        "two point five million times 2": "5,000,000",
        "10 divided by 1/2": "20",
        "3 1/2 plus 2 1/4": "5.75",
        "two thirds of 90": "60",
        "007 + 1": "8",
    }.items(),
)
def test_sums_are_exact_or_say_about(text, value):
    assert calculate(text) == value


@pytest.mark.parametrize(
    ("text", "cause"),
    {
        "1/0": "zero",
        "9**9**9": "too big",
        "99999!": "too big",
        "sqrt(-1)": "real",
        "(-8)**0.5": "real",
    }.items(),
)
def test_a_sum_with_no_answer_says_why(text, cause):
    with pytest.raises(InputError, match=cause):
        calculate(text)


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').getcwd()",
        "(1).real",
        "'a'*9",
        "[1]*9",
        "sqrt",
        "True+1",
        "1+" * 300 + "1",
        "(" * 300,
    ],
)
def test_nothing_but_arithmetic_is_worked(text):
    with pytest.raises(NotASumError):
        calculate(text)


STORIES = """
A jar has 5 coins and I spend 2. How many are left? | 3 coins.
A jar has 5 coins and I spend 2. What is in it besides 3 coins? | Nothing.
I have twelve eggs. I use three and buy six more. How many eggs do I have now? | 15 eggs.
If I have 3 oranges and eat 2, how many are left? | 1 orange.
A shelf has 6 books. I add 4 books. How many books are on the shelf? | 10 books.
Tom has 7 apples. He gives away 2 and finds 1. How many apples does Tom have left? | 6 apples.
Mia had 9 cookies and ate 2, then ate 3 more. How many are left? | 4 cookies.
I have 1,200 stamps and sell 200 of them. How many do I have? | 1,000 stamps.
A bag holds 3 berries and I take out 2. How many are in the bag? | 1.
"""


@pytest.mark.parametrize(("story", "answer"), [line.split(" | ") for line in STORIES.strip().splitlines()])
def test_a_story_is_tracked_and_only_the_question_answered(story, answer):
    assert solve(story).answer == answer


@pytest.mark.parametrize(
    "story",
    [
        "There are 10 kids in a room and 3 hide. How many kids are there?",
        "I have 3 apples and eat 5. How many are left?",
        "I have 3 apples. Yesterday I ate 2. How many do I have?",
        "I have 5 coins and don't spend 2. How many are left?",
        "I have 5 coins and spend some. How many are left?",
        "I have 3 boxes with 4 pens each. How many pens do I have?",
        "I have 5 apples and eat 2. How many pears do I have?",
        "I have 5 apples and Tom eats 2 pears. How many apples does Tom have?",
        "I have $20 and buy 3 apples. How much money do I have left?",
        "I have 20 dollars and buy a book for 5 dollars. How many dollars do I have?",
        "I have 9 eggs and make 2 cakes. How many eggs are left?",
        "Tom has 5 apples. Ann has 3 apples. She eats 1 and he eats 2. How many does Ann have?",
        "I have 3 apples and ate 2. How many do I have?",
        "I have 3 apples and take 2. How many do I have?",
        "I have 5 apples and he eats 2. How many do I have?",
        "I have 20 dollars and buy 2. How many are left?",
        "I have 5 apples and eat 2 and a half. How many are left?",
        "I have 5 apples and eat 2.5. How many are left?",
        "Tom has 5 apples and I eat 2. How many are left?",
        "Tom has 5 apples and eats 2. How many do I have?",
        "Everyone has 5 apples and eats 2. How many are left?",
        "A jar has 5 coins and I find 2. How many are left?",
        "A jar has 5 coins and I take 2. How many do I have?",
        "A jar has 5 coins and I spend 2. What is in it besides 2 coins?",
    ],
)
def test_a_story_that_is_not_wholly_understood_gets_no_answer(story):
    assert solve(story) is None


def test_a_second_supposition_is_not_added_to_the_first():
    first = solve("I have 5 apples. If I eat 2, how many are left?")
    assert first.answer == "3 apples."
    assert solve("If I eat 3, how many are left?", first.told) is None
