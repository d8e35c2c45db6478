"""What a run found, in a form that the report, the app and the terminal can each draw."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from engine.lab.stats import Estimate


@dataclass(frozen=True)
class Bars:
    title: str
    note: str
    bars: Mapping[str, Estimate]
    reference: float | None = None
    """Where chance, or no change, lies."""
    shares: bool = True
    """Its values run from 0 to 1, and read as percentages."""

    @property
    def span(self) -> tuple[float, float]:
        if self.shares:
            return 0.0, 1.0
        ends = [0.0, *(end for each in self.bars.values() for end in (each.low, each.high))]
        return min(ends), max(max(ends), min(ends) + 0.01)

    def place(self, value: float) -> float:
        """From 0 to 1, along the axis."""
        low, high = self.span
        return (value - low) / (high - low)

    def words(self, label: str) -> str:
        return self.bars[label].percents if self.shares else self.bars[label].signed


@dataclass(frozen=True)
class Heat:
    title: str
    note: str
    rows: Sequence[str]
    columns: Sequence[str]
    cells: Sequence[Sequence[float]]
    shares: bool = False
    full: float = 1.0
    """The least value that may get the deepest colour, so that noise does not look like a signal."""

    @property
    def dense(self) -> bool:
        """It has too many columns to print their values."""
        return len(self.columns) > 8

    @property
    def peak(self) -> float:
        return max(self.full, *(cell for row in self.cells for cell in row))

    def depth(self, cell: float) -> float:
        """From 0 to 1."""
        return max(cell, 0) / self.peak

    def words(self, cell: float) -> str:
        return f"{cell:.0%}" if self.shares else f"{cell:.1f}"


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    long: bool = False
    """It holds transcripts, which only the report shows."""


Figure = Bars | Heat | Table


@dataclass(frozen=True)
class Findings:
    verdict: str
    summary: Mapping[str, Any]
    """The fields for scripts."""
    figures: Sequence[Figure]


def as_json(figure: Figure) -> dict[str, Any]:
    return {"kind": type(figure).__name__.lower(), **asdict(figure)}


def from_json(stored: Mapping[str, Any]) -> Figure:
    kind, fields = stored["kind"], {name: value for name, value in stored.items() if name != "kind"}
    if kind == "bars":
        fields["bars"] = {label: Estimate(**each) for label, each in fields["bars"].items()}
        return Bars(**fields)
    return Heat(**fields) if kind == "heat" else Table(**fields)
