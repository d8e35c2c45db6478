"""`luna doctor`."""

from dataclasses import asdict

import typer

from app.cli.terminal import AsJson, emit, say
from engine.paths import Paths


def doctor(as_json: AsJson = False) -> None:
    """Say what is installed, what is wrong and how to mend it. Exits with 1 if there is a problem."""
    from app.checkup import checkup

    healthy = True
    for finding in checkup(Paths.find()):
        healthy &= finding.status != "problem"
        if as_json:
            emit(asdict(finding))
        else:
            say(f"{finding.status:8}{finding.name}: {finding.detail}")
    if not healthy:
        raise typer.Exit(1)


def passes_self_test() -> bool:
    from app.self_test import scratch_paths, self_test
    from engine import Companion

    with scratch_paths() as paths, Companion(paths.home, paths.models) as luna:
        result = self_test(luna)
    emit(result)
    return bool(result["ok"])
