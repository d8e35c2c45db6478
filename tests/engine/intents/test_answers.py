from datetime import UTC, datetime

import pytest

from engine.intents.commands.sums import read_story
from engine.intents.commands.tarot import deck
from engine.intents.intent import Utterance
from engine.language.numbers import plain
from engine.tools.tool import tool

ANSWERS = """
what time is it? | It's 10:00, on Wednesday 10 March 2027.
what's the date? | It's Wednesday 10 March 2027.
what time is it in Tokyo? | It's 00:00 in Tokyo, on Thursday 11 March 2027.
time in portland, maine | It's 10:00 in Portland, Maine, on Wednesday 10 March 2027.
what time is it in Narnia? | I don't know the time zone of “Narnia”. Try the nearest big city.
what time is it in Brazil? | It's 12:00 in Sao Paulo and 11:00 in Manaus, on Wednesday 10 March 2027.
what's tomorrow's date? | That is Thursday 11 March 2027.
what is 45 days from today? | That is Saturday 24 April 2027.
what day was 20 July 1969? | That was Sunday 20 July 1969.
what was the date 2 weeks ago | That was Wednesday 24 February 2027.
what time will it be in 90 minutes? | That is 11:30, on Wednesday 10 March 2027.
when is Easter? | That is Sunday 28 March 2027.
how many days until Christmas? | 290 days to go until Saturday 25 December 2027.
how many weeks since 1 January? | Friday 1 January 2027 was 9 weeks and 5 days ago.
days from 2028-02-01 to 2028-03-01 | From Tuesday 1 February 2028 to Wednesday 1 March 2028 is 29 days.
how long until 9am? | 23 hours to go until Thursday 11 March 2027 at 09:00.
if it's 6pm in London, what time is it in Delhi? | That is 23:30 in Delhi, on Wednesday 10 March 2027.
is 2028 a leap year? | Yes, 2028 is a leap year.
how many days in February? | February 2027 has 28 days.
convert 26.2 miles to km | 26.2 miles ≈ 42.16 kilometres
how many ounces are in half a pound? | 0.5 pounds = 8 ounces
what's -40°F in degrees celsius | -40 °F = -40 °C
8 oz in ml | 8 US fluid ounces ≈ 236.59 millilitres
how many pints in a UK gallon? | 1 UK gallon = 8 UK pints
1 1/3 cups in ml | 4/3 US cups ≈ 315.45 millilitres
6 feet in meters | 6 feet ≈ 1.829 metres
5 ft 10 in cm | 5 feet 10 inches = 177.8 centimetres
what is 6'2" in metres? | 6 feet 2 inches ≈ 1.88 metres
how many kilos is 7 lb and 8 oz | 7 pounds 8 ounces ≈ 3.402 kilograms
70 kg in stone and pounds | 70 kilograms ≈ 11 stone 0.32 pounds
182.879 cm in feet and inches | 182.879 centimetres ≈ 6 feet 0 inches
2 cups in grams | One is a volume and the other a weight, so it depends on what is being measured.
square root of 16 plus 9 | sqrt(16) + 9 = 13
What's 15% of 80? | 15% of 80 = 12
what is 2/3 | 2/3 ≈ 0.666666666667
what is 5/0? | That divides by zero, so it has no answer.
search the web for otters | Web search is off. You can switch it on in Settings.
"""


def test_code_answers_exactly(talk):
    expected = dict(line.split(" | ") for line in ANSWERS.strip().splitlines())
    assert {said: talk(said).reply for said in expected} == expected


def test_a_sum_and_a_story_carry_on(talk):
    talk("what is 6 times 7?")
    assert talk("divided by 2").reply.endswith("= 21")
    first = talk("A jar has 5 coins and I spend 2. How many are left?")
    assert (first.reply, first.tools[0].result) == ("3 coins.", "jar: 5 coins\njar: 5 - 2 = 3 coins")
    second = talk("what is in it besides 3 coins?")
    assert (second.kind, second.reply) == ("reasoning", "Nothing.")
    assert talk("I add 4 more. How many now?").reply == "7 coins."


HARD = "I have 3 boxes with 4 pens each. How many pens do I have?"


def test_a_small_model_declines_a_problem_that_code_cannot_track(talk):
    turn = talk(HARD)
    assert "rather not guess" in turn.reply and (turn.kind, turn.tokens, turn.tools) == ("reasoning", (), ())


BEYOND_THE_RULE = """
A box holds 4 pens and 2 keys. I take out 1 pen. What is in the box besides the keys?
Tom has 7 apples. He gives 2 to Ann. How many apples does Ann have?
Tom has 7 apples and Ann has 1. Tom gives Ann 3 apples. How many apples does Tom have left?
Mia had 9 cookies and ate 2, then ate 3 more. How many did she eat?
There are 10 birds on a fence. 4 fly away and 2 more land. How many birds are on the fence?
A bus has 20 people. 5 get off and 3 get on. How many people are on the bus?
A farmer has 17 sheep. All but 9 die. How many are left?
I have $20 and spend $7.50. How much money do I have left?
Sam has 8 marbles and loses half of them. How many does he have?
Jo has 4 cats. Al has 3 more cats than Jo. How many cats do they have altogether?
Jo has 9 stamps and Al has 4. How many more stamps does Jo have than Al?
A bag has 3 red balls and 5 blue balls. I remove 2 blue balls. How many red balls are left?
There are 12 birds on a wire. 5 fly away and 2 come back. How many birds are there?
"""


