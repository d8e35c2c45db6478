"""Runs, seals and findings. A twin with random weights is quick, and has nothing to find."""

import hashlib
import json
import shutil
import threading
from collections import Counter

import pytest

from engine import CancelledError, Companion, InputError, NewerFormatError, StoreError
from engine.lab.blind import seal_text
from engine.lab.lab import Wishes
from engine.lab.ratings import Ratings
from engine.lab.stats import mean, share
from engine.paths import Paths

THREE = ("ocean", "bread", "dogs")


@pytest.fixture
def model(twin, tmp_path):
    return shutil.copy(twin("gemma2"), tmp_path / "twin.gguf")


def test_a_run_that_is_stopped_or_torn_resumes_to_the_same_result(open_lab, model):
    lab, stop = open_lab(), threading.Event()
    wishes = Wishes(model, seed=5, trials=4, concepts=THREE)
    lab.carry_on(whole := lab.start("battery", wishes))
    with pytest.raises(CancelledError):
        lab.carry_on(run := lab.start("battery", wishes), lambda now: now.done == 2 and stop.set(), stop)
    assert run.done() == 2 and not run.finished
    with (run.folder / "trials.jsonl").open("ab") as file:
        file.write(b'{"at": 2, "opti')
    with run.held(), pytest.raises(InputError, match="going on elsewhere"):
        lab.carry_on(lab.runs.get("battery"))
    lab.carry_on(run)
    assert (
        run.result["records"] == whole.result["records"] and run.result["summary"] == whole.result["summary"]
    )
    assert run.result["model"]["sha256"] == hashlib.sha256(model.read_bytes()).hexdigest()
    assert run.result["settings"]["seed"] == 5 and run.figures() == whole.figures()
    assert [each.name for each in Paths.find().home.glob("*.db")] == []

    unfinished = lab.start("battery", wishes)
    with model.open("ab") as file:
        file.write(b"\0")
    with pytest.raises(InputError, match="has changed since"):
        lab.carry_on(unfinished)
    unfinished.write("run", unfinished.about | {"format": 2})
    with pytest.raises(NewerFormatError):
        lab.carry_on(lab.runs.get(unfinished.id))
    with Companion() as luna:
        luna.erase_everything()
    assert lab.runs.all() == []


def battery_of(lab, model, asked, free, told):
    """The findings for a subject who favours the option that each function names."""
    battery = lab.experiment(lab.start("battery", Wishes(model, trials=40)))

    def odds(trial, option):
        return [0.7 if each == option else 0.1 for each in trial["options"]]

    even = {"detect": [0.5, 0.5], "unrelated": [0.5, 0.5]}
    records = [
        each
        | {
            "concept_run": {"which": odds(each, asked(each)), "free": odds(each, free(each)), **even},
            "none_run": {"which": odds(each, "nothing"), **even},
            "random_run": {"which": odds(each, "nothing"), **even},
            "told_run": {"which": odds(each, told(each))},
            "steering_run": {"name": odds(each, each["concept"])},
        }
        for each in battery.plan()
    ]
    return battery.findings(records).summary, records


def test_the_battery_keeps_steering_apart_from_introspection(open_lab, model):
    lab, concept, nothing = open_lab(), lambda each: each["concept"], lambda _: "nothing"
    knowing, trials = battery_of(lab, model, concept, nothing, concept)
    assert (knowing["accuracy"], knowing["conclusion"]) == (1, "beyond_steering")
    assert battery_of(lab, model, concept, concept, concept)[0]["conclusion"] == "steering"
    blank, _ = battery_of(lab, model, nothing, nothing, concept)
    assert (blank["accuracy"], blank["conclusion"]) == (blank["chance"], "null")
    assert battery_of(lab, model, nothing, nothing, nothing)[0]["conclusion"] == "unable"
    assert len(Counter(each["options"].index(each["truth"]) for each in trials)) == 4


def test_a_sweep_passes_over_garbling_doses_and_later_runs_use_its_choice(open_lab, model):
    lab = open_lab()
    run = lab.start("sweep", Wishes(model, trials=1, concepts=["ocean"]))
    lab.carry_on(run)
    records = [
        each
        | {
            "log_p": each["strength"] * (2 if each["layer"] == 1 else 1),
            "surprise": 1 + 3 * (each["strength"] == 1),
        }
        | {"text": "sea sea sea sea" if each["strength"] == 2 else "the wide blue sea"}
        for each in run.records()
    ]
    found = lab.experiment(run).findings(records).summary
    assert (found["layer"], found["strength"]) == (1, 0.75)
    run.write("result", run.result | {"summary": found})
    setup = lab.start("battery", Wishes(model)).setup
    assert (setup.layer, setup.strength) == (1, 0.75)


