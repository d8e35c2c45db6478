"""Whether this copy of Luna works here. It uses a folder of its own, and a model that it makes up."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from engine import Companion, LunaError, Options, __version__
from engine.models.features import compare
from engine.models.twin import write_twin
from engine.paths import Paths
from engine.voice.detector import Utterance
from engine.voice.sound import RATE

_FACT = "My choir is on Tuesdays"


@contextmanager
def scratch_paths() -> Iterator[Paths]:
    with tempfile.TemporaryDirectory(prefix="luna-self-test-", ignore_cleanup_errors=True) as folder:
        yield Paths(Path(folder, "home"), Path(folder, "models"))


def self_test(luna: Companion) -> dict[str, Any]:
    """`luna` is on `scratch_paths`. A check that fails does not stop the rest."""
    checks: dict[str, Callable[[Companion], str]] = {
        "store": _store,
        "model": _model,
        "keys": _keys,
        "voice": _voice,
    }
    found = {}
    for name, check in checks.items():
        try:
            found[name] = {"ok": True, "detail": check(luna)}
        except Exception as error:
            found[name] = {"ok": False, "detail": f"{type(error).__name__}: {error}"}
    return {"ok": all(each["ok"] for each in found.values()), "version": __version__, "checks": found}


def _store(luna: Companion) -> str:
    luna.facts.add(_FACT)
    with Companion(luna.paths.home, luna.paths.models) as again:
        if [each.text for each in again.facts.search("choir", 1)] != [_FACT]:
            raise LunaError("A fact that was saved could not be found.")
    return "A fact was saved, and found again."


def _model(luna: Companion) -> str:
    luna.paths.models.mkdir(parents=True, exist_ok=True)
    write_twin(path := luna.paths.models / "self-test.gguf", width=64, layers=4)
    luna.models.tune(luna.models.use(path), {"thinking_budget": 0})
    turns = (
        luna.send("Tell me about foxes", options=Options(seed=at, max_tokens=12)).wait() for at in range(5)
    )
    turn = next((each for each in turns if each.tokens), None)  # random weights may end a reply at once
    if not turn or not all(0 < each.p <= 1 for each in turn.tokens):
        raise LunaError("The model's reply had no probabilities.")
    return f"llama.cpp wrote {turn.usage.reply_tokens} tokens, using {compare().built_words}."


def _keys(luna: Companion) -> str:
    luna.links.me.server_context()
    return "A certificate for pairing was made."


def _voice(_: Companion) -> str:
    (utterance := Utterance()).feed(np.zeros(RATE, np.float32))
    if utterance.begun:
        raise LunaError("Silence was taken for speech.")
    return "ONNX Runtime told silence from speech."
