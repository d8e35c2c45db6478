"""Trying a model file in a child process, where a crash costs nothing."""

import json
import os
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from engine.clock import default_clock
from engine.errors import CancelledError, LunaError, ModelError
from engine.inference.sampler import BROKE_DOWN, BrokenModelError
from engine.models.fit import Plan
from engine.models.header import Header, read_header

_REFUSED, _BROKEN = 10, 11  # on Windows, an abort is 3
_SECONDS = 600
# The path is passed on because Luna may be running from a folder that is not installed.
_CHILD = "import sys; sys.path.insert(0, sys.argv[1]); from engine.inference.trial import main; main()"


class CrashError(ModelError):
    """llama.cpp took the process down with it."""


def available() -> bool:
    """Whether there is a Python to start. A phone has none, and in a packaged app it is the app itself."""
    return not os.environ.get("FLET_PLATFORM") and Path(sys.executable or "").name.lower().startswith(
        "python"
    )


def run(header: Header, plan: Plan, stop: threading.Event) -> None:
    """Returns if the model loaded and ran. Raises CrashError, or the ModelError that it met."""
    root = str(Path(__file__).resolve().parents[2])
    command = [sys.executable, "-P", "-c", _CHILD, root, str(header.path), json.dumps(asdict(plan))]
    with subprocess.Popen(
        command,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as child:
        try:
            said = _wait(child, stop)
        finally:
            child.kill()
    if child.returncode == _REFUSED:
        raise ModelError(json.loads(said.splitlines()[-1]))
    if child.returncode == _BROKEN:
        raise CrashError(BROKE_DOWN)
    if child.returncode in (-2, -15):  # Ctrl-C or a shutdown reached the child too
        raise CancelledError("Loading was stopped.")
    if child.returncode:
        raise CrashError(f"llama.cpp crashed while loading {header.path.name}")


def _wait(child: "subprocess.Popen[bytes]", stop: threading.Event) -> bytes:
    for _ in range(_SECONDS * 10):
        if stop.is_set():
            raise CancelledError("Loading was stopped.")
        try:
            return child.communicate(timeout=0.1)[0]
        except subprocess.TimeoutExpired:
            continue
    raise ModelError(f"The model had not loaded after {_SECONDS // 60} minutes. Choose a smaller one.")


def main() -> None:
    from engine.inference.encoders import Embedder, Reranker
    from engine.inference.local import LocalModel
    from engine.inference.seam import ChatMessage, Request

    try:
        header, plan = read_header(Path(sys.argv[2])), Plan(**json.loads(sys.argv[3]))
        if header.role == "chat":
            with closing(LocalModel(header, plan, default_clock())) as model:
                list(model.generate(Request((ChatMessage("user", "Hi"),), max_tokens=2), threading.Event()))
        elif header.role == "reranker":
            with closing(Reranker(header, plan.threads)) as reranker:
                reranker.scores("Hi", ["Hi"])
        else:
            with closing(Embedder(header, plan.threads)) as embedder:
                embedder.embed(["Hi"])
    except LunaError as error:
        print(json.dumps(str(error)))
        sys.exit(_BROKEN if isinstance(error, BrokenModelError) else _REFUSED)
