import random
from datetime import timedelta

import pytest

from engine import Companion
from tests.conftest import Clock

KINDS = {
    "reminder": """
        Could you please remind me to call my mum tomorrow?
        In ten minutes, remind me to check the oven
        I have the dentist on Friday at 3, remind me
        don't let me forget the bins tonight
        set a 10 minute timer for the pasta
        timer 5 minutes
        I need an alarm for 6:30
        wake me up at seven
        let me know when 20 minutes are up
        reminder: buy milk
        set an alarm
        what reminders do I have?
        how long is left on my timer?
        was there something I wanted to be reminded about?
        cancel my 7am alarm
        snooze""",
    "datetime": """
        what time is it?
        What's the date today?
        do you have the time
        what time is it in São Paulo right now?
        what day will it be in 45 days?
        how many days until Christmas?
        what year is it
        what is 3pm London time in Tokyo?""",
    "calculation": """
        what's 15% of 80?
        12*7
        what is 10 - 3
        calculate the square root of two
        1/0 = ?""",
    "reasoning": """
        A jar has 5 coins and I spend 2. How many are left?
        I have 3 boxes with 4 pens each. How many pens do I have?
        A train goes 60 mph for 2 hours. How far does it go?""",
    "skill": """
        Give me a tarot reading about my job
        draw a tarot card
        what does the Three of Swords mean?""",
    "small_talk": """
        good! how about yourself?
        fancy a game?
        hey Luna, how are you doing?
        thanks a lot!""",
    "code": """
        write a timer in Python
        why does setTimeout(remind, 500) fire twice?
        import time; time.sleep(5)""",
    "self": """
        how sure are you about that?
        hello! first time here, what sort of stuff can you do?
        what are you actually useful for?""",
    "memory": "what do you remember about my life?",
    "open": """
        I'd like to go camping, which stove is best?
        remind me what the capital of France is
        how do I set an alarm on an iPhone?
        my alarm is at 7 and I hate it
        Translate into French: remind me to buy milk at 5
        write a reminder email to my landlord
        I need an alarm clock that is very loud
        what time does the bank close?
        what time is it best to water plants?
        what is the date of the French Revolution?
        I have 2 kids. How much should I save for college?
        what is 9/11?
        what can you do to get rid of moths?
        what can I do with a history degree?
        555-1234
        what is the history of tarot?
        Recuérdame llamar a mamá mañana a las 5
        Quelle heure est-il ?
        Wie geht es dir?
        5分後にタイマーをセットして""",
}
FIGURES = """
    that reminds me of Rome
    you remind me of my sister
    these songs remind me to be kind
    don't remind me!
    remind me of your name
    wake me up when September ends
    that set off alarm bells
    it's time to make a change
    what a time to be alive
    do you have time for a chat?
    I never remember to water the plants on Monday
    tell me about tomorrow's weather
    my mum said, remind me at 5
    time flies
    I'm in two minds
    stop the clock
    what a day"""


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


@pytest.fixture(scope="module")
def router(starter, tmp_path_factory):
    with Companion(tmp_path_factory.mktemp("router"), starter.parent, clock=Clock()) as luna:
        yield luna
        assert luna.reminders.open() == luna.conversations.recent() == []


@pytest.mark.parametrize(("kind", "text"), [(kind, text) for kind in KINDS for text in lines(KINDS[kind])])
def test_a_message_gets_its_kind(router, kind, text):
    assert router.route(text).kind == kind


@pytest.mark.parametrize("text", lines(FIGURES))
def test_a_figure_of_speech_is_no_command(router, text):
    assert router.route(text).act is None


@pytest.mark.parametrize("damage", ["missing", "cut"])
def test_the_rules_work_without_the_embedder(starter, tmp_path, damage):
    if damage == "cut":
        (tmp_path / "all-minilm-l6-v2.gguf").write_bytes(
            (starter.parent / "all-minilm-l6-v2.gguf").read_bytes()[:900_000]
        )
    with Companion(models=tmp_path) as luna:
        kinds = [luna.route(text).kind for text in ("timer 5 minutes", "hello", "good! how about yourself?")]
        assert kinds == ["reminder", "small_talk", "open"]
        assert luna.send("what is 6 times 7?").wait().reply == "6 times 7 = 42"


WORDS = sorted({word for text in (*KINDS.values(), FIGURES) for word in text.split()})


def test_no_message_breaks_it_or_is_set_in_the_past(router):
    """At any hour, and with words of other messages thrown in."""
    chance, ahead = random.Random(0), []
    every = [line for text in KINDS.values() for line in lines(text)]
    timed = [line for line in every if router.route(line).when]
    for line in chance.choices(every, k=300) + chance.choices(timed, k=300):
        words, at = line.split(), chance.randrange(10)
        text = " ".join(words[:at] + chance.sample(WORDS, chance.randrange(4)) + words[at:])
        now = router.clock() + timedelta(minutes=chance.randrange(7 * 24 * 60))
        if when := router.route(text, now).when:
            ahead.append(when - now)
    assert len(ahead) > 100 and min(ahead) > timedelta(0)
