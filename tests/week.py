"""A week of chats on an injected clock, with idle time between them."""

from engine import Options

DAYS = [
    [
        "I'm planning a trip to Lisbon in May.",
        "I've decided to go by train.",
        "I still need to ask my manager for the time off.",
    ],
    ["Who composed the opera Rusalka?", "No, that's wrong.", "How tall is Mount Kenya?"],
    ["Explain how sourdough rises.", "That was too long.", "Remind me tomorrow at 9am to feed the starter"],
    [],
    ["How are you feeling today?", "What year did the Hanseatic League end?"],
    ["My bike chain keeps slipping. What causes that?", "Let's replace the cassette first."],
    ["Give me a tip for staying calm.", "I have a job interview on Thursday."],
]


def live(luna, clock, days=DAYS):
    for day in days:
        conversation = None
        for text in day:
            conversation = luna.send(text, conversation, Options(seed=1)).wait().conversation
            clock.advance(minutes=1)
        clock.advance(hours=1)
        luna.reflection.when_due()
        clock.advance(hours=23)
