import pytest

from engine import Token
from engine.review.flags import MEANINGS, Seen, review
from engine.review.specifics import grounding
from engine.types import ToolUse


def used(name, result="ok"):
    return [ToolUse(name, {}, result)]


def odds(*pairs):
    tokens = [Token(text, p) for text, p in pairs]
    return {"tokens": tokens, "reply": "".join(token.text for token in tokens)}


RAISED = [
    ("promised_tool", "I'll look that up", {"reply": "I'll look that up for you."}),
    ("promised_tool", "get_datetime", {"thinking": "This is a job for get_datetime."}),
    ("promised_tool", "I’ve set a reminder", {"reply": "Done! I’ve set a reminder."}),
    ("promised_tool", "I'll remember that", {"reply": "I'll remember that.", "tools": used("calculate")}),
    ("guessed", "I don't know the year", {"thinking": "Hm. I don't know the year. Say something."}),
    ("guessed", "I'll just guess", {"thinking": "I'll just guess."}),
    ("date_math", "10 days from Monday", {"thinking": "10 days from Monday, so Thursday."}),
    ("date_math", "March 3 plus 14 days is March 17", {"thinking": "March 3 plus 14 days is March 17."}),
    (
        "date_math",
        "Today is Friday, so tomorrow is Saturday",
        {"thinking": "Today is Friday, so tomorrow is Saturday."},
    ),
    ("leaked", "The user wants a poem", {"reply": "The user wants a poem. Roses are red."}),
    ("leaked", "</think>", {"reply": "Hm.</think> Hello."}),
    ("tool_failed", "Error: no such file", {"tools": used("read_file", "Error: no such file")}),
    ("tool_failed", "Build finished with 3 errors", {"tools": used("build", "Build finished with 3 errors")}),
    ("tool_failed", '{"error": "quota"}', {"tools": used("api", '{"error": "quota"}')}),
    ("cut_off", "and then I", {"thinking": "and then I", "thinking_closed": False, "reply": ""}),
    ("broke_character", "As an AI language model", {"reply": "As an AI language model, I can't say."}),
    ("broke_character", "I don't have feelings", {"reply": "I don't have feelings, but thanks."}),
    ("ungrounded", "$499", {"reply": "It costs $499.", "user": "Is it under $500?"}),
    ("low_confidence", "Canberra", odds(("It is", 0.9), (" Can", 0.3), ("berra", 0.4), (".", 0.9))),
]
NEAR_MISSES = [
    ("promised_tool", {"reply": "I'll look that up.", "tools": used("search_notes")}),
    ("promised_tool", {"reply": "Shall I set a reminder? If you like, I'll search the web."}),
    ("promised_tool", {"thinking": "I don't need web_search for this. Let me calculate the sum by hand."}),
    ("promised_tool", {"reply": "The web_search tool finds pages.", "user": "What does web_search do?"}),
    ("promised_tool", {"reply": "You should look that up. Let me remind you that it rains."}),
    ("guessed", {"thinking": "I don't know.", "reply": "I'm not sure, but it may be Oslo."}),
    ("guessed", {"thinking": "I don't know.", "tools": used("web_search")}),
    ("guessed", {"thinking": "I'm not sure what the user wants. I know this one."}),
    ("guessed", {"thinking": 'They said "I don\'t know what to cook".'}),
    ("guessed", {"thinking": "I don't know which city.", "reply": "Which city do you mean?"}),
    ("date_math", {"thinking": "10 days from Monday.", "tools": used("get_datetime")}),
    ("date_math", {"thinking": "They leave on Monday. The trip lasts 3 days. 12 + 30 = 42."}),
    ("date_math", {"thinking": "Five classes, in a week from Monday to Friday."}),
    ("date_math", {"reply": "10 days from Monday is Thursday."}),
    ("leaked", {"reply": "See the user manual. When the user wants help, show it."}),
    ("leaked", {"reply": "The user wants fewer clicks.", "user": "What do my users want?"}),
    ("leaked", {"reply": "Models write `<think>` first.", "thinking": "The user wants to know."}),
    ("tool_failed", {"tools": used("build", "Finished: 0 errors, 10 passed, 0 failed")}),
    ("tool_failed", {"tools": used("api", '{"error": null, "ok": true}')}),
    ("tool_failed", {"tools": used("web_search", "Error handling in Python\nError: is how they begin")}),
    ("cut_off", {"thinking": "and then I"}),
    (
        "broke_character",
        {"reply": "A language model predicts words. I don't have feelings about the colour."},
    ),
    ("broke_character", {"reply": 'Chatbots often say "as an AI, I cannot". She works as an AI researcher.'}),
    ("ungrounded", {"reply": "It has 16 GB.", "sources": {"notes": "RAM: 16GB"}}),
    ("low_confidence", odds(("It", 0.2), (" really", 0.2), (" is", 0.9), (" Oslo", 0.95))),
    ("low_confidence", odds(("It is", 0.9), (" Oslo", 0.3), (".", 0.9))),
    ("low_confidence", odds(("It is", 0.9), (" Can", 0.3), ("berra", 0.4)) | {"user": "Is it canberra?"}),
]


