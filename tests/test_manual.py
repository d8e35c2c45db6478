"""The manual's examples run, and its commands and links exist."""

import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import typer

from app.cli import cli
from engine import Companion
from tests import reference
from tests.conftest import ROOT, STARTER, posix_only, with_voice

PAGES = {each: each.read_text(encoding="utf-8") for each in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
EXAMPLES = [
    pytest.param(language, code, id=f"{page.stem}-{at}")
    for page, text in sorted(PAGES.items())
    for at, (language, code) in enumerate(re.findall(r"(?ms)^```(sh|python|toml)\n(.*?)^```", text))
]


@pytest.mark.parametrize("page", reference.PAGES, ids=lambda each: each.name)
def test_a_generated_page_is_what_the_code_says(page):
    assert PAGES[page] == reference.PAGES[page](), "Run: python -m tests.reference"


@posix_only
@pytest.mark.parametrize(("language", "code"), EXAMPLES)
def test_an_example_runs(installed, tmp_path, language, code):
    with_voice(installed)
    with Companion() as luna:
        luna.models.tune(luna.models.find(STARTER), {"max_tokens": 12})
    (example := tmp_path / f"example.{language}").write_text(code, encoding="utf-8")
    runs = {
        "sh": ["bash", "-eo", "pipefail"],
        "python": [sys.executable],
        "toml": ["luna", "personas", "add"],
    }
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    with (said := tmp_path / "said").open("w") as out:
        process = subprocess.Popen(
            [*runs[language], example], cwd=tmp_path, env=env, stdout=out, stderr=out, start_new_session=True
        )
    try:
        assert process.wait(200) == 0, said.read_text()
    finally:
        with suppress(ProcessLookupError):  # a server that the example left running
            os.killpg(process.pid, signal.SIGKILL)


def test_every_command_that_is_named_exists_with_its_flags():
    named = [each for text in PAGES.values() for each in re.findall(r"(?m)(?:`|^)luna ([^`\n&|]+)", text)]
    assert len(named) > 50
    for line in named:
        command, words = typer.main.get_command(cli), shlex.split(line, comments=True)
        while hasattr(command, "list_commands") and words and re.fullmatch("[a-z][a-z-]*", words[0]):
            assert words[0] in command.list_commands(None), line
            command = command.get_command(None, words.pop(0))
        flags = {"--help", *(flag for each in command.params for flag in [*each.opts, *each.secondary_opts])}
        assert {each for each in words if each.startswith("--")} <= flags, line


def test_every_link_leads_to_a_page_and_a_heading():
    for page, text in PAGES.items():
        for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = PAGES[(page.parent / file).resolve() if file else page]
            headings = re.findall(r"(?m)^#+ (.*)", target.lower())
            assert heading in ["", *(re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings)], (
                page
            )
