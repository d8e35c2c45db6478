import threading
from dataclasses import replace

import pytest

from engine import CancelledError, Companion, InputError, ModelError
from engine.calibration.calibrate import questions
from engine.inference.seam import End, Wrote
from engine.types import Probe, Usage
from tests.function_model import FunctionModel

KNOWN = {each["question"]: (number, each["answers"][0]) for number, each in enumerate(questions())}


def overconfident(request):
    """It knows one answer in four. It gives half of its wrong ones with no doubt at all."""
    number, answer = KNOWN.get(request.messages[-1].text, (1, ""))
    return f"It is {answer}." if number % 4 == 0 else "It is Zog." if number % 2 else "It is« Zog»."


@pytest.fixture
def own(installed, twin):
    model = FunctionModel(overconfident)
    with Companion(load=lambda *_: model) as luna:
        luna.models.use(twin("gemma2"))
        luna.model = model
        yield luna


def test_a_model_is_rough_until_it_is_calibrated_and_then_its_risk_is_true_to_it(own):
    before = own.send("Who built the tower?").wait()
    fit = own.calibration.run(count=200)
    after = own.send("Who built the tower?").wait()
    assert (before.rough, before.hedged, after.rough, after.fit) == (True, False, False, fit.name)
    assert after.hedged and after.risk == pytest.approx(2 / 3, abs=0.1)
    assert fit.questions == 200 and fit.auroc > 0.55 and own.calibration.fit() == fit
    assert own.calibration.fit("starter") != fit


def test_it_goes_on_from_where_it_was_stopped(own):
    stop = threading.Event()
    with pytest.raises(CancelledError):
        own.calibration.run(count=40, on_progress=lambda now: now.done == 15 and stop.set(), stop=stop)
    assert own.calibration.asked() == 15 and own.calibration.fit().rough
    assert not own.calibration.run(count=40).rough
    assert (len(own.model.requests), own.calibration.asked()) == (40, 0)


def test_a_question_that_a_message_interrupts_is_asked_again(own, monkeypatch):
    real, cut = own.model.generate, []

    def generate(request, stop):
        if len(own.model.requests) == 3 and not cut:
            cut.append(request)
            stop.set()
            return iter([End("stopped", Usage())])
        return real(request, stop)

    monkeypatch.setattr(own.model, "generate", generate)
    own.calibration.run(count=40)
    assert own.model.requests[3] == cut[0] and len(own.model.requests) == 40


def test_what_cannot_be_fitted_is_refused_and_a_damaged_fit_is_passed_over(own, monkeypatch):
    with pytest.raises(InputError, match="40 to 400"):
        own.calibration.run(count=3)
    model, fits = own.models.current(), own._runtime.fits
    fits.keep(model, replace(fits.of(model), name="mine", weights={}))
    fits.path(model, "answers").write_text("[[1, 2]]")
    assert own.calibration.fit().rough and own.calibration.asked() == 0
    monkeypatch.setattr(own.model, "generate", lambda *_: iter([Wrote("Oslo"), End("complete", Usage())]))
    with pytest.raises(ModelError, match="no probabilities"):
        own.calibration.run()


def test_the_command_fits_the_starter(installed, run):
    (record,) = run("calibrate", "--questions", 40, "--json").records
    assert record.keys() == {"questions", "auroc", "calibration_error"} and record["questions"] == 40
    assert record["calibration_error"] < 0.3
    assert "on the desktop" in run("calibrate", "--model", "desktop", code=1).stderr


def test_a_fit_that_was_made_here_gains_a_probe_that_is_shipped_later(own, monkeypatch):
    fits, model, later = own._runtime.fits, own.models.current(), Probe((1,), "AAA=", 2)
    fits.keep(model, replace(fits.of(model), name="mine", probes={"risk": Probe((3,))}))
    shipped = replace(fits.shipped(model), probes={"risk": later, "change": later}, after_thinking=2)
    monkeypatch.setattr(type(fits), "shipped", lambda *_: shipped)
    assert (fits.of(model).name, fits.of(model).probes) == ("mine", {"risk": Probe((3,)), "change": later})
    assert fits.of(model).after_thinking == 2