def flags(given):
    return review(Seen(**{"reply": "It is so.", "statuses_known": False} | given)).flags


def test_every_flag_has_both_kinds_of_test():
    assert {case[0] for case in RAISED} == {case[0] for case in NEAR_MISSES} == set(MEANINGS)


@pytest.mark.parametrize(("name", "evidence", "given"), RAISED)
def test_a_flag_comes_alone_with_the_exact_words(name, evidence, given):
    assert flags(given) == ({"name": name, "evidence": evidence},)


@pytest.mark.parametrize(("name", "given"), NEAR_MISSES)
def test_a_near_miss_raises_nothing(name, given):
    assert name not in [flag["name"] for flag in flags(given)]


SOURCES = """
It is $1,200. | about 1200 dollars | yes
It is $1.5 million. | 1,500,000 USD | yes
It is $1,200. | my budget is 1200 | yes
It is €1,200. | it costs $1200 | no
It has 16GB. | 16 GB of memory | yes
It has 16 GB. | 16 MB of cache | no
It has 6 GB. | 16 GB | no
Wait 90 minutes. | it takes 1.5 hours | yes
Wait 5 minutes. | five minutes will do | yes
Wait 5-10 minutes. | 5 minutes | no
Bake at 180°C. | 180 degrees | yes
Bake at 180°C. | 180°F | no
It rose 12%. | twelve percent | yes
Use port 80. | it listens on 8096 | no
Use port 8096. | http://nas.local:8096/web | yes
Install Python 3.11. | python 3.11.7 is here | yes
Install Python 3.1. | python 3.11 is here | no
Get v2.4.1. | version 2.4.10 | no
It opened in 1987. | since 1987 | yes
It opened in 1987. | order 119870 | no
Come at 2pm. | at 14:00 | yes
See https://example.org/docs. | www.example.org/docs/start | yes
See https://example.org/docs. | https://example.org/doc | no
Edit /etc/luna/app.conf now. | it is in /etc/luna/app.conf. | yes
Edit ~/notes/a.md now. | ~/notes/b.md | no
"""


@pytest.mark.parametrize(
    ("reply", "source", "found"), [line.split(" | ") for line in SOURCES.strip().splitlines()]
)
def test_specifics_are_matched_by_value(reply, source, found):
    (specific,) = grounding(reply, {"notes": source})
    assert specific.text in reply and specific.source == {"yes": "notes", "no": None}[found]


@pytest.mark.parametrize(
    "reply",
    [
        "1. Boil\n2. Stir\n10) Serve",
        "Run `sleep 5m` or\n```\nlisten 8080; # v1.2.3 16GB\n```",
        "Two or 3 ideas, and/or more.",
        "It has 1500 rooms.",
    ],
)
def test_numbering_code_and_bare_counts_are_no_claims(reply):
    assert grounding(reply, {}) == ()


def test_her_own_words_from_a_search_of_history_are_no_source():
    found = ToolUse("search_history", {}, "You: It cost $40.\nMe: It weighs 9 kg.")
    specifics = review(Seen("It cost $40 and weighs 9 kg.", tools=[found])).specifics
    assert [(each.text, each.source) for each in specifics] == [("$40", "search_history"), ("9 kg", None)]
