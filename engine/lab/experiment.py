"""What every experiment has: settings, a plan of trials, a way to run one, and findings."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from engine.lab.findings import Findings
from engine.lab.rig import Injection, Rig
from engine.lab.runs import Run, Setup
from engine.lab.vectors import Vectors

Record = dict[str, Any]
"""One trial, as JSON: first what is planned for it, and then what came of it too."""


@dataclass(frozen=True)
class Bench:
    rig: Rig
    vectors: Vectors


class Experiment(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    about: ClassVar[str]
    materials: ClassVar[tuple[str, ...]]
    uses: ClassVar[tuple[str, ...]]
    """The fields of its Setup that matter, besides the seed."""
    trials: ClassVar[int] = 1
    """Its usual number."""
    unit: ClassVar[str] = "Trials"
    fewest_concepts: ClassVar[int] = 1

    def __init__(self, run: Run) -> None:
        self.run = run
        self.setup: Setup = run.setup

    @abstractmethod
    def plan(self) -> list[Record]:
        """It depends on the setup alone, so that a run can be resumed."""

    @abstractmethod
    def trial(self, bench: Bench, planned: Record) -> Record: ...

    @abstractmethod
    def findings(self, records: Sequence[Record]) -> Findings: ...

    @property
    def sealed(self) -> bool:
        """Whether its trials must stay out of its result for now."""
        return False

    def random(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([self.setup.seed, *stream])

    def injection(self, bench: Bench, concept: str) -> Injection:
        return bench.vectors.injection(concept, self.setup.layer, self.setup.strength)


def where(records: Sequence[Record], **wanted: Any) -> list[Record]:
    return [each for each in records if all(each[name] == value for name, value in wanted.items())]
