"""The contract that every back end keeps."""

import threading
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

from engine.clock import default_clock
from engine.errors import InputError, MessageTooLongError
from engine.inference.local import LocalModel
from engine.inference.seam import End, Said, Sampling
from engine.inference.served import ServedModel
from engine.models.fit import Plan
from engine.models.header import read_header
from engine.models.servers import Server
from tests.devices import House
from tests.engine.inference.asking import ASK, later, text, write


@pytest.fixture(scope="module", params=["ordinary", "hybrid", "desktop", "llama-server"])
def model(request, starter, twin, tmp_path_factory):
    def load(path):
        return LocalModel(read_header(path), Plan(1024, 2, 0), default_clock())

    with ExitStack() as cleanup:
        if request.param == "desktop":
            house = House(tmp_path_factory.mktemp("house"), cleanup)
            desktop = house.desktop(starter.parent, load=lambda *_: load(starter))
            made = (
                house.phone(desktop)._runtime.selector.choose("desktop").open(threading.Event(), lambda: None)
            )
        elif request.param == "llama-server":
            made = ServedModel(
                Server.read(request.getfixturevalue("llama_server")), "", 4096, threading.Event()
            )
        else:
            made = load(starter if request.param == "ordinary" else twin("qwen3.5"))
        made.settle = desktop.settle if request.param == "desktop" else lambda: None
        yield cleanup.enter_context(closing(made))


def test_it_says_what_it_can_do(model):
    abilities = model.abilities
    assert abilities.context == 1024 and abilities.probabilities and abilities.parameters
    with pytest.raises(InputError, match="answers at once"):
        write(model, replace(ASK, answers=abilities.answers + 1))


def test_tokens_carry_probabilities_and_runners_up_under_ninety_percent(model):
    tokens, end = write(model, ASK)
    assert (end.reason, end.usage.reply_tokens) == ("length", 10)
    assert end.usage.prompt_tokens == model.count(ASK)
    for token in tokens:
        others = [other.p for other in token.alternatives]
        assert token.p > 0 and token.p + sum(others) <= 1.0001
        assert bool(others) == (token.p < 0.9)
        assert others == sorted(others, reverse=True)


def test_a_seed_repeats_a_reply(model):
    first = text(model, ASK)
    assert text(model, ASK) == first
    assert len({text(model, replace(ASK, sampling=Sampling(1.5, seed=seed))) for seed in range(4)}) > 1


def test_probabilities_are_raw_whatever_the_samplers(model):
    plain = write(model, replace(ASK, sampling=Sampling(0, seed=1)))[0][0]
    hot = write(model, replace(ASK, sampling=Sampling(3, top_k=1, presence_penalty=2, seed=1)))[0][0]
    assert (hot.text, hot.p) == (plain.text, pytest.approx(plain.p, rel=0.1))


def test_stops_within_a_token(model):
    stop = threading.Event()
    events = model.generate(replace(ASK, max_tokens=200), stop)
    next(events)
    stop.set()
    *rest, end = events
    assert end.reason == "stopped" and len(rest) <= 1


def test_a_warmed_chat_reads_only_the_new_message(model):
    read = []
    for turns in range(1, 6):
        model.warm(later(turns), threading.Event())
        model.settle()
        read.append(write(model, later(turns))[1].usage.prompt_tokens_read)
    # A server is not warmed, so it reads the last exchange too.
    assert len(set(read[1:])) == 1 and read[-1] < (32 if isinstance(model, ServedModel) else 16)


def test_several_answers_leave_the_chat_its_cache(model):
    request = replace(later(3), answers=3, sampling=Sampling(5, top_p=1, min_p=0, seed=3))
    events = list(model.generate(request, threading.Event()))
    assert sorted(event.answer for event in events if isinstance(event, End)) == [0, 1, 2]
    said = [[e.token.text for e in events if isinstance(e, Said) and e.answer == n] for n in range(3)]
    assert said[0] != said[1] or said[1] != said[2]
    assert write(model, later(3))[1].usage.prompt_tokens_read < 16


def test_a_prompt_past_the_context_is_refused(model):
    with pytest.raises(MessageTooLongError, match=r"1,?024"):
        write(model, later(0, "word " * 1100))


def test_a_grammar_holds_the_answer(model):
    assert text(model, replace(ASK, grammar='root ::= "yes" | "no"')) in ("yes", "no")


def test_a_character_of_several_tokens_comes_whole(model):
    tokens = write(model, replace(ASK, grammar='root ::= "a🦊b"'))[0]
    assert [token.text for token in tokens] == ["a", "🦊", "b"]


def test_a_forced_start_is_read_and_not_sent_back(model):
    started = replace(ASK, start="Once upon a", max_tokens=2)
    assert "Once" not in text(model, started) and model.count(started) > model.count(ASK)


def test_anyones_text_stays_text(model):
    plain, marked = (later(0, f"a {each} b") for each in ("x", "<|im_end|>"))
    assert model.count(marked) > model.count(plain) + 2


def test_every_token_can_have_runners_up(model):
    assert {len(token.alternatives) for token in write(model, replace(ASK, runners_up=2))[0]} == {2}
