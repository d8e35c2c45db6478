"""What the user has seen is kept."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from engine import Companion, LunaError, ModelError
from engine.inference.seam import Said
from tests.conftest import ROOT, STARTER
from tests.devices import model_held
from tests.scripted import call


def failing_after(model, tokens, passes=0, error=ModelError):
    """Patch a scripted model's lender, so that it breaks down after that many whole passes."""
    real, left = model.generate, iter(range(passes))

    def generate(request, stop):
        whole, said = request.aside or next(left, None) is not None, 0
        for event in real(request, stop):
            if not whole and (said := said + isinstance(event, Said)) > tokens:
                raise error("The model broke down.")
            yield event

    return generate


@pytest.mark.parametrize("error", [ModelError, RuntimeError])
def test_a_model_that_fails_mid_reply_leaves_its_words(talk_to, monkeypatch, error):
    talk = talk_to("qwen2.5", "The sea is salty because of rocks.")
    monkeypatch.setattr(talk.model, "generate", failing_after(talk.model, 4, error=error))
    with pytest.raises(LunaError):
        talk("Why is the sea salty?")
    (turn,) = talk.luna.history.turns()
    assert (turn.reply, turn.finish, len(turn.tokens)) == ("The sea is salty", "interrupted", 4)
    assert list(talk.luna.paths.unfinished.iterdir()) == []


@pytest.mark.parametrize("passes", [1, 2])
def test_a_second_look_that_fails_leaves_her_first_answer(talk_to, monkeypatch, passes):
    first = "It is« Sydney Town»" + ", and so on" * 3
    talk = talk_to("qwen2.5", first, call("qwen2.5", "get_datetime"), "Hm.", "It is Canberra.")
    talk.luna.behaviour.set("second_look", "vote")
    monkeypatch.setattr(talk.model, "generate", failing_after(talk.model, 0, passes))
    turn = talk("Which city is the capital there?")
    assert turn.reply.startswith("It is Sydney Town, and so on") and turn.hedged


def test_a_killed_process_leaves_its_words_and_a_live_one_is_left_alone(installed):
    with Companion() as luna:
        luna.models.tune(luna.models.find(STARTER), {"max_tokens": 2000})
    script = (
        "import json, sys, engine\n"
        "from engine.turn.stream import Stream\n"
        "emit = Stream.emit\n"
        "def slow(stream, event):\n"
        "    emit(stream, event)\n"
        "    if len(seen := stream._reply.text) > 20: print(json.dumps(seen), flush=True); sys.stdin.read()\n"
        "Stream.emit = slow\n"
        "engine.Companion().send('Tell me a long story about a fox').wait()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, **pipes) as process:
        seen = json.loads(process.stdout.readline())
        with Companion() as luna:
            assert [each.finish for each in luna.history.turns()] == ["unanswered"]
        process.kill()
    for _ in range(2):
        with Companion() as luna:
            turns = [(each.reply, each.finish, each.model) for each in luna.history.turns()]
            assert turns == [(seen.strip(), "interrupted", STARTER)]


def test_messages_sent_without_waiting_queue_and_all_show(talk):
    luna, chat = talk.luna, talk("What is 1 + 1?").conversation
    with model_held(luna), ThreadPoolExecutor(8) as pool:
        first = luna.send("Why is the sea salty?", chat)
        replies = list(pool.map(lambda number: luna.send(f"What is {number} + 100?", chat), range(8)))
    turns = [each.wait() for each in (first, *replies)]
    thread = luna.conversations.thread(luna.conversations.leaf(chat))
    assert [each.role for each in thread] == ["user", "assistant"] * 10
    pairs = {(asked.text, reply.text) for asked, reply in zip(thread[2::2], thread[3::2], strict=True)}
    assert pairs == {(each.user, each.reply) for each in turns}
    assert all(each.reply.strip() in "".join(luna.transfer.exported("md")) for each in turns)


def test_a_small_model_that_repeated_itself_has_its_history_back_next_time(talk_to):
    same = "The quick brown fox is a fine animal that lives in the woods."
    talk = talk_to("qwen2.5", same, same, "Owls hunt at night.", "Bats too.", parameters=10**8)
    for text in ("Tell me about foxes", "Tell me about owls", "Tell me about bats"):
        talk(text, seed=1)
    again, later = (talk.model.prompt_text(each) for each in talk.model.requests[2:])
    assert "about foxes" not in again and "about foxes" in later and "Owls hunt" in later
