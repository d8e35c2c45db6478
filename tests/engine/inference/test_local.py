"""What the llama.cpp back end keeps beyond the contract, on an ordinary model and on a hybrid."""

import base64
import threading
from dataclasses import replace

import numpy as np
import pytest

from engine.clock import default_clock
from engine.errors import InputError
from engine.inference.local import LocalModel
from engine.inference.lookahead import Lookahead
from engine.inference.seam import Sampling
from engine.models.fit import Plan
from engine.models.header import read_header
from engine.types import Probe
from tests.engine.inference.asking import ASK, SYSTEM, later, write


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


def test_a_seed_repeats_its_probabilities_too_whatever_is_cached(model):
    first, end = write(model, ASK)
    assert end.usage.prompt_tokens_read == end.usage.prompt_tokens and write(model, ASK)[0] == first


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


def test_the_cache_changes_no_probability(model):
    fresh = write(model, later(3))[0][0]
    write(model, later(4, "Something else entirely"))
    write(model, later(3, "A different question"))
    tokens, end = write(model, later(3))
    assert end.usage.prompt_tokens_read < 16
    assert tokens[0].text == fresh.text
    assert tokens[0].p == pytest.approx(fresh.p, rel=0.15)  # Q8_0 rounds by batch


def test_a_broken_grammar_is_refused(model):
    with pytest.raises(InputError, match="GBNF"):
        write(model, replace(ASK, grammar="root ::= ("))


@pytest.mark.thorough
def test_the_reply_ends_where_the_context_does(model):
    spare = 1024 - model.count(later(0, "word"))
    request = replace(later(0, "word" + " word" * (spare - 10)), max_tokens=500, grammar='root ::= "a " root')
    end = write(model, request)[1]
    assert (end.reason, end.usage.prompt_tokens + end.usage.reply_tokens) == ("length", 1024)


