import json
import random
import struct

import numpy as np
import pytest

from engine import (
    Companion,
    InputError,
    ModelError,
    ModelTooBigError,
    NewerFormatError,
    NoModelError,
    Options,
    StoreError,
)
from engine.inference import trial
from engine.models import fit
from engine.models.catalogue import catalogue, recommend
from engine.models.hardware import Gpu, Hardware, compute_devices
from engine.models.header import read_header
from engine.models.profile import Profile
from tests.conftest import STARTER, link

GB = 10**9


@pytest.mark.parametrize(
    ("memory", "card", "name"),
    [
        (1, 0, "0.8b"),
        (4, 0, "0.8b"),
        (8, 0, "2b"),
        (16, 0, "4b"),
        (128, 0, "4b"),
        (16, 4, "4b"),
        (16, 12, "9b"),
    ],
)
def test_the_recommendation_follows_memory_and_is_never_the_starter(memory, card, name):
    gpus = (Gpu("card", card * GB, card * GB),) if card else ()
    assert recommend(catalogue(), Hardware(memory * GB, GB, 4, gpus)).name == f"qwen3.5-{name}"


@pytest.mark.parametrize(("free", "layers"), [(8 * GB, 31), (0.92 * GB, 12), (0.5 * GB, 0)])
def test_as_many_layers_as_fit_go_to_the_card(starter, free, layers):
    hardware = Hardware(16 * GB, 8 * GB, 4, (Gpu("card", int(free), 8 * GB),))
    assert fit.plan(read_header(starter), Profile(), hardware) == fit.Plan(4096, 4, layers)


def test_llama_cpp_lists_its_devices():
    assert any(kind == 0 and device.total > 0 for kind, device in compute_devices())


def test_a_model_too_big_is_refused_before_loading(luna):
    luna.models.hardware = lambda: Hardware(GB // 2, GB // 4, 2)
    with pytest.raises(
        ModelTooBigError, match=r"needs about \d+ MB of memory, and this device can spare 300 MB"
    ):
        luna.send("Hello").wait()
    assert [turn.finish for turn in luna.history.turns()] == ["unanswered"]


def test_a_card_that_fails_falls_back_to_the_cpu(luna, monkeypatch):
    luna.models.hardware = lambda: Hardware(16 * GB, 8 * GB, 2, (Gpu("card", 8 * GB, 8 * GB),))
    tried = []

    def failing_card(header, plan, stop):
        tried.append(plan.gpu_layers)
        if plan.gpu_layers:
            raise trial.CrashError("out of graphics memory")

    monkeypatch.setattr(trial, "run", failing_card)
    assert luna.send("Hello").wait().reply
    assert tried[0] == 31


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "is empty"),
        (lambda data: data[:20], "cut short"),
        (lambda data: data[:100_000], "cut short"),
        (lambda data: data[:-1000], "1 KB of its 145 MB is missing"),
        (lambda data: b"<!doctype html>", "web page"),
        (lambda data: b"version https://git-lfs.example/spec", "LFS pointer"),
        (lambda data: data[:4] + struct.pack("<I", 9) + data[8:], "version 9"),
        (
            lambda data: data.replace(b"tokenizer.chat_template", b"tokenizer.chat_templatX"),
            "no chat template",
        ),
    ],
)
def test_a_damaged_file_is_named_and_not_chosen(luna, starter, tmp_path, damage, cause):
    path = tmp_path / "mine.gguf"
    path.write_bytes(damage(starter.read_bytes()))
    with pytest.raises(ModelError, match=cause):
        luna.models.use(path)
    assert luna.models.current().name == STARTER
    path.unlink()


@pytest.mark.thorough
def test_no_changed_byte_gets_past_as_anything_but_a_model_error(starter, tmp_path):
    path, chance, refused = tmp_path / "m.gguf", random.Random(0), 0
    with starter.open("rb") as file:
        start = file.read(2_000_000)
    for _ in range(75):
        data = bytearray(start)
        data[chance.randrange(900)] = chance.randrange(256)
        path.write_bytes(data)
        with pytest.raises(ModelError) as error:  # at the least, it is cut short
            read_header(path, long_arrays=True)
        refused += "is missing" not in str(error.value)
    assert refused > 10


def test_a_file_that_aborts_llama_cpp_is_set_aside_and_luna_goes_on(luna, starter, tmp_path):
    path = tmp_path / "aborts.gguf"
    key = b"llama.block_count" + struct.pack("<I", 4)
    path.write_bytes(starter.read_bytes().replace(key + struct.pack("<I", 30), key + struct.pack("<I", 600)))
    for _ in range(2):
        with pytest.raises(ModelError, match=r"crashed while loading aborts\.gguf, so Luna has set it aside"):
            luna.send("Hello", options=Options(model=path)).wait()
    assert luna.send("Hello").wait().reply
    path.unlink()


