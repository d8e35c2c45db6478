"""The prompt of a pass that sees only the tools that a message needs, and writes only calls."""

import tomllib
from collections.abc import Sequence
from functools import cache
from typing import Any

from engine.inference.seam import ANY_TOOL, ChatMessage, Request, Sampling, ToolCall, ToolSpec
from engine.paths import ASSETS
from engine.prompt.texts import prompts

_LONGEST_CALLS = 400  # tokens


@cache
def _examples() -> dict[str, Any]:
    return tomllib.loads((ASSETS / "call_examples.toml").read_text(encoding="utf-8"))


def with_given(given: str, text: str) -> str:
    return f"({given})\n{text}" if given else text


def call_request(tools: Sequence[ToolSpec], text: str, steps: Sequence[ChatMessage]) -> Request:
    """`steps` are this turn's calls so far, and their results. Without any, the answer has to be a call."""
    fixed = [ChatMessage("system", prompts()["caller"])]
    for tool in tools:
        for example in _examples().get(tool.name, ()):
            fixed += [
                ChatMessage("user", with_given(example.get("given", ""), example["user"])),
                ChatMessage("assistant", "", calls=(ToolCall(tool.name, example["arguments"]),)),
            ]
    return Request(
        (*fixed, ChatMessage("user", text), *steps),
        tuple(tools),
        must_call="" if steps else ANY_TOOL,
        only_calls=True,
        aside=True,
        stable=len(fixed),
        sampling=Sampling(temperature=0),
        max_tokens=_LONGEST_CALLS,
        thinking_budget=0,
    )
