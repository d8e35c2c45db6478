import pytest

from engine.lab.lab import Lab
from engine.models.library import Library
from engine.paths import Paths
from engine.settings import Settings


@pytest.fixture
def open_lab(clock, monkeypatch):
    """open_lab(make): a lab in this test's data folder.

    A model's trial in a child process is tested elsewhere.
    """
    monkeypatch.setattr("engine.inference.trial.available", lambda: False)
    paths = Paths.find()
    return lambda make=None: Lab(paths, Library(paths, Settings(paths.settings)), clock, make)
