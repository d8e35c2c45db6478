"""The contract that every back end keeps, on an ordinary model and on a hybrid."""

import threading
from dataclasses import replace

import numpy as np
import pytest

from engine.clock import default_clock
from engine.errors import InputError, MessageTooLongError
from engine.inference.local import LocalModel
from engine.inference.seam import ChatMessage, End, Request, Said, Sampling
from engine.models.fit import Plan
from engine.models.header import read_header

SYSTEM = ChatMessage("system", "You are a helpful companion who answers at length.")
ASK = Request(
    (SYSTEM, ChatMessage("user", "Tell me a story about a fox.")),
    stable=1,
    max_tokens=10,
    thinking_budget=0,
    sampling=Sampling(seed=1),
)


def load(path, folder=None, erasures=lambda: 0):
    return LocalModel(read_header(path), Plan(1024, 2, 0), default_clock(), folder, erasures)


@pytest.fixture(scope="module", params=["ordinary", "hybrid"])
def path(request, starter, twin):
    return starter if request.param == "ordinary" else twin("qwen3.5")


@pytest.fixture(scope="module")
def loaded(path):
    model = load(path)
    yield model
    model.close()


@pytest.fixture
def model(loaded):
    loaded.forget()
    return loaded


def write(model, request):
    *events, end = model.generate(request, threading.Event())
    return [event.token for event in events if isinstance(event, Said)], end


def text(model, request):
    return "".join(token.text for token in write(model, request)[0])


def later(turns, question="And then?"):
    history = [SYSTEM]
    for number in range(turns):
        history += [ChatMessage("user", f"Question {number}?"), ChatMessage("assistant", f"Answer {number}.")]
    messages = (*history, ChatMessage("user", question))
    return replace(ASK, messages=messages, stable=len(history), sampling=Sampling(0), cache_key="chat")


def test_tokens_carry_probabilities_and_runners_up_under_ninety_percent(model):
    tokens, end = write(model, ASK)
    assert (end.reason, end.usage.reply_tokens) == ("length", 10)
    assert end.usage.prompt_tokens == end.usage.prompt_tokens_read == model.count(ASK)
    for token in tokens:
        others = [other.p for other in token.alternatives]
        assert token.p > 0 and token.p + sum(others) <= 1.0001
        assert bool(others) == (token.p < 0.9)
        assert others == sorted(others, reverse=True)


def test_a_seed_repeats_a_reply_whatever_is_cached(model):
    first = write(model, ASK)[0]
    assert write(model, ASK)[0] == first
    assert len({text(model, replace(ASK, sampling=Sampling(1.5, seed=seed))) for seed in range(4)}) > 1


def test_probabilities_are_raw_whatever_the_samplers(model):
    plain = write(model, replace(ASK, sampling=Sampling(0, seed=1)))[0][0]
    hot = write(model, replace(ASK, sampling=Sampling(3, top_k=1, presence_penalty=2, seed=1)))[0][0]
    assert hot == plain


def test_stops_within_a_token(model):
    stop = threading.Event()
    events = model.generate(replace(ASK, max_tokens=200), stop)
    next(events)
    stop.set()
    *rest, end = events
    assert end.reason == "stopped" and len(rest) <= 1


def test_stops_within_a_prompt_batch(model):
    class SetOnceAsked(threading.Event):
        def is_set(self):
            was = super().is_set()
            self.set()
            return was

    (end,) = model.generate(later(30), SetOnceAsked())
    assert end.reason == "stopped"
    assert 0 < end.usage.prompt_tokens_read <= 64 < end.usage.prompt_tokens
    assert write(model, later(30))[1].usage.reply_tokens > 0


def test_a_warmed_chat_reads_only_the_new_message(model):
    read = []
    for turns in range(1, 6):
        model.warm(later(turns), threading.Event())
        read.append(write(model, later(turns))[1].usage.prompt_tokens_read)
    assert len(set(read)) == 1 and read[0] < 16


def test_the_cache_changes_no_probability(model):
    fresh = write(model, later(3))[0][0]
    write(model, later(4, "Something else entirely"))
    write(model, later(3, "A different question"))
    tokens, end = write(model, later(3))
    assert end.usage.prompt_tokens_read < 16
    assert tokens[0].text == fresh.text
    assert tokens[0].p == pytest.approx(fresh.p, rel=0.15)  # Q8_0 rounds by batch


def test_several_answers_leave_the_chat_its_cache(model):
    request = replace(later(3), answers=3, sampling=Sampling(5, top_p=1, min_p=0, seed=3))
    events = list(model.generate(request, threading.Event()))
    assert sorted(event.answer for event in events if isinstance(event, End)) == [0, 1, 2]
    said = [[e.token.text for e in events if isinstance(e, Said) and e.answer == n] for n in range(3)]
    assert said[0] != said[1] or said[1] != said[2]
    assert write(model, later(3))[1].usage.prompt_tokens_read < 16


def test_a_grammar_holds_the_answer(model):
    assert text(model, replace(ASK, grammar='root ::= "yes" | "no"')) in ("yes", "no")
    with pytest.raises(InputError, match="GBNF"):
        write(model, replace(ASK, grammar="root ::= ("))


def test_a_prompt_past_the_context_is_refused(model):
    with pytest.raises(MessageTooLongError, match="1,024"):
        write(model, later(0, "word " * 1100))


def test_the_reply_ends_where_the_context_does(model):
    spare = 1024 - model.count(later(0, "word"))
    request = replace(later(0, "word" + " word" * (spare - 10)), max_tokens=500, grammar='root ::= "a " root')
    end = write(model, request)[1]
    assert (end.reason, end.usage.prompt_tokens + end.usage.reply_tokens) == ("length", 1024)


@pytest.mark.parametrize("harm", ["none", "cut", "flipped", "emptied", "erased"])
def test_a_saved_cache_is_used_only_if_sound(path, tmp_path, harm):
    before = load(path, tmp_path)
    before.warm(later(8), threading.Event())
    before.persist()
    expected = write(before, later(8))[0]
    before.close()
    (saved,) = tmp_path.glob("*.state")
    data = bytearray(saved.read_bytes())
    data[len(data) // 100] ^= 0xFF * (harm == "flipped")
    saved.write_bytes({"cut": data[: len(data) // 2], "emptied": b""}.get(harm, data))
    after = load(path, tmp_path, lambda: int(harm == "erased"))
    tokens, end = write(after, later(8))
    after.close()
    assert tokens[0].text == expected[0].text
    if harm == "none":
        assert end.usage.prompt_tokens_read < 16 and tokens == expected
    else:
        assert end.usage.prompt_tokens_read == end.usage.prompt_tokens and not saved.exists()


def test_probabilities_match_llama_cpp_pythons_own(starter):
    from llama_cpp import Llama

    ours = load(starter)
    token = write(ours, replace(ASK, sampling=Sampling(0)))[0][0]
    ours.close()
    theirs = Llama(str(starter), n_ctx=128, logits_all=True, verbose=False)
    messages = [{"role": message.role, "content": message.text} for message in ASK.messages]
    made = theirs.create_chat_completion(messages, temperature=0, max_tokens=1, logprobs=True, top_logprobs=1)
    (first,) = made["choices"][0]["logprobs"]["content"]
    assert (token.text, token.p) == (first["token"], pytest.approx(np.exp(first["logprob"]), rel=0.1))
