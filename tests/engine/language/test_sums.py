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
A box holds 4 pens and 2 keys. I take out 1 pen. What is in the box besides the keys? | 3 pens.
I have twelve eggs. I use three and buy six more. How many eggs do I have now? | 15 eggs.
Tom has 7 apples. He gives 2 to Ann. How many apples does Ann have? | 2 apples.
Tom has 7 apples and Ann has 1. Tom gives Ann 3 apples. How many apples does Tom have left? | 4 apples.
Mia had 9 cookies and ate 2, then ate 3 more. How many did she eat? | 5 cookies.
There are 10 birds on a fence. 4 fly away and 2 more land. How many birds are on the fence? | 8 birds.
A bus has 20 people. 5 get off and 3 get on. How many people are on the bus? | 18 people.
A farmer has 17 sheep. All but 9 die. How many are left? | 9 sheep.
I have $20 and spend $7.50. How much money do I have left? | 12.5 dollars.
Sam has 8 marbles and loses half of them. How many does he have? | 4 marbles.
Jo has 4 cats. Al has 3 more cats than Jo. How many cats do they have altogether? | 11 cats.
Jo has 9 stamps and Al has 4. How many more stamps does Jo have than Al? | 5 stamps.
A bag has 3 red balls and 5 blue balls. I remove 2 blue balls. How many red balls are left? | 3 red balls.
If I have 3 oranges and eat 2, how many are left? | 1 orange.
There are 12 birds on a wire. 5 fly away and 2 come back. How many birds are there? | 9 birds.
A shelf has 6 books. I add 4 books. How many books are on the shelf? | 10 books.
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
    ],
)
def test_a_story_that_is_not_wholly_understood_gets_no_answer(story):
    assert solve(story) is None
