import psutil
import pytest

from app.device.senses import sense_for
from app.device.system import System


@pytest.mark.parametrize("error", [RuntimeError, PermissionError, psutil.AccessDenied])
def test_a_load_that_the_system_will_not_tell_costs_no_reply(talk_with, monkeypatch, error):
    def refuse():
        raise error

    monkeypatch.setattr(psutil, "getloadavg", refuse)
    talk = talk_with("Foxes dig dens.")
    sense_for(talk.luna, System())
    assert talk("Tell me of foxes").reply == "Foxes dig dens."
    assert talk.luna.situation.sense(False).load is None
