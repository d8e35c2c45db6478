import threading

from engine.runtime.scheduler import Scheduler


def test_an_idle_job_that_is_asked_for_again_goes_after_those_asked_for_since():
    scheduler, go, ran = Scheduler(), threading.Event(), []
    scheduler.submit(lambda _: go.wait())
    for name in ("prefixes", "warm", "prefixes"):
        scheduler.when_idle(name, lambda _, name=name: ran.append(name))
    go.set()
    scheduler.settle()
    scheduler.close(lambda _: None)
    assert ran == ["warm", "prefixes"]