def test_without_child_processes_a_marker_sets_the_model_aside(luna, starter, monkeypatch):
    monkeypatch.setattr(trial, "available", lambda: False)
    (luna.paths.model_records / f"{read_header(starter).fingerprint}.loading").touch()
    with pytest.raises(ModelError, match="closed while she was loading"):
        luna.send("Hello").wait()
    luna.models.use(STARTER)
    assert luna.send("Hello").wait().reply


def test_switching_needs_no_restart(luna, twin):
    first = luna.send("Hello").wait()
    luna.models.tune(luna.models.use(f'"{twin("qwen3.5")}"'), {"max_tokens": "4"})
    second = luna.send("Again", first.conversation).wait()
    assert (first.model, second.model, second.usage.reply_tokens) == (STARTER, "qwen3.5", 4)
    luna.models.remove("qwen3.5")
    assert twin("qwen3.5").exists() and luna.models.current().name == STARTER


def test_with_no_model_nothing_is_sent(luna):
    luna.models.remove("starter")
    with pytest.raises(NoModelError, match="luna models get"):
        luna.send("Hello")
    with pytest.raises(ModelError, match="cannot chat"):
        luna.models.use("ms-marco-minilm-l6-v2")


@pytest.mark.parametrize("change", [{"context": 10}, {"temperature": "nan"}, {"top_k": 1.5}, {"colour": 1}])
def test_a_bad_setting_changes_nothing(luna, change):
    model = luna.models.current()
    before = luna.models.profile(model)
    with pytest.raises(InputError, match=next(iter(change))):
        luna.models.tune(model, {"min_p": 0.5, **change})
    assert luna.models.profile(model) == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_saved_by_notepad_work_and_keep_unknown_keys(luna, encoding):
    luna.paths.settings.write_text('{\r\n"theme": "dark", "later": [1]\r\n}', encoding=encoding)
    luna.settings.set("model", "x")
    assert json.loads(luna.paths.settings.read_text()) == {
        "theme": "dark",
        "later": [1],
        "model": "x",
        "format": 1,
    }


@pytest.mark.parametrize(("text", "error"), [("{oops", StoreError), ('{"format": 2}', NewerFormatError)])
def test_settings_that_cannot_be_read_are_left_alone(luna, text, error):
    luna.paths.settings.write_text(text)
    with pytest.raises(error, match=r"settings\.json"):
        luna.settings.set("theme", "dark")
    assert luna.paths.settings.read_text() == text


def test_the_converted_embedder_knows_what_is_alike(starter):
    from llama_cpp import Llama

    embedder = Llama(str(starter.with_name("all-minilm-l6-v2.gguf")), embedding=True, verbose=False)
    texts = ["A puppy plays in the garden", "The young dog runs outside", "Quarterly tax returns are due"]
    dog, puppy, tax = (np.array(embedder.embed(text, normalize=True)) for text in texts)
    assert dog @ puppy > 0.3 + dog @ tax
    assert read_header(starter.with_name("ms-marco-minilm-l6-v2.gguf")).role == "reranker"


def test_a_server_never_stands_in_for_a_missing_file(starter, tmp_path):
    link(starter, own := tmp_path / "mine.gguf")
    with Companion() as luna:
        luna.settings.set_entry("servers", "http://127.0.0.1:1/v1", True)
        luna.models.use(str(own))
        own.unlink()
        with pytest.raises(NoModelError, match="is missing"):
            luna.send("Why is the sea salty?")


def test_a_zeroed_tail_and_broken_arithmetic_both_show_as_problems(luna, twin, monkeypatch):
    sound, folder = twin("gemma2").read_bytes(), luna.models.folder
    (folder / "blank.gguf").write_bytes(sound[:-200_000] + bytes(200_000))
    (folder / "broken.gguf").write_bytes(sound[:-200_000] + b"\xff" * 200_000)
    (folder / "untried.gguf").write_bytes(sound[:-200_000] + b"\xff" * 200_032)
    assert "ends in zeros" in luna.models.problem(luna.models.find("blank"))
    for name in ("broken", "untried"):
        with pytest.raises(ModelError, match="arithmetic broke down"):
            luna.send("Hello", options=Options(name)).wait()
        assert "arithmetic broke down" in luna.models.problem(luna.models.find(name))
        monkeypatch.setattr(trial, "available", lambda: False)
