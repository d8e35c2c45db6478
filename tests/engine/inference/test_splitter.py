from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.inference.formats import JSON, THINK
from engine.inference.seam import Called, Said, Thought, ToolCall, ToolSpec
from engine.inference.splitter import Characters, Splitter
from engine.types import Token

PARTS = ["<think>", "</think>", "<tool_call>", "</tool_call>", '{"name": "a"}', "<", "</th", "x", " ", "\n"]
PARTS += ["```", "[", "]", "{", "}", "{'name': 'a', ", "'arguments': {}"]


def split(pieces):
    splitter = Splitter(THINK, calls=JSON, tools=[ToolSpec("a", "", {})])
    events = [event for piece in pieces if piece for event in splitter.feed(Token(piece, 0.5))]
    events += splitter.finish()
    return (
        "".join(event.text for event in events if isinstance(event, Thought)),
        "".join(event.token.text for event in events if isinstance(event, Said)),
        [event.call for event in events if isinstance(event, Called)],
    )


@given(st.lists(st.sampled_from(PARTS), max_size=12).map("".join), st.lists(st.integers(0, 80)))
def test_where_the_tokens_are_cut_changes_nothing(text, cuts):
    assert split(text[a:b] for a, b in pairwise([0, *sorted(cuts), 1000])) == split([text])


def test_a_tag_inside_the_answer_is_only_text():
    assert split(["Use ", "<think>", " tags"]) == ("", "Use <think> tags", [])


CALL = '{"name": "a", "arguments": {"b": "}", "c": true}}'


@pytest.mark.parametrize(
    "written",
    [
        CALL,
        f"```json\n{CALL}\n```",
        f"[{CALL}]",
        f"{CALL}\n</tool_call>",
        f'{{"type": "function", "function": {CALL}}}',
        '{"type": "function", "name": "a", "parameters": {"b": "}", "c": true}}',
        "{'name': 'a', 'arguments': {'b': '}', 'c': True}}",
        "<tool_call>{'name': 'a', 'arguments': {'b': '}', 'c': True}}</tool_call>",
    ],
)
def test_a_call_is_never_text_however_it_is_written(written):
    assert split(f"Yes. {written}") == ("", "Yes. ", [ToolCall("a", {"b": "}", "c": True})])


def test_an_untagged_call_that_is_cut_short_is_not_shown():
    _, said, (call,) = split(CALL[:-5])
    assert not said and call.error


@pytest.mark.parametrize("text", ['{"name": "Bo"}', "```json\n[1, {}]\n```", "a [link](b) and `code`", "{"])
def test_what_only_starts_like_a_call_is_text(text):
    assert split(text) == ("", text, [])


def test_a_broken_call_says_why():
    (call,) = split(["<tool_call>{oops</tool_call>"])[2]
    assert "could not be read" in call.error


def test_a_split_character_takes_the_lowest_probability():
    characters, data = Characters(), "🦩".encode()
    fed = [characters.feed(data[n : n + 1], p, ()) for n, p in enumerate([0.9, 0.2, 0.7, 1])]
    assert fed == [None, None, None, Token("🦩", 0.2)]


def test_a_character_that_was_never_finished_is_dropped():
    characters = Characters()
    assert characters.feed(b" \xf0\x9f", 0.5, ()) is None
    assert characters.flush() == Token(" ", 0.5)
