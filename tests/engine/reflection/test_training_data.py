import json

import pytest

from engine import InputError, ModelError, Options
from engine.inference.seam import ChatMessage, Request
from tests.documents import vault


def exported(luna, path, **options):
    luna.training.export_file(path, **options)
    return [json.loads(line)["messages"] for line in path.read_text().splitlines()]


def test_only_good_turns_leave_with_their_context_and_they_render(talk_with, scripted, tmp_path):
    replies = [
        "It should stay at 1.5 bar.",
        "It is «Sydney».",
        "It is Lyon.",
        "It is «Oslo».",
        "Noted, thanks.",
    ]
    talk = talk_with(*replies)
    luna = talk.luna
    with pytest.raises(InputError, match="No turn is good enough"):
        luna.training.export_file(tmp_path / "a.jsonl")
    luna.notes.add(vault(tmp_path / "notes"))
    luna.facts.pin(luna.facts.add("I am a plumber").id, True)
    talk("What pressure should my boiler have?")
    talk("What is the capital of Australia?")
    luna.history.mark(talk("What is the capital of France?").id, "wrong")
    luna.history.mark(talk("What is the capital of Norway?").id, "right")
    luna.history.mark(talk("Is this a good one? password: Otter7Lamp").id, "right")
    talk("What is 2 + 2?")
    boiler, norway = exported(luna, tmp_path / "a.jsonl")
    assert (
        [each["role"] for each in boiler]
        == [each["role"] for each in norway]
        == ["system", "user", "assistant"]
    )
    assert "Worcester" in boiler[1]["content"] and "I am a plumber" in boiler[1]["content"]
    assert (boiler[-1]["content"], norway[-1]["content"]) == (replies[0], "It is Oslo.")
    rendered = scripted("smollm3").prompt_text(Request(tuple(ChatMessage(*each.values()) for each in boiler)))
    assert all(each["content"] in rendered for each in boiler)


def test_what_is_forgotten_erased_or_binned_stays_behind(talk_with, tmp_path):
    talk = talk_with("Your cat is called Miso.", "Tea is nice.", "Rain is wet.", "Snow is cold.")
    luna = talk.luna
    luna.facts.pin(fact := luna.facts.add("My cat is called Miso").id, True)
    turns = [talk(text) for text in ("Tell me about my pet", "Tell me about tea", "Tell me about rain")]
    turns.append(luna.send("Tell me about snow").wait())
    for each in turns:
        luna.history.mark(each.id, "right")
    assert [len(each) for each in exported(luna, tmp_path / "a.jsonl")] == [3, 5, 7, 3]
    luna.facts.forget(fact)
    luna.conversations.erase_messages([turns[2].id])
    luna.conversations.delete(turns[3].conversation)
    (only,) = exported(luna, tmp_path / "a.jsonl")
    assert [each["content"] for each in only[1:]] == ["Tell me about tea", "Tea is nice."]


def test_a_rewrite_that_adds_a_name_or_a_number_or_stops_short_is_dropped(talk_with, tmp_path):
    good = ["You ask about tea.", "It is nice, being warm.", "Try a cup.", "Shall I go on?"]
    numbered, named = ([each, *good[1:]] for each in ("Rain falls 300 times a year.", "So says Aristotle."))
    rewrites = iter([good, numbered, named, good[:3]])
    talk = talk_with("Tea is nice.", "Rain is wet.", reads={"layers": lambda _: ({}, *next(rewrites))})
    for text in ("Tell me about tea", "Tell me about rain"):
        talk.luna.history.mark(talk.luna.send(text).wait().id, "right")
    (only,) = exported(talk.luna, path := tmp_path / "a.jsonl", layered=True)
    assert only[-1]["content"] == "\n\n".join(good)
    with pytest.raises(ModelError, match="nothing was written"):
        talk.luna.training.export_file(path, layered=True)
    assert "You ask about tea" in path.read_text()


def test_an_answer_from_another_programs_instructions_is_left_out(talk_with, tmp_path):
    luna = talk_with("The gate is green.", "Tea is nice.").luna
    luna.send("Tell me about the gate", options=Options(instructions="The gate is green.")).wait()
    luna.send("Tell me about tea").wait()
    assert [each[-1]["content"] for each in exported(luna, tmp_path / "a.jsonl")] == ["Tea is nice."]