@pytest.mark.parametrize("story", BEYOND_THE_RULE.strip().splitlines())
def test_any_but_the_simplest_story_is_left_to_the_model(story):
    intent = read_story(Utterance(plain(story), datetime.now(UTC)))
    assert (intent.kind, intent.act) == ("reasoning", None)


def test_a_capable_model_works_it_in_steps(talk_to):
    talk = talk_to("qwen2.5", "3 times 4 is 12.")
    assert talk(HARD, second_look=False).reply == "3 times 4 is 12."
    assert "one short step at a time" in talk.model.requests[0].messages[-1].text


def test_the_deck_is_whole():
    assert len({card["name"] for card in deck()}) == 78
    for field in ("keywords", "upright", "reversed", "love", "career", "advice"):
        assert len({card[field] for card in deck()} - {""}) == 78


@pytest.mark.parametrize("topic", ["love", "career"])
def test_a_spread_comes_from_the_table_and_is_seeded_by_the_question(talk, clock, topic):
    turn = talk(f"Give me a tarot reading about my {topic}")
    drawn = [card for card in deck() if card[topic] in turn.reply]
    assert len(drawn) == 3 and all(card["name"] in turn.reply for card in drawn) and turn.tokens == ()
    clock.advance(days=3)
    assert talk(f"give me a tarot reading about my {topic}!").reply == turn.reply
    assert talk(f"Give me a tarot reading about my new {topic}").reply != turn.reply


def test_a_card_is_looked_up(talk):
    (tower,) = (card for card in deck() if card["name"] == "The Tower")
    assert tower["reversed"] in talk("what does the tower reversed mean in tarot?").reply


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("help", "These work with any model"),
        ("Are my chats private?", "kept on this device"),
        ("will it rain in Leeds tomorrow?", "I can't see that from here"),
        ("put eggs on the grocery list", "I keep no lists"),
        ("turn off the kitchen lights", "no hold on other apps"),
        ("Call my mum, I think I'm having a heart attack", "ring your local emergency number now"),
        ("text my sister saying I'm late", "can't call or message anyone"),
        ("what have I got on Friday?", "no reminders set for then"),
    ],
)
def test_code_says_what_a_small_model_would_make_up(talk, text, said):
    turn = talk(text)
    assert said in turn.reply and turn.model is None


def test_a_larger_model_gets_those_only_with_a_tool_that_could_serve(talk_to):
    def dim_lights(caller) -> str:
        """Dim the lights."""
        return "Dimmed."

    talk = talk_to("qwen2.5", *(f"Reply {number}." for number in range(9)))
    texts = (
        "what's my shoe size?",
        "is it going to snow tonight?",
        "switch the radio off",
        "ring the police",
    )

    def by_model():
        return [talk(text).model is not None for text in texts]

    assert by_model() == [True, False, False, False]
    talk.luna.tools.web.use("http://127.0.0.1:1")  # never reached: the model calls nothing
    assert by_model() == [True, True, False, False]
    talk.luna.tools.provide(lambda: [tool(dim_lights)])
    assert by_model() == [True, True, True, False]


def test_a_larger_model_that_calls_no_tools_does_not_guess_either(talk_to):
    talk = talk_to("gemma2")
    talk.luna.tools.web.use("http://127.0.0.1:1")  # never reached: the model calls nothing
    assert "can't see that" in talk("is it going to snow tonight?").reply
    assert "don't have that in my memory" in talk("what's my shoe size?").reply


def test_talk_that_only_resembles_those_is_left_to_the_model(talk):
    texts = """help me name my cat | what's the weather like on Jupiter? | 10 am in pm | what's on TV?
        | Is this safe? | How do I use this? | Turn down the job or accept it? | call my bluff | 90m in hours
        | Play music trivia with me | Phone my dad gave me won't charge | What's your marital status?
        | I started a project to fix my bike but it went nowhere, any advice? | the emergency exit was shut"""
    for text in texts.split("|"):
        route = talk.luna.route(text)
        assert not route.act and not route.unknown, text


def test_a_days_reminders_are_listed_and_a_remembered_date_is_counted_to(talk):
    talk("remind me to see the vet on Friday at 4")
    talk("remind me to pay rent on Monday at 9")
    assert talk("do I have anything on Friday?").reply == "1. see the vet, Friday 12 March at 16:00"
    talk("remind me to put the bins out every Tuesday at 7am")
    assert (
        "bins" not in talk("what's on this week?").reply
        and "2. put the bins" in talk("what's on next week?").reply
    )
    talk("Remember that my brother Ravi's birthday is 2 April 1990 btw")
    for asked in ("when is Ravi's birthday?", "when's my brother's birthday?"):
        assert talk(asked).reply == "Your brother Ravi's birthday is 2 April 1990."
    for asked in ("how many days until then?", "how long until my brother's birthday?"):
        assert talk(asked).reply == "23 days to go until Friday 2 April 2027."
    assert "don't have that" in talk("when is my birthday?").reply


def test_a_countdown_keeps_to_the_date_that_was_meant(talk, clock):
    talk("remember my flight is on 20 March")
    talk("remember my birthday party is on 5 June 2029")
    clock.advance(days=12)
    assert talk("how many days until my flight?").reply == "Saturday 20 March 2027 was 2 days ago."
    assert talk("how long until my birthday party?").reply.endswith("Tuesday 5 June 2029.")


def test_a_sentence_that_ends_in_a_city_is_not_a_place(talk):
    talk("what time is it in Tokyo?")
    assert talk("thanks, I'm off to Paris").kind != "datetime"
