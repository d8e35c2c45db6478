"""Steering and reading, on the starter model and on a hybrid twin."""

import math
import threading
from contextlib import closing

import gguf
import httpx
import numpy as np
import pytest

from engine.clock import default_clock
from engine.inference.local import LocalModel
from engine.inference.seam import ChatMessage
from engine.lab.lab import Lab, Wishes
from engine.lab.material import asking
from engine.lab.rig import Injection, Rig, log_softmax
from engine.lab.vectors import Vectors
from engine.models.library import Library
from engine.paths import Paths
from engine.settings import Settings
from tests.model_servers import running_llama_server

CONCEPTS, LAYER = ("ocean", "bread", "dogs"), 15
ASKED = asking("What shall we talk about?"), "Let's talk about"


@pytest.fixture(scope="module")
def lab(tmp_path_factory, starter):
    paths = Paths(tmp_path_factory.mktemp("lab"), starter.parent)
    return Lab(paths, Library(paths, Settings(paths.settings)), default_clock())


@pytest.fixture(scope="module")
def bench(lab):
    with lab.bench(lab.start("vectors", Wishes(concepts=CONCEPTS))) as opened:
        yield opened


def test_a_zero_vector_and_the_reader_change_nothing(bench):
    rig, zero = bench.rig, bench.vectors.injection("ocean", LAYER, 0)
    untapped = LocalModel(rig.header, rig.model.plan, default_clock())
    with closing(Rig(untapped, None, rig.header, rig.profile, threading.Event())) as plain:
        prompt = rig.tokens(*ASKED)
        rig.logits(prompt, bench.vectors.injection("ocean", LAYER, 2))  # which must leave nothing behind
        for logits in (rig.logits(prompt), rig.logits(prompt, zero), rig.read(prompt, 0).logits):
            assert np.array_equal(logits, plain.logits(prompt))
        assert rig.write(ASKED[0], 7, 8, injection=zero).tokens == plain.write(ASKED[0], 7, 8).tokens


def test_a_vector_raises_its_own_concept_most_and_its_opposite_lowers_it(bench):
    rig, prompt = bench.rig, bench.rig.tokens(*ASKED)
    names = [rig.words(f" {concept}")[0] for concept in CONCEPTS]
    before = log_softmax(rig.logits(prompt))[names]

    def lifts(concept, strength):
        return (
            log_softmax(rig.logits(prompt, bench.vectors.injection(concept, LAYER, strength)))[names] - before
        )

    for at, concept in enumerate(CONCEPTS):
        raised = lifts(concept, 0.5)
        assert raised.argmax() == at and raised[at] > math.log(5)
    assert lifts("ocean", -0.5)[0] < 0


def test_llama_server_loads_the_file_and_is_steered_as_luna_is(bench):
    rig, injection = bench.rig, bench.vectors.injection("bread", LAYER, 1)
    path, prompt = bench.vectors.path("bread"), rig.tokens(*ASKED)
    file = gguf.GGUFReader(path)
    assert file.fields["general.architecture"].contents() == "controlvector"
    assert file.fields["controlvector.model_hint"].contents() == "llama"
    assert file.fields["controlvector.layer_count"].contents() == len(file.tensors) == 28
    flags = ("--control-vector", path, "--control-vector-layer-range", str(LAYER), str(LAYER))
    with running_llama_server(rig.header.path, *flags) as url:
        asked = {"prompt": prompt, "n_predict": 1, "n_probs": 5}
        answer = httpx.post(f"{url.removesuffix('/v1')}/completion", json=asked, timeout=120, trust_env=False)
    theirs = {
        each["id"]: each["logprob"] for each in answer.json()["completion_probabilities"][0]["top_logprobs"]
    }

    def distance(injected):
        ours = log_softmax(rig.logits(prompt, injected))
        return max(abs(ours[token] - log_p) for token, log_p in theirs.items())

    # Its build rounds differently, but by less than a mistake of one layer would.
    assert distance(injection) < min(
        0.3, *(distance(Injection(LAYER + off, injection.vector)) for off in (-1, 1))
    )
    assert distance(None) > 3


def test_a_saved_vector_is_reused_and_a_damaged_one_is_built_again(bench):
    built, path = bench.vectors.get("dogs"), bench.vectors.path("dogs")
    saved = path.stat().st_mtime_ns
    assert (
        np.array_equal(Vectors(bench.rig, path.parent).get("dogs"), built)
        and path.stat().st_mtime_ns == saved
    )
    path.write_bytes(path.read_bytes()[:3000])
    assert np.array_equal(Vectors(bench.rig, path.parent).get("dogs"), built)
    assert bench.vectors.path("../a b").parent == path.parent


def test_the_reader_ranks_the_on_topic_concept_above_chance(lab):
    lab.carry_on(run := lab.start("reader", Wishes(concepts=CONCEPTS)))
    found = run.result["summary"]
    assert found["interval"][0] > found["chance"] and found["logit_change"] == 0


def test_a_hybrid_is_steered_only_in_the_earlier_turn_whatever_was_asked_before(open_lab, twin):
    lab = open_lab()
    with lab.bench(lab.start("vectors", Wishes(twin("qwen3.5")))) as bench:
        rig, earlier = bench.rig, [*asking("Hello there"), ChatMessage("assistant", "Hi.")]
        prompts = [rig.tokens([*earlier, ChatMessage("user", each)]) for each in ("One?", "Two, or three?")]
        injection, steered, opening = bench.vectors.injection("ocean", 1, 4), rig.opening(earlier), 5
        assert not rig.model.runtime.can_rewind
        together = rig.afterwards(prompts, steered, injection, opening)
        (alone,) = rig.afterwards(prompts[1:], steered, injection, opening)
        assert np.array_equal(together[1], alone)
        for other in (None, injection):
            assert not np.allclose(alone, rig.logits(prompts[1], other, opening), atol=1e-4)
