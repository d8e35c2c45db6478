"""A run's report: one HTML file that needs no script, font or network."""

from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from engine.lab.findings import Findings
from engine.lab.material import FOLDER


def report(run: str, title: str, question: str, about: Mapping[str, Any], findings: Findings) -> str:
    pages = Environment(
        loader=FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    figures = [(type(each).__name__.lower(), each) for each in findings.figures]
    return pages.get_template("report.html").render(
        run=run, title=title, question=question, about=about, verdict=findings.verdict, figures=figures
    )
