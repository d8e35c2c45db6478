"""Offloading to whatever graphics card llama.cpp finds. build/emulate.py gives it Mesa's software one."""

import json
import os
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from engine import Options
from engine.clock import default_clock
from engine.inference.local import LocalModel
from engine.models import fit
from engine.models.hardware import detect
from engine.models.header import read_header
from engine.models.profile import Profile
from tests.conftest import ROOT, STARTER
from tests.emulated.probabilities import assert_alike, measured
from tests.engine.inference.asking import later, write

ALL = 31  # the starter's layers


def loaded_layers(luna):
    return luna._runtime.loaded_model._loaded.plan.gpu_layers


def test_the_card_is_found_and_given_every_layer(starter):
    (card,) = detect().gpus
    assert card.name and 0 < card.free <= card.total
    assert fit.plan(read_header(starter), Profile(), detect()).gpu_layers == ALL


@pytest.mark.parametrize("layers", [10, ALL])
def test_probabilities_agree_with_the_processors(starter, layers):
    theirs, ours = measured(starter, layers), measured(starter)
    assert_alike(theirs, ours)
    assert theirs != ours, "the card did none of the work"


@pytest.mark.parametrize("then", [99, 0])
def test_a_hybrids_cache_that_was_saved_on_the_card_is_used_there_and_on_the_processor(twin, tmp_path, then):
    def load(layers):
        header = read_header(twin("qwen3.5"))
        return closing(LocalModel(header, fit.Plan(1024, 1, layers), default_clock(), tmp_path, lambda: 0))

    with load(99) as model:
        model.warm(later(2), threading.Event())
        model.persist()
        expected = write(model, later(2))[0][0]
    with load(then) as model:
        tokens, end = write(model, later(2))
    assert tokens[0].text == expected.text and tokens[0].p == pytest.approx(expected.p, rel=0.2)
    assert end.usage.prompt_tokens_read < end.usage.prompt_tokens or not then


def test_a_paired_device_has_its_turn_on_the_card(house, installed):
    desktop = house.desktop(installed)
    phone = house.phone(desktop)
    phone.desktop.think("desktop")
    turn = phone.send("Tell me about foxes", options=Options(max_tokens=4)).wait()
    assert turn.model == f"desktop:{STARTER}" and len(turn.tokens) == 4 and turn.risk is not None
    assert loaded_layers(desktop) == ALL


def test_a_card_that_cannot_hold_the_model_gives_way_to_the_processor(luna, monkeypatch, caplog):
    monkeypatch.setenv("GGML_VK_FORCE_MAX_BUFFER_SIZE", "4096")  # for the trial, in its own process
    monkeypatch.setenv("GGML_VK_FORCE_MAX_ALLOCATION_SIZE", "4096")
    for record in luna.paths.model_records.glob("*.json"):
        record.write_text(record.read_text().replace("gpu", "cpu"))
    assert luna.send("Tell me about foxes").wait().tokens and loaded_layers(luna) == 0
    assert "graphics card could not run" in caplog.text


def test_the_same_build_runs_where_there_is_no_driver():
    env = os.environ | {"VK_DRIVER_FILES": os.devnull, "GGML_VK_VISIBLE_DEVICES": ""}
    done = subprocess.run(
        [sys.executable, "-m", "app", "--self-test"], cwd=ROOT, env=env, capture_output=True
    )
    assert json.loads(done.stdout)["ok"] and done.returncode == 0