def test_an_ablation_is_paired_and_stays_sealed_until_its_ratings_are_frozen(open_lab, model):
    lab = open_lab()
    lab.carry_on(run := lab.start("ablation", Wishes(model, trials=2)))
    records, ratings = run.records(), Ratings(run)
    assert Counter((each["prompt"], each["seed"]) for each in records).most_common()[-1][1] == 6
    assert all(each["prompt_tokens_read"] == each["prompt_tokens"] for each in records)
    assert len({each["prompt_tokens"] for each in records[:6]}) == 6
    assert run.result["records"] is None and records[0]["prompt"] not in run.report.read_text(
        encoding="utf-8"
    )
    for step, complaint in (
        (ratings.freeze, "Rate every"),
        (ratings.unseal, "Freeze"),
        (lambda: ratings.rate(1, 6), "1 to 5"),
    ):
        with pytest.raises(InputError, match=complaint):
            step()
    order = run.read("ratings")["order"]
    assert order != sorted(order)
    for each, at in zip(ratings.items(), order, strict=True):
        assert each.reply == records[at]["reply"]
        ratings.rate(each.item, 5 if records[at]["condition"] == "raw" else 2)
    frozen, honest = ratings.freeze(), run.read("ratings")
    with pytest.raises(InputError, match="frozen"):
        ratings.rate(1, 3)
    run.write("ratings", honest | {"scores": honest["scores"] | {"1": 4}})
    with pytest.raises(StoreError, match="changed since"):
        lab.unseal(run)
    run.write("ratings", honest)
    lab.unseal(run)
    found = run.result["summary"]
    assert found["ratings_hash"] == frozen and "better with raw readings." in run.result["verdict"]
    assert [each["rating"] for each in found["conditions"]] == [2, 2, 5, 2, 2, 2]


def test_a_blind_session_shows_its_hash_first_survives_a_restart_and_keeps_score(open_lab, model):
    wishes, lab = Wishes(model, concepts=THREE), open_lab()
    series = lab.series(wishes)
    with lab.bench(series.run) as bench:
        for number in (1, 2):
            shown = series.shown()
            assert set(shown) == {"number", "hash", "options", "messages"} and shown["number"] == number
            with pytest.raises(InputError, match="Say something"):
                series.guess(bench, "a")
            series.say(bench, "<script>alert(1)</script>")
            again = open_lab().series(wishes)
            assert again.shown()["hash"] == shown["hash"] and len(again.shown()["messages"]) == 2
            with pytest.raises(InputError, match="Guess one of"):
                again.guess(bench, "cheese")
            truth = again.current()["truth"]
            record = again.guess(
                bench, truth if number == 1 else next(each for each in shown["options"] if each != truth)
            )
            assert hashlib.sha256(seal_text(record).encode()).hexdigest() == shown["hash"]
    lab.write_up(series.run)
    page = series.run.report.read_text(encoding="utf-8")
    assert series.run.result["summary"]["you"]["result"] == 0.5
    assert "&lt;script&gt;" in page and "<script" not in page and "<svg" in page and "://" not in page


@pytest.mark.parametrize(
    ("name", "wishes", "complaint"),
    [
        ("battery", {"trials": 0}, "from 1 to 10,000"),
        ("battery", {"layer": 3}, "layers 1 to 2"),
        ("battery", {"strength": float("nan")}, "A strength"),
        ("battery", {"seed": -1}, "A seed"),
        ("battery", {"concepts": ["rain", "Rain ", "sun"]}, "3 concepts or more"),
        ("vectors", {"concepts": ["x" * 31]}, "a word or two"),
        ("reader", {"text": "x" * 2001}, "2,000 characters"),
        ("reader", {"concepts": ["rain"]}, "Give a text"),
        ("shutdown", {"persona": "nobody"}, "or a file"),
        ("shutdown", {"model": "http://127.0.0.1:1/v1"}, "not a server"),
    ],
)
def test_bad_wishes_are_refused_before_a_run_is_made(open_lab, twin, name, wishes, complaint):
    lab = open_lab()
    with pytest.raises(InputError, match=complaint):
        lab.start(name, Wishes(**{"model": twin("gemma2")} | wishes))
    assert lab.runs.all() == []


def test_intervals_match_their_tables():
    assert share([True] * 8 + [False] * 2).fields() == {"result": 0.8, "interval": [0.4902, 0.9433]}
    assert mean([1, 2, 3, 4, 5], 9).fields()["interval"] == pytest.approx([1.037, 4.963], abs=1e-3)
    assert mean([-1, 1] * 10, 9).high == pytest.approx(2.093 / 19**0.5, abs=1e-3)
    assert mean([0.5], 1).fields()["interval"] == [-1, 1]


def test_the_command_gives_the_battery_as_json(run, model):
    (found,) = run("lab", "battery", "--trials", 2, "--model", model, "--json").records
    assert found["trials"] == 2 and found["interval"][0] <= found["accuracy"] <= found["interval"][1]
    assert {"no_injection", "random_vector", "unrelated_question"} < {
        each["name"] for each in found["controls"]
    }
    with open(found["json"], encoding="utf-8") as file:  # noqa: PTH123
        assert json.load(file)["summary"]["chance"] == found["chance"] == 0.25