@pytest.mark.parametrize("harm", ["none", "cut", "flipped", "emptied", "erased"])
def test_a_saved_cache_is_used_only_if_sound(path, tmp_path, harm):
    before = load(path, tmp_path)
    before.warm(later(2), threading.Event())
    before.persist()
    expected = write(before, later(2))[0]
    before.close()
    (saved,) = tmp_path.glob("*.state")
    data = bytearray(saved.read_bytes())
    data[len(data) // 100] ^= 0xFF * (harm == "flipped")
    saved.write_bytes({"cut": data[: len(data) // 2], "emptied": b""}.get(harm, data))
    after = load(path, tmp_path, lambda: int(harm == "erased"))
    tokens, end = write(after, later(2))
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


@pytest.mark.parametrize("saved", [0, 256])
def test_an_idle_side_prompt_stops_inside_a_batch_and_keeps_what_it_had_saved(path, tmp_path, saved):
    class SetLater(threading.Event):
        """Once it has been looked at ten times, which llama.cpp does after each operation."""

        looks = 0

        def is_set(self):
            self.looks += bool(not saved or list(tmp_path.glob("*.state")))
            return self.looks > 10

    model = LocalModel(read_header(path), Plan(1024, 2, 0), default_clock(), prefix_folder=tmp_path)
    fixed = replace(SYSTEM, text="The tide comes in. " * 70)
    request = replace(ASK, messages=(fixed, ASK.messages[1]), aside=True, idle=True, max_tokens=2)
    (end,) = model.generate(request, SetLater())
    assert end.reason == "stopped" and model._asides.cache.tokens == []
    tokens, end = write(model, request)
    assert end.usage.prompt_tokens - end.usage.prompt_tokens_read == saved
    assert [each.text for each in tokens] == [
        each.text for each in write(model, replace(request, aside=False))[0]
    ]
    model.close()


def test_copying_is_checked_in_batches_and_writes_what_single_steps_write(model, monkeypatch):
    said = "The tide comes in over the mud at six, and the boats lift off their keels. " * 2
    request = later(0, f"Repeat this: {said}")
    request = replace(request, max_tokens=44, sampling=Sampling(seed=3), grammar=as_tokens(model, said))
    model.warm(request, threading.Event())
    before = model.runtime.batches
    batched, batches = write(model, request)[0], model.runtime.batches - before
    monkeypatch.setattr(Lookahead, "propose", lambda *_: [])
    single = write(model, request)[0]
    assert batches < 0.75 * len(single)
    assert [each.text for each in batched] == [each.text for each in single]
    assert [each.p for each in batched] == pytest.approx([each.p for each in single], rel=0.3, abs=0.02)


def as_tokens(model, text):
    """A grammar that leaves even random weights no choice."""
    return "root ::= " + " ".join(f"<[{token}]>" for token in model.prompter.vocabulary.continuation(text))


def test_a_wrong_proposal_is_taken_back(model, monkeypatch):
    request = replace(
        later(0, "Go on."), grammar=as_tokens(model, "One, two, three, four, five, six."), max_tokens=12
    )
    single = write(model, request)[0]
    kept = model.cache.tokens[:]

    def right_then_wrong(self, most):
        return [*kept[len(self._tokens) :][:1], 300, 301][:most]

    monkeypatch.setattr(Lookahead, "propose", right_then_wrong)
    batched = write(model, request)[0]
    assert [each.p for each in batched] == pytest.approx([each.p for each in single], rel=0.3)
    assert model.cache.tokens == kept[: len(model.cache.tokens)]


def typed(request, words, unsent="begun"):
    return replace(request, preface=words, unsent=unsent)


def test_a_draft_leaves_only_its_end_to_read_even_after_a_correction(model):
    request, stop = later(3, "And what came after all of that?"), threading.Event()
    fresh, cold = write(model, request)
    model.forget()
    model.warm(typed(later(3, "And who"), "And ", "whole"), stop)
    model.warm(typed(request, "And whom came "), stop)
    model.warm(typed(request, "And what came after all of "), stop)
    tail = write(model, request)[1].usage.prompt_tokens_read
    assert 0 < tail <= cold.usage.prompt_tokens - len(model.prompter.prefix(request, request.stable)) - 6
    model.warm(typed(request, "And what came after all of ", "whole"), stop)
    tokens, end = write(model, request)
    assert end.usage.prompt_tokens_read == 0
    assert (tokens[0].text, tokens[0].p) == (fresh[0].text, pytest.approx(fresh[0].p, rel=0.15))


def test_a_draft_is_never_saved_and_the_chat_before_it_is(path, tmp_path):
    model, request = load(path, tmp_path), later(2, "My secret is marzipan")
    model.warm(typed(request, "My secret is ", "whole"), threading.Event())
    model.persist()
    assert model._saved.has("chat", model.prompter.prefix(request, request.stable))
    model.close()


@pytest.mark.parametrize(("key", "kept"), [("", True), (None, False)])
def test_a_new_chats_opening_survives_a_restart_unless_it_is_a_guests(path, tmp_path, key, kept):
    before = load(path, tmp_path)
    before.warm(replace(ASK, cache_key=key), threading.Event())
    opening = len(before.cache.tokens)
    before.close()
    after = load(path, tmp_path)
    usage = write(after, replace(ASK, cache_key="another"))[1].usage
    after.close()
    assert usage.prompt_tokens - usage.prompt_tokens_read == opening * kept


def test_a_probe_reads_the_values_that_the_model_computed_at_each_token(starter):
    """The first layer's depend on the token alone, and on nothing before it."""
    model = load(starter)
    (_, width), text = model.runtime.value_shape, "tide boat tide mud boat tide"
    weights = np.random.default_rng(0).normal(size=width).astype("<f2")
    probe = Probe((0,), base64.b64encode(weights.tobytes()).decode(), 5)
    request = replace(later(1), grammar=as_tokens(model, f"A {text}"), probe=probe)
    tokens, end = write(model, request)
    read = {}
    for token, reading in zip(tokens, end.readings, strict=True):
        assert read.setdefault(token.text, reading) == pytest.approx(reading, abs=0.02)
    assert len({round(each, 1) for each in read.values()}) > 2 and len(read) < len(tokens)
    both = Probe((0,), base64.b64encode(weights.tobytes() + (-weights).tobytes()).decode())
    expected = [sign * (each - 5) for each in end.readings for sign in (1, -1)]
    assert write(model, replace(request, probe=both))[1].readings == pytest.approx(expected, abs=0.02)
    for wrong in (replace(probe, layers=(99,)), replace(probe, weights="AAAA"), replace(probe, weights="?")):
        assert write(model, replace(request, probe=wrong))[1].readings == ()
    model.close()


def test_reading_ahead_stops_short_of_pushing_out_what_it_has_read(starter, tmp_path, monkeypatch):
    model = LocalModel(read_header(starter), Plan(1024, 2, 0), default_clock(), prefix_folder=tmp_path)

    def read_ahead(*subjects):
        for subject in subjects:
            messages = replace(SYSTEM, text=f"The {subject} comes in. " * 9), ASK.messages[1]
            model.warm(replace(ASK, messages=messages, aside=True, idle=True), threading.Event())
        return {each.name: each.stat().st_mtime_ns for each in tmp_path.glob("*.state")}

    (first,) = read_ahead("tide")
    size = (tmp_path / first).stat().st_size
    monkeypatch.setattr("engine.inference.saved.MOST_BYTES", 2.5 * size)
    monkeypatch.setattr("engine.inference.asides._AHEAD_BYTES", 1.5 * size)
    kept = read_ahead("tide", "cat", "post")
    assert first in kept and len(kept) == 2 and read_ahead("tide", "cat", "post") == kept
    model.close()
